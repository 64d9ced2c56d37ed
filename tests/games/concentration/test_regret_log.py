"""What an analysis of Concentration says of players whose faults we know."""

import numpy as np
import pytest

import card_envs
from card_envs.games.concentration.constants import FIRST_CARD, STUDIED, SWAPPED
from card_envs.registry import describe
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


@pytest.mark.parametrize("name", ["ConcentrationOverwrite", "ConcentrationSwaps"])
def test_the_cliff_stays_at_the_span_through_swaps(name):
    load = analyse("forgetful-4", name, 100, ranks=4, cards=12, swaps=6).curves["by_load"]
    assert not load["mean"][load["x"] <= 4].any() and (load["mean"][load["x"] > 4][:3] > 0.6).all()


def test_first_and_second_cards_have_their_own_curves_of_regret():
    analysis = analyse("forgetful-2", "ConcentrationSmall", 50)
    decisions = analysis.decisions
    for card, name in ((1, "first"), (2, "second")):
        curve = analysis.curves[f"forgetting_regret_of_{name}_card"]
        total = decisions["forgetting_regret"][decisions["card"] == card].sum()
        assert curve["mean"] @ curve["cases"] == pytest.approx(total) and total > 0


class Flawed:
    """Follows unseen swaps, and misses a partner just when its face, slot or number of swaps has a value."""

    def __init__(self, by, value, **options):
        self.fields, self.by, self.value = (
            describe("ConcentrationSwaps", **options).fields("features"),
            by,
            value,
        )

    def predict(self, observations, state, episode_start, deterministic, action_masks):
        view, tables = self.fields.decode(observations), np.arange(len(observations))
        slot, other, legal = view["slot"] - 1, view["other"] - 1, action_masks.astype(bool)
        if episode_start[0]:
            self.faces, self.swaps = np.zeros((2, *legal.shape), int)
        if view["outcome"][0] == STUDIED:
            self.faces[tables, slot] = view["face"] - 1
        if view["outcome"][0] == SWAPPED:
            for held, added in ((self.faces, 0), (self.swaps, 1)):
                held[tables, slot], held[tables, other] = (
                    held[tables, other] + added,
                    held[tables, slot] + added,
                )
        if view["outcome"][0] != FIRST_CARD:
            return legal.argmax(axis=1), None
        is_partner = legal & (self.faces == view["face"][:, np.newaxis] - 1)
        partner = is_partner.argmax(axis=1)
        found = {"face": view["face"] - 1, "slot": partner, "swaps": self.swaps[tables, partner]}
        return np.where(found[self.by] == self.value, (legal & ~is_partner).argmax(axis=1), partner), None


@pytest.mark.parametrize(("by", "value"), [("face", 2), ("slot", 5), ("swaps", 1)])
def test_a_failure_shows_at_the_face_the_slot_or_the_number_of_swaps_that_causes_it(by, value):
    options = {"ranks": 2, "swaps": 4, "max_turns": 1}
    curve = analyse(Flawed(by, value, **options), "ConcentrationSwaps", 100, **options).curves[f"by_{by}"]
    assert (
        np.array_equal(curve["mean"], curve["x"] == value)
        and curve["mean"].sum() == 1
        and len(curve["x"]) > 3
    )


def test_a_shown_swap_renews_the_lag_and_an_unseen_one_does_not():
    shown, unseen = (
        analyse("expert", name, 200).decisions for name in ("ConcentrationOverwrite", "ConcentrationSwaps")
    )
    assert set(unseen["lag"][unseen["partner_due"]]) <= set(range(18, 22))
    assert shown["lag"][shown["partner_due"]].min() == 2
    for decisions, swaps, cards in ((shown, 32, 8), (unseen, 16, 4)):
        assert decisions["swaps"][decisions["partner_due"]].mean() == pytest.approx(
            2 * swaps / cards, rel=0.1
        )
