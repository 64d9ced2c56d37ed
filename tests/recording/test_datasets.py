from pathlib import Path

import gymnasium as gym
import minari.namespace
import numpy as np
import pytest

from card_envs.registry import describe
from card_experiments import evaluate


@pytest.fixture(autouse=True)
def minari_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


@pytest.fixture(autouse=True)
def few_tables_and_reference_deals(monkeypatch):
    monkeypatch.setattr("card_experiments.recording.datasets._TABLES", 4)
    for game in ("Concentration", "Menagerie", "Lottery", "CardLottery"):
        monkeypatch.setattr(type(describe(game).options), "evaluation_episodes", lambda self: 100)


def assert_recovered_environment_repeats(dataset):
    env = dataset.recover_environment(on_illegal="raise")
    assert (env.observation_space, env.action_space) == (dataset.observation_space, dataset.action_space)
    seeds = [each["seed"] for each in dataset.storage.get_episode_metadata(dataset.episode_indices)]
    assert len(set(seeds)) == len(dataset)
    for episode, seed in zip(dataset, seeds, strict=True):
        first, info = env.reset(seed=seed)
        observations, rewards, terminations, truncations, infos = zip(
            *map(env.step, episode.actions), strict=True
        )
        assert np.array_equal(episode.observations, [first, *observations])
        assert np.array_equal(episode.infos["action_mask"], [each["action_mask"] for each in (info, *infos)])
        assert np.array_equal(
            [episode.rewards, episode.terminations, episode.truncations], [rewards, terminations, truncations]
        )
        assert terminations[-1] or truncations[-1]


@pytest.mark.parametrize(
    ("game", "episodes"),
    [
        ("ConcentrationDuel expert --set ranks=3 --against greedy", 6),
        ("Concentration random --set encoding=tokens --set max_episode_steps=9", 3),
        ("Menagerie expert --set max_flips=20", 3),
        ("Lottery expert", 3),
        ("CardLottery lowest", 3),
        ("CardLotteryBanker expert", 1),
    ],
)
def test_minari_loads_a_data_set_and_recovers_its_environment(cli, game, episodes):
    made = cli.json(f"record {game} --episodes {episodes} --seed 2 --out minari/cards/test-v0")
    dataset = minari.load_dataset("cards/test-v0")
    assert list(minari.list_local_datasets()) == [made["dataset_id"]] == ["cards/test-v0"]
    assert (dataset.total_episodes, dataset.total_steps) == (episodes, made["steps"])
    assert made["mean_return"] == pytest.approx(np.mean([episode.rewards.sum() for episode in dataset]))
    assert_recovered_environment_repeats(dataset)


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_it_holds_all_that_minaris_own_collector_writes_for_the_same_moves(cli):
    cli.text("record ConcentrationSmall expert --episodes 6 --out minari/ours/small/test-v0")
    ours = minari.load_dataset("ours/small/test-v0")
    episode_metadata = list(ours.storage.get_episode_metadata(ours.episode_indices))
    collector = minari.DataCollector(gym.make("CardEnvs/ConcentrationSmall-v0"))
    for episode, metadata in zip(ours, episode_metadata, strict=True):
        collector.reset(seed=metadata["seed"])
        for action in episode.actions:
            collector.step(action)
    theirs = collector.create_dataset("theirs/small/test-v0", ref_min_score=0.0, ref_max_score=1.0)
    collector.close()
    assert list(theirs.storage.get_episode_metadata(theirs.episode_indices)) == episode_metadata
    assert theirs.storage.metadata.keys() <= ours.storage.metadata.keys()
    assert minari.namespace.list_local_namespaces() == ["ours", "ours/small", "theirs", "theirs/small"]
    assert len(minari.combine_datasets([ours, theirs], "both-v0")) == 12


def test_a_namespace_keeps_its_description_and_a_seed_gives_the_same_episodes(cli):
    minari.namespace.create_namespace("cards", "Mine")
    actions = []
    for number, seed in enumerate((3, 3, 4)):
        cli.text(f"record Lottery random --episodes 2 --seed {seed} --out minari/cards/test-v{number}")
        actions.append([each.actions.tolist() for each in minari.load_dataset(f"cards/test-v{number}")])
    assert actions[0] == actions[1] != actions[2]
    assert minari.namespace.get_namespace_metadata("cards") == {"description": "Mine"}


def test_the_normalised_score_is_evaluates_and_its_scale_has_no_handicap(cli):
    cli.text("record MenagerieReflex expert --set latency_ms=300 --episodes 1 --out minari/late-v0")
    dataset = minari.load_dataset("late-v0")
    returns = [evaluate(player, "MenagerieReflex")["return"]["mean"] for player in ("random", "expert")]
    assert minari.get_normalized_score(dataset, np.array(returns)) == pytest.approx([0, 1])
    assert dataset.recover_environment().unwrapped.variant.options.latency_ms == 300


def test_a_game_without_a_scale_gets_no_reference_scores(cli):
    cli.text("record CardLotteryBanker expert --set mean_prize=5 --episodes 1 --out minari/forced-v0")
    with pytest.raises(ValueError, match="Reference score not provided"):
        minari.get_normalized_score(minari.load_dataset("forced-v0"), np.zeros(1))


def test_the_first_format_still_loads():
    sample = Path(__file__).parents[1] / "fixtures" / "datasets" / "sample-v0" / "data"
    assert_recovered_environment_repeats(minari.MinariDataset(sample))


def test_replaced_actions_are_stored_as_played_and_flagged(cli):
    Path("stubborn_bot.py").write_text("def act(obs, mask):\n    return 0\n")
    cli.text("record ConcentrationSmall stubborn_bot:act --episodes 2 --out bot-v0")
    dataset = minari.MinariDataset("bot-v0/data")
    assert_recovered_environment_repeats(dataset)
    assert np.array_equal(dataset[0].infos["illegal_action"][1:], dataset[0].actions != 0)


def test_a_failure_leaves_no_data_set_and_harms_none(cli):
    Path("wild_bot.py").write_text("def act(obs, mask):\n    return 999\n")
    line = "record ConcentrationDuel {} --episodes 2 --out sets/{}"
    cli.text(line.format("random", "kept-v0"))
    assert "never overwritten" in cli.refusal(line.format("expert", "kept-v0"))
    assert "such as expert-v0" in cli.refusal(line.format("expert", "a.gif"))
    assert "action 999" in cli.refusal(line.format("wild_bot:act", "wild-v0"))
    assert "scripted opponents" in cli.refusal(line.format("expert --against wild_bot:act", "wild-v0"))
    assert "episodes got 0" in cli.refusal("record Lottery expert --episodes 0 --out sets/none-v0")
    assert [path.name for path in Path("sets").iterdir()] == ["kept-v0"]
    assert minari.MinariDataset("sets/kept-v0/data").storage.metadata["algorithm_name"] == "random"
