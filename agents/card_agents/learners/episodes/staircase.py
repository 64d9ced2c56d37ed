"""A ladder for a learner that reads the expert's games. It moves up by accuracy, so it waits for the slow."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from card_agents.learners.episodes.expert_games import ExpertTables, Games, Tally
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.runs.settings import ExpertGames
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED

# Held on a small load until it is nearly flawless, a model may settle on a way that cannot take a larger one.
_PASS_SCORE = 0.6
_FEWEST_QUESTIONS = 48  # Behind each decision to move up.
# In a minibatch. The first rungs' games are short, and a model that is stuck there needs many updates.
_FEWEST_GAMES, _MOST_GAMES = 4, 64
_DEALT_STEPS, _FEWEST_DEALT = 2**15, 16  # Dealing is cheap only for many tables at once.


class Staircase:
    """Deals each minibatch. `rung` is the highest that is open, counted from 0.

    `review_share` of the steps go evenly to passed rungs, or a model could fit the top's length alone.
    """

    is_review = False  # A run's metrics are of the highest rung.

    def __init__(
        self, env_id: str, rungs: Sequence[Mapping[str, Any]], settings: ExpertGames, seed: int, rung: int
    ) -> None:
        self.rung, self.score = rung, 0.0
        self._env_id, self._rungs, self._settings = env_id, rungs, settings
        self._random, self._tally = np.random.default_rng(seed), Tally()
        self._tables: dict[int, ExpertTables] = {}
        self._waiting: dict[int, list[Games]] = {}
        self._lengths = np.ones(len(rungs), int)  # Of each rung's games, once it has been dealt.

    def draw(self, policy: NetworkPolicy) -> tuple[int, Games]:
        """A rung, and fresh games from it."""
        for rung in range(self.rung + 1):
            if rung not in self._tables:
                self._waiting[rung] = self._dealt(rung, policy)
        lengths = self._lengths[: self.rung + 1]
        # A rung whose games are as long as the next one's is a part of that one, and needs no review.
        shares = np.append(lengths[:-1] != lengths[1:], True).astype(float)
        if shares[:-1].any():
            shares *= self._settings.review_share / shares[:-1].sum()
            shares[-1] = 1 - self._settings.review_share
        odds = (shares / (lengths * self._games_for(lengths))).cumsum()
        rung = int(odds.searchsorted(self._random.random() * odds[-1], "right"))
        if not self._waiting[rung]:
            self._waiting[rung] = self._dealt(rung, policy)
        return rung, self._waiting[rung].pop()

    def note(self, rung: int, games: Games, logits: Array) -> None:
        """Count the model's answers, and move up if they are good enough."""
        if rung != self.rung:
            return
        self._tally.add(games, logits)
        if self._tally.asked >= _FEWEST_QUESTIONS:
            self.score, self._tally = self._tally.score, Tally()
            self.rung += self.score >= _PASS_SCORE and self.rung + 1 < len(self._rungs)

    def _dealt(self, rung: int, policy: NetworkPolicy) -> list[Games]:
        seed = int(self._random.integers(FIRST_TUNING_SEED - _DEALT_STEPS))
        if rung not in self._tables:
            few = ExpertTables(self._env_id, _FEWEST_DEALT, self._rungs[rung], policy)
            count = _DEALT_STEPS // len(few.deal(seed).observations)
            is_enough = count <= _FEWEST_DEALT
            self._tables[rung] = (
                few if is_enough else ExpertTables(self._env_id, count, self._rungs[rung], policy)
            )
        games = self._tables[rung].deal(seed)
        self._lengths[rung] = len(games.observations)
        return list(games.parts(int(self._games_for(self._lengths[rung]))))

    def _games_for(self, length: Array) -> Array:
        return np.clip(self._settings.batch_size // length, _FEWEST_GAMES, _MOST_GAMES)
