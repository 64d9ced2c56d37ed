"""A curriculum that moves up when a rung is passed, as a test of digit span does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from card_agents.learners.episodes.rollout import Rollout, Tables
from card_agents.learners.episodes.runners import Runner
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.runs.settings import Episodes
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED

_ROLLOUT_STEPS, _FEWEST_EPISODES = 2**16, 32


class Reference(NamedTuple):
    """The mean returns that score 0 and 1 on a rung, and the steps of a good episode."""

    low: float
    high: float
    steps: float


def tables_for(most: int, episode_steps: float) -> int:
    """The episodes in a rollout on a rung of this length."""
    return min(most, max(_FEWEST_EPISODES, int(_ROLLOUT_STEPS / episode_steps)))


class Ladder:
    """Chooses the rung of each rollout. `rung` is the highest that is open, counted from 0.

    A rollout has `tables` episodes, or fewer on a rung where they are very long. `review_share` of the
    rollouts go to passed rungs, so that those are not forgotten.
    """

    def __init__(
        self,
        env_id: str,
        rungs: Sequence[Mapping[str, Any]],
        tables: int,
        reference: Callable[[Mapping[str, Any]], Reference],
        seed: int,
        rung: int,
        settings: Episodes,
    ) -> None:
        self.rung, self.is_review, self.tables = rung, False, tables
        self._env_id, self._rungs, self._reference = env_id, rungs, reference
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._opened: dict[int, Tables] = {}
        self._references: dict[int, Reference] = {}

    def play(self, runner: Runner, labelled: bool = False) -> Rollout:
        self.is_review = self.rung > 0 and self._random.random() < self._settings.review_share
        rung = self._rung_to_review() if self.is_review else self.rung
        seed = int(self._random.integers(FIRST_TUNING_SEED - self.tables))
        rollout = self._tables_of(rung, runner.policy).play(runner, seed, labelled=labelled)
        if not self.is_review and rung + 1 < len(self._rungs):
            low, high, _ = self._reference_of(rung)
            self.rung += bool(rollout.returns.mean() >= low + self._settings.pass_score * (high - low))
        return rollout

    def _rung_to_review(self) -> int:
        """Every passed rung gets about as many steps, so that a long one cannot eat the budget."""
        weights = np.array([1 / self._reference_of(rung).steps for rung in range(self.rung)])
        return int(self._random.choice(self.rung, p=weights / weights.sum()))

    def _reference_of(self, rung: int) -> Reference:
        if rung not in self._references:
            self._references[rung] = self._reference(self._rungs[rung])
        return self._references[rung]

    def _tables_of(self, rung: int, policy: NetworkPolicy) -> Tables:
        if rung not in self._opened:
            has_rungs = len(self._rungs) > 1
            count = tables_for(self.tables, self._reference_of(rung).steps) if has_rungs else self.tables
            self._opened[rung] = Tables(self._env_id, count, self._rungs[rung], policy)
        return self._opened[rung]
