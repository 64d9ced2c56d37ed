import csv
import dataclasses
import itertools
import json

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_experiments import evaluate
from card_experiments.cli import main
from card_experiments.evaluation.episodes import deal_seed, reference_figures
from card_experiments.evaluation.intervals import figure, resampled_means
from card_experiments.evaluation.report import show_figure
from card_experiments.evaluation.scoring import compare, scores_under
from card_experiments.evaluation.text_tables import csv_text

ID = "CardEnvs/ConcentrationSmall-v0"


def lowest_legal(observation, mask):
    return np.flatnonzero(mask)[0]


def command(capsys, *words):
    status = main(list(words))
    printed = capsys.readouterr()
    return status, printed.out, printed.err


def test_a_function_is_scored_on_the_documented_deals():
    env, returns = gym.make(ID), []
    for deal in range(20):
        (observation, info), total, terminated = env.reset(seed=2**63 + 7 * 2**32 + deal), 0, False
        while not terminated:
            observation, reward, terminated, _, info = env.step(
                lowest_legal(observation, info["action_mask"])
            )
            total += reward
        returns.append(total)
    result = evaluate(lowest_legal, ID, episodes=20, seed=7)
    assert result["return"]["mean"] == pytest.approx(np.mean(returns))
    assert (result["agent"], result["illegal_action_rate"], result["options"]["ranks"]) == (
        "lowest_legal",
        0,
        4,
    )


class LowestLegal:
    def predict(self, observations, state, episode_start, deterministic, action_masks):
        return action_masks.argmax(axis=1), None


def test_a_deal_does_not_depend_on_the_number_of_episodes_or_the_batch():
    few, many = (compare({"a": LowestLegal()}, ID, count).episodes["a"].returns for count in (10, 1100))
    alone = compare({"a": lowest_legal}, ID, 10).episodes["a"].returns
    assert few.tolist() == many[:10].tolist() == alone.tolist()
    assert many[1024:].tolist() != many[:76].tolist()


def test_the_score_runs_from_random_to_expert():
    results = compare({name: name for name in ("random", "forgetful-2", "expert")}, ID, 300).results
    low, middle, high = (result["return"]["mean"] for result in results)
    assert [result["score"]["mean"] for result in results] == pytest.approx(
        [0, (middle - low) / (high - low), 1]
    )
    assert results[1]["differences"]["expert"]["return"]["mean"] == pytest.approx(middle - high)


def test_a_handicap_is_the_agents_and_the_scale_stays(cli):
    game, late = "CardEnvs/MenagerieReflex-v0", {"latency_ms": 100}
    prompt, delayed = (compare({"expert": "expert"}, game, 40, options=each) for each in ({}, late))
    low, high = (each["return"]["mean"] for each in prompt.references)
    score = (delayed.results[0]["return"]["mean"] - low) / (high - low)
    assert delayed.results[0]["score"]["mean"] == pytest.approx(score) and score < 0.95
    assert reference_figures(game, late, 40, deal_seed(0, 0))[:2] == pytest.approx((low, high))
    assert scores_under([{"latency_ms": 0}], "expert", delayed, late)[0]["mean"] == pytest.approx(1)
    assert scores_under([late], "expert", prompt, {}) == [pytest.approx(delayed.results[0]["score"])]
    lines = cli.text(f"evaluate {game} expert --episodes 40 --set latency_ms=100").splitlines()
    assert [line.split("  ")[0] for line in lines[2:]] == [
        "expert",
        "random (no handicap)",
        "expert (no handicap)",
    ]


def test_an_id_that_has_a_handicap_built_in_keeps_the_scale(monkeypatch):
    spec = gym.spec("CardEnvs/MenagerieReflex-v0")
    late = dataclasses.replace(spec, id="Mine/Late-v0", kwargs=spec.kwargs | {"latency_ms": 300})
    monkeypatch.setitem(gym.registry, late.id, late)
    assert reference_figures(late.id, {}, 20, 0) == reference_figures(spec.id, {}, 20, 0)


def test_on_the_wall_clock_only_the_agents_time_counts():
    options, ticks = {"max_flips": 12, "calls": "reflex"}, itertools.count()
    slow = compare(
        {"expert": "expert"}, "MenagerieRealTime", 10, options=options | {"clock": lambda: next(ticks)}
    )
    simulated = compare({"expert": "expert"}, "Menagerie", 10, options=options)
    assert slow.references[1]["return"] == pytest.approx(simulated.references[1]["return"])
    assert slow.results[0]["return"]["mean"] < slow.references[1]["return"]["mean"]


def test_an_agent_that_reads_and_raises_stops_the_evaluation():
    def offline(text):
        raise ConnectionError("Error 429: retry in 5 seconds")

    with pytest.raises(ConnectionError, match="429"):
        evaluate(offline, ID, 2, text=True)


def test_a_policy_without_masks_has_its_illegal_actions_counted():
    assert evaluate(lambda observation, mask: 16, ID, episodes=3)["illegal_action_rate"] == 1


def test_intervals_cover_the_true_mean_95_times_in_100():
    samples = np.random.default_rng(1).exponential(size=(1000, 400))
    covered = [each["low"] <= 1 <= each["high"] for each in map(figure, resampled_means(samples))]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda observation, mask: 99, r"chose action 99, outside 0\.\.16"),
        (lambda observation, mask: 0.5, "must return one integer"),
        (3, "a policy has a predict method"),
    ],
)
def test_a_broken_policy_is_named(policy, message):
    with pytest.raises(card_envs.InputError, match=message):
        evaluate(policy, ID, episodes=2)


def test_text_stays_text_in_csv():
    assert next(csv.reader([csv_text([["=1+1", "@a,b", -1.5, "plain"]])])) == [
        "'=1+1",
        "'@a,b",
        "-1.5",
        "plain",
    ]


def test_evaluate_prints_json_and_writes_every_episode(capsys, tmp_path, monkeypatch):
    (tmp_path / "my_agents.py").write_text("def first(observation, mask):\n    return mask.argmax()\n")
    monkeypatch.syspath_prepend(tmp_path)
    words = [
        "evaluate",
        "ConcentrationSmall",
        "greedy",
        "my_agents:first",
        "--episodes",
        "30",
        "--set",
        "recall=True",
    ]
    status, out, _ = command(capsys, *words, "--json", "--csv", str(tmp_path / "all.csv"))
    results = json.loads(out)
    with (tmp_path / "all.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (status, len(rows), results[0]["options"]["recall"]) == (0, 60, True)
    for result in results:
        turns = [float(row["turns"]) for row in rows if row["agent"] == result["agent"]]
        assert result["metrics"]["turns"]["mean"] == pytest.approx(np.mean(turns))


def test_evaluate_prints_turns_beside_random_play_and_the_optimum(capsys):
    lines = command(capsys, "evaluate", "ConcentrationSmall", "greedy", "--episodes", "30")[1].splitlines()
    assert [line.split()[0] for line in lines[2:]] == ["greedy", "random", "expert", "exact"]
    assert lines[-1].split() == ["exact", "optimum", "11.698"]


def test_a_tournament_rotates_seats_and_ranks_the_agents(capsys):
    words = [
        "tournament",
        "ConcentrationDuel",
        "random",
        "expert",
        "greedy",
        "--set",
        "ranks=2",
        "--episodes",
        "1500",
    ]
    standings = json.loads(command(capsys, *words, "--json")[1])["standings"]
    assert [row["agent"] for row in standings] == ["expert", "greedy", "random"]
    ours, theirs = standings[0]["against"]["random"]["return"], standings[2]["against"]["expert"]["return"]
    assert ours["mean"] == pytest.approx(-theirs["mean"], abs=2 * (ours["high"] - ours["low"]))


def test_rotation_cancels_the_luck_of_the_deal(capsys, tmp_path, monkeypatch):
    (tmp_path / "copies.py").write_text(
        "def one(observation, mask):\n    return mask.argmax()\nother = one\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    words = [
        "tournament",
        "ConcentrationDuel",
        "copies:one",
        "copies:other",
        "--set",
        "ranks=2",
        "--episodes",
        "12",
    ]
    for row in json.loads(command(capsys, *words, "--json")[1])["standings"]:
        assert row["return"] == pytest.approx({"mean": 0, "low": 0, "high": 0})


def test_list_shows_ids_options_and_agents(capsys):
    everything, one = command(capsys, "list")[1], json.loads(command(capsys, "list", "Lottery", "--json")[1])
    assert all(word in everything for word in ("CardEnvs/CardLotteryBanker-v0", "max_turns", "slot"))
    assert [(env["id"], env["actions"], list(env["players"])) for env in one["envs"]] == [
        ("CardEnvs/Lottery-v0", 11, ["random", "abstain", "expert"])
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate Nothing expert", "unknown card-envs id 'Nothing'"),
        ("evaluate Lottery nobody", "unknown agent 'nobody'"),
        ("evaluate Lottery no_module:agent", "cannot import no_module"),
        ("evaluate Lottery expert --set players=2", "a whole number in 3..8"),
        ("evaluate Lottery expert --set players", "it takes NAME=VALUE"),
        ("evaluate Lottery expert --episodes 0", "episodes got 0"),
        ("evaluate Lottery expert --seed -1", "seed got -1"),
        ("evaluate Lottery", "required: AGENT"),
        ("tournament Concentration expert random", "a player's seat among two or more"),
        ("tournament Lottery expert", "at least two different agents"),
        ("speed MenagerieRealTime", "has no batch"),
        ("speed --batches 0", "got 0"),
        ("speed Lottery --learning", "takes no ENV"),
        ("speed Lottery --device cpu", "--device goes only with --learning"),
        ("speed --learning everything", "invalid choice: 'everything'"),
        ("deal", "invalid choice: 'deal'"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(capsys, words, message):
    status, out, err = command(capsys, *words.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err


def test_a_rounding_error_is_shown_as_zero():
    assert show_figure(dict.fromkeys(["mean", "low", "high"], -5.755e-17)) == "0"
