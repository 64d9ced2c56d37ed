"""Positions to practise on: those that an agent reaches, and others like them."""

from typing import Any

import numba
import numpy as np

from card_envs.authoring import DECK_SIZE, RANKS, SUITS, Array
from card_experiments.evaluation.episodes import Observer, play_episodes
from card_experiments.studies.card_lottery.solver import Positions

CHANGED_SHARE, RANK_SHIFT = 0.3, 2


class _Choices(Observer):
    def __init__(self) -> None:
        self.found: list[list[Array]] = []

    def begin(self, envs: Any, first: int, observations: Any) -> None:
        self._envs = envs

    def before(self, masks: Array) -> None:
        state, has_choice = self._envs.true_state(), masks.sum(1) > 1
        self.found.append([state[name][has_choice].astype(np.int8) for name in Positions._fields])


def reached(policy: Any, env_id: str, games: int, first_seed: int) -> Positions:
    """Every choice that the policy meets in so many games."""
    choices = _Choices()
    play_episodes(policy, env_id, games, 0, False, {}, first_seed=first_seed, observer=choices)
    return Positions(*map(np.concatenate, zip(*choices.found, strict=True)))


@numba.njit
def _vary(holder: Array, led: Array, random: np.random.Generator) -> None:
    for row in range(len(holder)):
        for card in range(DECK_SIZE):
            if holder[row, card] and random.random() < CHANGED_SHARE:
                rank = card % RANKS + int(random.random() * (2 * RANK_SHIFT + 1)) - RANK_SHIFT
                other = int(random.random() * SUITS) * RANKS + min(max(rank, 0), RANKS - 1)
                if 1 + other != led[row]:
                    holder[row, card], holder[row, other] = holder[row, other], holder[row, card]


def varied(positions: Positions, count: int, random: np.random.Generator) -> Positions:
    """A sample in which some cards are swapped for others of about their rank."""
    sample = positions.take(random.integers(len(positions.led), size=count))
    _vary(sample.holder, sample.led, random)
    return sample
