"""An analysis of Menagerie, against the game's own metrics and players whose timing we know."""

import numpy as np
import pytest

from card_envs.registry import describe
from card_experiments import analyse


@pytest.mark.parametrize("options", [{}, {"latency_ms": 170}, {"calls": "reflex", "players": 3}])
def test_the_trials_add_up_to_the_games_metrics(options):
    analysis = analyse("child", "Menagerie", 30, max_flips=60, **options)
    trials, metrics = analysis.decisions, analysis.episodes
    called = trials["response"] == "call"

    def total(values):
        return np.bincount(trials["episode"], values)

    assert np.array_equal(total(called), metrics["calls"]) and called.any()
    assert np.array_equal(total(trials["won_race"]), metrics["races_won"])
    assert total(called & trials["correct"]) == pytest.approx(metrics["calls"] * metrics["call_accuracy"])
    assert total(np.where(called, trials["reaction_ms"], 0)) == pytest.approx(
        metrics["calls"] * metrics["call_ms"]
    )
    assert total(trials["reward"]) == pytest.approx(metrics["return"])
    assert np.array_equal(np.isnan(trials["reaction_ms"]), trials["response"] == "none")
    assert (trials["stimulus"] == trials["own_top"])[trials["flipper"] == 0].all()


def test_a_call_with_an_empty_pile_is_a_guess_and_stays_out_of_the_curve():
    def guess_or_wait_for_the_cue(tokens, mask):
        view = fields.decode(tokens)
        return 0 if view["pile"][0] == 0 else 2 if view["tick"] < 6 else 1 - int(view["match"].any())

    fields = describe("MenagerieReflex").fields("tokens")
    analysis = analyse(guess_or_wait_for_the_cue, "MenagerieReflex", 5, encoding="tokens")
    trials, curve = analysis.decisions, analysis.curves["accuracy"]
    assert np.array_equal(trials["guess"], trials["reaction_ms"] == 0) and trials["guess"].any()
    assert not trials["correct"][trials["guess"]].any()
    assert (curve["x"].tolist(), curve["mean"].tolist()) == ([300], [1])


def test_haste_costs_accuracy():
    curve = analyse("expert-20", "MenagerieReflex", 300).curves["accuracy_on_glimpses"]
    assert curve["x"][[0, -1]].tolist() == [0, 300] and curve["mean"][-1] == 1
    assert curve["mean"][0] == pytest.approx(1 / 7 + 6 / 7 / 13, abs=0.05)
