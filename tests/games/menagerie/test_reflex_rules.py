"""The cue, reflex calls, and the metrics of calls."""

import gymnasium as gym
import numpy as np
import pytest

from card_experiments import evaluate
from card_experiments.evaluation.scoring import compare
from support.menagerie_table import Table

PLAIN = {"turning_ms": 0}
REFLEX = {"calls": "reflex", **PLAIN}


def test_the_cue_marks_the_other_seats_whose_top_card_is_the_observers_rank():
    table = Table("K", "2", "K", "3", cue=True, **PLAIN).skip(2)
    assert [table.view(seat)["match"] for seat in range(4)] == [[0, 0, 1, 0], [0] * 4, [0, 0, 1, 0], [0] * 4]


def test_the_cue_follows_the_glimpse_and_so_tells_nothing_more():
    envs, cues = gym.make_vec("CardEnvs/MenagerieReflex-v0", 200), 0
    observations, _ = envs.reset(seed=0)
    for _ in range(150):
        view = envs.decode(observations)
        expected = (view["top"] == view["top"][:, :1]) & (view["top"] > 0)
        assert np.array_equal(view["match"][:, 1:], expected[:, 1:]) and not view["match"][:, 0].any()
        observations, cues = envs.step(np.full(200, 2))[0], cues + view["match"][view["tick"] == 0].sum()
    assert cues > 100


def test_by_reflex_play_begins_at_once_with_three_actions():
    table = Table("K", "2", "3", **REFLEX)
    assert table.legal(1) == ["call", "pass", "wait"]
    assert (table.view()["top"], table.view()["name"]) == ([12, 0, 0], [0, 0, 0])


def test_a_reflex_call_goes_to_the_nearest_match_on_the_left_and_takes_seven_letters():
    table = Table("K", "K", "2", "K", **REFLEX).skip(3)
    before = table.elapsed_ms
    table.window({1: ("call", 2)})
    assert table.held == [13, 14, 13, 12] and table.flipper == 3
    assert table.elapsed_ms - before == 100 + 250 + 3 * (200 + 20 * 7)


def test_a_false_reflex_call_pays_the_nearest_player_on_the_left():
    table = Table("K", "2", "3", "4", **REFLEX).skip(1).window({1: "call"})
    assert table.held == [13, 12, 14, 13] and table.metrics(1)["false_calls"] == 1


def test_call_metrics_count_calls_alone_and_a_right_call_that_lost_its_race():
    table = Table("K 5", "K 6", "2 7", **PLAIN).skip(1).window({0: ("bear", 4), 1: ("lion", 1)})
    table.window({0: ("tiger", 2)})
    metrics = table.metrics(0)
    assert [metrics[name] for name in ("calls", "call_ms", "call_accuracy", "races_won")] == [2, 150, 0.5, 0]
    assert metrics["decision_ms"] == 100 and table.metrics(2)["calls"] == 0


def test_flips_survived_stops_when_a_seat_goes_out():
    table = Table("K", "K 2 3 4", "2 3 4 5", whole=True, **PLAIN).skip(1).window({1: "lion"}).skip(3)
    assert [table.metrics(seat)["flips_survived"] for seat in range(3)] == [2, 6, 6]


def test_episodes_without_a_call_do_not_drag_the_means_of_calls_to_zero():
    comparison = compare({"expert": "expert"}, "MenagerieReflex", 300, options={"max_flips": 6})
    played, metrics = comparison.episodes["expert"].metrics, comparison.results[0]["metrics"]
    assert (played["calls"] == 0).mean() > 0.5 and metrics["call_accuracy"]["low"] > 0.85
    assert metrics["call_ms"]["mean"] == pytest.approx(np.average(played["call_ms"], weights=played["calls"]))


def test_on_the_reflex_id_haste_and_delay_both_cost():
    hasty, plain, late = (
        evaluate(name, "MenagerieReflex", 500, latency_ms=ms)["return"]
        for name, ms in (("expert-50", 0), ("expert-100", 0), ("expert-100", 100))
    )
    assert max(hasty["high"], late["high"]) < plain["low"]
