"""A policy that plays one episode at each table, and runs its network no more than it must."""

import numpy as np

from card_agents.kernels.actions import choose, row_buffers
from card_agents.kernels.tape import Memory
from card_agents.learners.episodes.runners import Runner
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.policies import NotFiniteError

_LONGEST_PREFILL = 2**12  # Forced steps, over all tables, that one call of the network takes in.
_FEWEST_LIVE = 0.75  # Finished tables are dropped when the share of the others falls below this.
_DRAWS_AT_ONCE = 32


class Actor:
    """It reads observations only when an answer is needed, and then all the unread ones at once."""

    def __init__(self, runner: Runner, count: int, deterministic: bool) -> None:
        self.observations: list[Array] = []
        self.see = self.observations.append
        self._runner, self._count, self._deterministic = runner, count, deterministic
        self._actions = int(runner.policy.action_space.n)
        self._memory, self._tables, self._buffers = (
            Memory(count),
            np.arange(count),
            row_buffers(self._actions),
        )
        self._draws: list[Array] = []

    def act(self, masks: Array, live: Array, is_choice: Array) -> tuple[Array, Array, Array]:
        """Actions, their log probabilities and values. Only those of tables with a choice mean anything."""
        if np.count_nonzero(live) < _FEWEST_LIVE * len(self._tables):
            kept = np.flatnonzero(live[self._tables])
            self._memory, self._tables = self._memory.only(kept), self._tables[kept]
        if not self._draws:
            shape = _DRAWS_AT_ONCE, self._count
            draws = (
                -np.ones(shape, np.float32)
                if self._deterministic
                else self._runner.policy.uniform_draws(*shape).numpy()
            )
            self._draws = list(draws)
        places = np.flatnonzero(is_choice[self._tables])
        choosers = self._tables[places]
        outputs = self._catch_up(self._memory, places, masks.take(choosers, 0))
        actions, results = np.zeros(self._count, np.int64), np.zeros((2, self._count), np.float32)
        choose(outputs, choosers, masks, self._draws.pop(), self._buffers, actions, results)
        return actions, results[0], results[1]

    def peek(self) -> Array:
        """The values of the newest observations, which stay unread."""
        values, copy = np.zeros(self._count), self._memory.only(np.arange(len(self._tables)))
        values[self._tables] = self._catch_up(copy, np.arange(copy.tables), None)[:, self._actions]
        return values

    def _catch_up(self, memory: Memory, places: Array, masks: Array | None) -> Array:
        tables, most = memory.tables, max(1, _LONGEST_PREFILL // memory.tables)
        while memory.elapsed < len(self.observations):
            unread = np.array(self.observations[memory.elapsed : memory.elapsed + most]).take(self._tables, 1)
            last = (len(unread) - 1) * tables + places
            outputs = self._runner.forward(unread, memory, last, masks, is_learning=False)
        if not np.isfinite(outputs[:, : self._actions + 1]).all():
            raise NotFiniteError
        return outputs
