"""Cores under `train`: whole episodes, and ladders."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CallbackList,
    CheckpointCallback,
    StopTrainingOnMaxEpisodes,
)

from card_agents import load
from card_agents.learners.building import untrained_policy
from card_agents.learners.episode_ppo import advantages_of
from card_agents.learners.episodes.rollout import Rollout, Tables
from card_agents.learners.episodes.runners import runner_for
from card_agents.policies.padding import Padding
from card_agents.runs.models import CoreModel
from card_agents.runs.settings import OurPPOSettings
from card_agents.runs.spaces import spaces_of
from card_envs import InputError
from card_envs.registry import describe
from card_experiments import evaluate
from card_experiments.configs.resolving import make_run
from card_experiments.evaluation.episodes import deal_seed, play_episodes
from card_experiments.training import recorder, train
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.rehearsal import check_model, check_stages
from card_experiments.training.stages import make_learner
from support.cores import Leaky
from support.suite import every_batched_id

STUDY, EVENTS = "CardEnvs/ConcentrationStudy-v0", "CardEnvs/ConcentrationEvents-v0"


def rungs(folder):
    with (folder / "metrics.csv").open() as file:
        return [int(row["rung"]) for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def climbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("climbed")
    train(STUDY, {"ranks": 3}, 90_000, out=folder, core="linear")
    return folder


def test_a_core_learns_the_drill_rung_by_rung_and_keeps_the_lower_one(climbed):
    assert rungs(climbed) == sorted(rungs(climbed)) and set(rungs(climbed)) == {1, 2}
    for ranks in (2, 3):
        assert evaluate(climbed, STUDY, 300, seed=1000, ranks=ranks)["score"]["mean"] > 0.85
    with pytest.raises(InputError, match="does not fit"):
        load(climbed, STUDY, ranks=4)


@pytest.mark.parametrize("share", [0.0, 0.5])
def test_review_takes_its_share_of_the_rollouts(share, climbed):
    config = make_run(
        STUDY, {"options": {"ranks": 3}, "core": "linear", "num_envs": 8, "review_share": share}
    )
    ladder, runner = (
        make_learner(config, config.stages()[-1], Checkpoint(rung=1)).ladder,
        runner_for(load(climbed, STUDY, ranks=3)),
    )
    reviews = []
    for _ in range(200):
        ladder.play(runner)
        reviews.append(ladder.is_review)
    assert np.mean(reviews) == pytest.approx(share, rel=0.2)


def test_without_memory_no_rung_is_passed_and_the_command_says_so(cli, capsys, tmp_path):
    from card_experiments.cli import main

    assert main(["train", STUDY, "--core", "none", "--steps", "2e4", "--out", "run", "--episodes", "0"]) == 0
    assert "never played the game itself" in capsys.readouterr().err and set(rungs(tmp_path / "run")) == {1}


def test_a_resumed_run_goes_on_from_its_rung(tmp_path, monkeypatch):
    class StopOnRungTwo(BaseCallback):
        def _on_step(self):
            return self.model.ladder.rung == 0

    monkeypatch.setattr(recorder, "CHECKPOINT_SECONDS", 0)
    assert train(STUDY, {"ranks": 3}, 40_000, out=tmp_path, core="linear", callback=StopOnRungTwo()) is None
    before = rungs(tmp_path)
    train(STUDY, out=tmp_path, resume=True)
    assert set(rungs(tmp_path)[len(before) :]) == {2}


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (STUDY, {"ranks": 2, "delay": 70, "decoys": True}),
        (EVENTS, {"ranks": 2, "players": 2}),
        ("CardEnvs/CardLottery-v0", {"max_episode_steps": 20}),
    ],
)
def test_reading_forced_steps_at_once_plays_the_games_of_single_steps(env_id, options):
    torch.manual_seed(0)
    policy = untrained_policy(CoreModel(core="delta"), *spaces_of(env_id, "tokens", options))
    rollout = Tables(env_id, 40, options, policy).play(
        runner_for(policy), deal_seed(5, 0), deterministic=True
    )
    played = play_episodes(policy, env_id, 40, 5, True, options)
    assert rollout.lengths.tolist() == played.steps.tolist()
    assert rollout.returns == pytest.approx(played.returns)
    assert all(rollout.metrics[name] == pytest.approx(played.metrics[name]) for name in played.metrics)
    assert rollout.final_values.any() == ("max_episode_steps" in options)


def test_advantages_run_from_choice_to_choice_and_take_in_the_rewards_between():
    settings = OurPPOSettings(gamma=0.5, gae_lambda=0.5, reward_scale=4.0)
    column = {"is_choice": [True, False, True], "values": [1.0, 99.0, 2.0], "rewards": [0.25, 0.5, 1.0]}
    blank = Rollout(*[None] * len(Rollout.__dataclass_fields__))
    rollout = replace(
        blank, final_values=np.array([6.0]), **{k: np.array(v)[:, None] for k, v in column.items()}
    )
    last = 4 + 0.5 * 6 - 2
    assert advantages_of(rollout, settings)[[0, 2], 0].tolist() == [
        1 + 2 + 0.5 * 2 - 1 + 0.25 * last,
        last,
    ]


@pytest.mark.parametrize("choice", [{"core": "lstm"}, {"core": "transformer"}, {"agent": "gru"}])
def test_an_update_replays_what_was_played(choice, tmp_path):
    config = {"learning_rate": 1e-12, "num_envs": 8, "n_minibatches": 3, **choice}
    train(STUDY, {"ranks": 3, "delay": 4}, 400, out=tmp_path, config=config)
    with (tmp_path / "metrics.csv").open() as file:
        assert max(abs(float(row["train/approx_kl"])) for row in csv.DictReader(file)) < 1e-6


@every_batched_id
@pytest.mark.parametrize("choice", [{"core": "support.cores:Leaky"}, {"network": "support.toy_envs:Tiny"}])
def test_a_users_core_or_network_gets_the_settings_of_our_generic_ones(env_id, choice):
    ours, theirs = (
        make_run(env_id, {"core" if "core" in choice else "agent": "gru"}),
        make_run(env_id, choice),
    )
    assert theirs.settings.but(encoding="tokens") == ours.settings
    assert (theirs.steps, theirs.curriculum, theirs.ladder) == (ours.steps, ours.curriculum, ours.ladder)


def test_a_users_class_trains_on_any_id_with_its_own_settings(tmp_path):
    config = {"num_envs": 4, "network_settings": {"keep": 0.5, "width": 8}}
    train("Lottery", steps=100, out=tmp_path, core=Leaky, config=config)
    core = load(tmp_path, "Lottery").network.core
    assert (type(core), core.keep, core.width) == (Leaky, 0.5, 8)


def test_the_default_ladder_leads_to_the_game_that_was_asked_for():
    ladder = make_run(STUDY, {"options": {"ranks": 3, "delay": 10}}).ladder
    assert ladder == [{"ranks": 2, "delay": 0}, {"delay": 0}, {"delay": 4}, {"delay": 8}]
    assert make_run("Concentration", {"options": {"view": "events"}}).model == make_run(EVENTS).model


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"core": "support.cores:SeesTheFuture"}, "breaks the contract"),
        ({"core": "mamba"}, "module:name or one of none, gru"),
        ({"core": "gru", "agent": "ppo"}, "only one of the three"),
        ({"core": "linear", "network_settings": {"heads": 3}}, "must divide the width"),
        ({"ladder": [{"ranks": 1}]}, "rung 1 of the ladder is impossible: option ranks got 1"),
        ({"ladder": [{"ranks": 2}, {"decks": 2}]}, "rung 2 of the ladder is impossible"),
        ({"ladder": [{"view": "board"}]}, "other fields"),
        ({"ladder": [{"ranks": 2}], "whole_episodes": False}, "whole_episodes = true"),
        ({"n_steps": 8}, "n_steps has no effect"),
    ],
)
def test_a_mistake_is_named_before_any_training(table, message):
    with pytest.raises(InputError, match=message):
        check_model(run := make_run(EVENTS, table))
        check_stages(run)


def test_a_curriculum_of_boards_replaces_the_default_ladder_and_ends_on_the_game_itself(tmp_path):
    train(
        EVENTS,
        {"ranks": 3},
        10,
        out=tmp_path,
        config={"curriculum": [{"share": 0.5, "options": {"ranks": 2}}]},
    )
    with (tmp_path / "metrics.csv").open() as file:
        assert [(row["stage"], "rung" in row) for row in csv.DictReader(file)] == [("1", False), ("2", False)]


def test_a_rung_may_show_a_field_and_lack_actions_that_the_game_has(tmp_path):
    reflex, short = {"calls": "reflex", "cue": True}, {"max_flips": 8}
    config = {"whole_episodes": True, "num_envs": 4, "curriculum": [], "ladder": [reflex]}
    train("Menagerie", short, 10, out=tmp_path, core="gru", config=config)
    for options in (short, short | reflex):
        result = evaluate(load(tmp_path, "Menagerie", **options), "Menagerie", 10, **options)
        assert result["illegal_action_rate"] == 0
    named = spaces_of("Menagerie", "tokens", {"cue": True})
    padding = Padding(describe("Menagerie", **reflex), named[0], 14)
    assert padding.masks(np.array([True, True, False])).nonzero()[0].tolist() == [0, 12]
    assert padding.actions(np.array([0, 12, 13])).tolist() == [0, 1, 2]


def test_stock_callbacks_watch_a_run_of_whole_episodes_and_save_a_model_that_plays(tmp_path):
    episodes = StopTrainingOnMaxEpisodes(100)
    callbacks = CallbackList([CheckpointCallback(1, tmp_path / "saved"), episodes])
    policy = train(STUDY, {"ranks": 2}, 1, out=tmp_path, config={"num_envs": 4}, callback=callbacks)
    (saved,) = (tmp_path / "saved").iterdir()
    assert episodes.n_episodes == 4
    assert load(saved, STUDY, ranks=2).observation_space == policy.observation_space


def test_menageries_ladder_keeps_its_races_and_bends_to_the_table_that_is_asked_for():
    usual, crowded = (
        make_run("Menagerie", {"core": "gru", "options": own}) for own in ({}, {"players": 6, "ranks": 8})
    )
    assert usual.ladder[0]["races"] == crowded.ladder[0]["races"] == 16 and usual.ladder[0]["animals"] == 4
    assert len(crowded.ladder) > 6 and not any(
        "animals" in rung or rung.get("ranks", 0) > 8 for rung in crowded.ladder
    )
    sizes = [
        make_run("Menagerie", {"core": name}).model.settings for name in ("gru", "gru(units=32)", "linear")
    ]
    assert [(each["width"], each.get("units"), each.get("depth")) for each in sizes] == [
        (96, 64, 2),
        (96, 32, 2),
        (64, None, None),
    ]
