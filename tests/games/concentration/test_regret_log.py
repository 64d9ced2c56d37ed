"""What an analysis of Concentration says of players whose faults we know."""

import numpy as np
import pytest

import card_envs
from card_experiments import analyse


@pytest.mark.parametrize(
    ("name", "span"),
    [("Concentration", 8), ("ConcentrationDuel", 8), ("ConcentrationEvents", 5), ("ConcentrationStudy", 8)],
)
def test_forgetful_shows_a_cliff_at_its_span(name, span):
    curves = analyse(f"forgetful-{span}", name, 100).curves
    load, lag = curves["by_load"], curves["by_lag"]
    assert load["mean"][:span].tolist() == [0] * span and load["x"][span] == span + 1
    assert (load["mean"][span : span + 3] > 0.8).all()
    assert not lag["mean"][lag["x"] <= span - 2].any() and lag["mean"][lag["x"] > 30].mean() > 0.3


@pytest.mark.parametrize("name", ["Concentration", "ConcentrationDuel"])
def test_greedy_never_forgets_but_chooses_badly(name):
    analysis = analyse("greedy", name, 50)
    assert not analysis.decisions["forgot"].any()
    assert analysis.figures["strategy_regret_per_episode"]["low"] > 0.5


def test_the_two_kinds_of_regret_sum_to_the_distance_from_the_optimum():
    analysis = analyse("forgetful-2", "ConcentrationSmall", 1000, max_turns=999)
    decisions = analysis.decisions
    regrets = np.bincount(decisions["episode"], decisions["forgetting_regret"] + decisions["strategy_regret"])
    gaps = analysis.episodes["turns"] - card_envs.optimum("ConcentrationSmall")["turns"] - regrets
    assert abs(gaps.mean()) < 3 * gaps.std() / np.sqrt(1000) < regrets.mean() / 10
    assert analysis.figures["regret_per_episode"]["mean"] == pytest.approx(regrets.mean())


def test_in_the_duel_the_regret_is_what_the_expert_wins_by():
    """The first mover is drawn by lot, so two experts are level."""
    analysis = analyse("forgetful-2", "ConcentrationDuel", 1000, ranks=4, opponents="expert", max_turns=200)
    regrets = np.bincount(analysis.decisions["episode"], analysis.decisions["regret"], 1000)
    gaps = 8 * analysis.episodes["return"] + regrets
    assert abs(gaps.mean()) < 3 * gaps.std() / np.sqrt(1000) < regrets.mean() / 4


def test_turning_the_same_two_cards_for_ever_is_forgetting():
    decisions = analyse(lambda obs, mask: int(mask.argmax()), "ConcentrationHard", 1, max_turns=3).decisions
    assert decisions["face"][0] != decisions["face"][1]
    assert decisions["forgot"].tolist() == decisions["was_known"].tolist() == [False] * 2 + [True] * 4
    assert decisions["regret"].reshape(3, 2).sum(axis=1) == pytest.approx([0, 1, 1])
