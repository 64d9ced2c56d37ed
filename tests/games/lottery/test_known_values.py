"""Figures from many games. `pytest -s` prints those that docs/games/lottery.md quotes."""

from math import comb

import numpy as np
import pytest

from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.scripted import ScriptedPolicy
from card_envs.registry import describe
from card_experiments.evaluation.scoring import compare

GAMES = 20_000
FOUR_STANDARD_ERRORS = 4 * 0.4 / GAMES**0.5  # Of a win rate near 0.2.


class Staker:
    """One stake when its standing is the best alone, and another when it is not."""

    def __init__(self, ahead, behind):
        self.ahead, self.behind, self.fields = ahead, behind, describe("Lottery").fields("tokens")
        self.observation_space = self.fields.space()

    def predict(self, observations, state=None, episode_start=None, deterministic=False):
        standings = observations[:, self.fields["chips"].slice] + observations[:, self.fields["pile"].slice]
        return np.where(standings[:, 0] > standings[:, 1:].max(1), self.ahead, self.behind) - 1, None


STAKERS = {
    "always 1": Staker(1, 1),
    "always 5": Staker(5, 5),
    "always 10": Staker(10, 10),
    "bold when behind": Staker(1, 10),
    "bold when ahead": Staker(10, 1),
    "expert": "expert",
}


@pytest.fixture(scope="module")
def results():
    return {result["agent"]: result for result in compare(STAKERS, "Lottery").results}


@pytest.mark.parametrize(("players", "deck"), [(3, 26), (4, 26), (5, 52), (8, 52)])
def test_the_chances_of_a_match_are_the_closed_forms_in_every_round(players, deck):
    batch, own, unmatched, repeats = Batch(describe("Lottery", players=players), GAMES), [], [], []
    batch.reset(0)
    before = 0
    for _ in range(12):
        batch.step()
        first, second = batch.states["rank"][:, :, :players].transpose(1, 0, 2).copy()
        own.append((first[:, 0] == second[:, 0]).mean())
        unmatched.append((first != second[:, :1]).all(1).mean())
        repeats.append((first[:, 0] == before).mean())
        before = first[:, 0]
    exact = comb(deck - deck // 13, players) / comb(deck, players)
    print(f"\n{players} players: own {np.mean(own):.4f}, unmatched {np.mean(unmatched):.4f} ({exact:.4f})")
    for rates, chance in ((own, 1 / 13), (unmatched, exact), (repeats[1:], 1 / 13)):
        error = (chance * (1 - chance) / GAMES) ** 0.5
        assert rates == pytest.approx([chance] * len(rates), abs=4 * error)
        assert np.mean(rates) == pytest.approx(chance, abs=4 * error / len(rates) ** 0.5)


@pytest.mark.parametrize("name", ["abstain", "random", "expert"])
def test_no_seat_is_favoured_when_all_play_alike(name):
    variant = describe("Lottery", opponents=name)
    batch, policy, state = Batch(variant, GAMES), ScriptedPolicy(variant, name), None
    policy.set_random_seed(0)
    batch.reset(0)
    for _ in range(12):
        batch.actions[0], state = policy.predict(batch.tokens[0], state, action_masks=batch.masks[0])
        batch.step()
    standings = batch.states["standing"][:, :5]
    best = standings == standings.max(1, keepdims=True)
    assert (best / best.sum(1, keepdims=True)).mean(0) == pytest.approx([0.2] * 5, abs=FOUR_STANDARD_ERRORS)


def test_a_constant_stake_wins_its_share_and_boldness_pays_only_when_behind(results):
    won = {name: result["metrics"]["won"]["mean"] for name, result in results.items()}
    print("\n" + ", ".join(f"{name} {rate:.3f}" for name, rate in won.items()))
    for stake in (1, 5, 10):
        assert won[f"always {stake}"] == pytest.approx(0.2, abs=FOUR_STANDARD_ERRORS)
    assert won["bold when behind"] == pytest.approx(0.32, abs=0.015)
    assert won["bold when ahead"] == pytest.approx(0.10, abs=0.015)
    assert results["expert"]["metrics"]["won"]["low"] > max(0.31, won["bold when behind"])


def test_the_default_number_of_episodes_gives_a_score_to_within_a_twentieth(results):
    for result in results.values():
        score = result["score"]
        assert score["mean"] - 0.05 < score["low"] <= score["high"] < score["mean"] + 0.05


def test_with_chips_as_the_reward_no_policy_can_be_told_from_another():
    comparison = compare(STAKERS, "Lottery", GAMES, options={"reward": "chips"})
    for result in comparison.results:
        assert result["score"] is None and "cannot be told apart" in result["score_reason"]
        # Twice a 95% interval, since 21 figures are looked at.
        for figure in [result["return"], *(each["return"] for each in result["differences"].values())]:
            assert abs(figure["mean"]) < figure["high"] - figure["low"]
