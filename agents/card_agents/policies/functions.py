"""A plain function as a policy."""

import inspect
from collections import deque
from types import FunctionType
from typing import Any

import numpy as np

from card_envs.engine.runtime.masked import with_mask, without_mask
from card_envs.engine.runtime.policies import InputWatch
from card_envs.errors import InputError

_CALLS_WATCHED = 30
_DATA = (int, float, str, list, dict, set, tuple, deque, type(None), np.ndarray, np.generic)


class EpisodicFunction:
    """A user's function, which is told that an episode begins if it has an `episode_start` keyword or a
    `reset()` method."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self.identity = getattr(function, "__qualname__", type(function).__qualname__)
        try:
            self._takes_start = "episode_start" in inspect.signature(function).parameters
        except (TypeError, ValueError):
            self._takes_start = False
        self._reset = getattr(function, "reset", None)

    def call(self, *arguments: Any, starts: bool) -> Any:
        if starts and callable(self._reset):
            self._reset()
        return self.function(*arguments, **({"episode_start": bool(starts)} if self._takes_start else {}))

    def takes(self, count: int) -> bool:
        """Whether it can be called with so many arguments, as far as its signature tells."""
        try:
            signature = inspect.signature(self.function)
        except (TypeError, ValueError):
            return True
        try:
            signature.bind(*range(count), **({"episode_start": True} if self._takes_start else {}))
        except TypeError:
            return False
        return True


class FunctionPolicy(EpisodicFunction):
    """`f(obs, mask) -> action`. It may keep a memory, so as a learner it plays one table at a time."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        if not self.takes(2):
            raise InputError(
                f"an agent is a function f(obs, mask) or f(text), and {self.identity} is neither"
            )
        self.is_told = self._takes_start or callable(self._reset)
        self._watch, self._calls = InputWatch(), 0
        self._episodes = 0  # Begun so far. A table's state is the number of its episode.
        self._is_shared = self._remembers = False

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, tuple[np.ndarray]]:
        """Calls the function for each table. Stops where its memory would mix one episode with another."""
        plain, masks = without_mask(observation, action_masks)
        if masks is None:
            raise InputError(f"{self.identity} needs action_masks; to play without on purpose, pass all ones")
        is_single = np.ndim(masks) == 1
        plain, masks = [plain] if is_single else plain, np.atleast_2d(masks).astype(np.int8)
        seen = map(with_mask, plain, masks) if isinstance(observation, dict) else plain
        if self.is_told or self._remembers:
            state = self._watch.check_state(state, episode_start)
        episodes = np.full(len(masks), self._episodes) if state is None else state[0][0].copy()
        starts = np.broadcast_to(state is None if episode_start is None else episode_start, len(masks))
        # What the first call changes, such as a table that it builds, is no memory of play.
        is_watched = 0 < self._calls < _CALLS_WATCHED and not self._remembers
        before, actions = _memory_of(self.function) if is_watched else None, []
        for table, arguments in enumerate(zip(seen, masks, strict=True)):
            if starts[table]:
                episodes[table] = self._episodes = self._episodes + 1
            elif episodes[table] != self._episodes or len(masks) > 1:
                self._is_shared = True
            actions.append(self.call(*arguments, starts=starts[table]))
        self._calls += 1
        self._remembers |= is_watched and _memory_of(self.function) != before
        self._check_memory()
        self._watch.keep(after := (episodes[np.newaxis],))
        return np.asarray(actions[0] if is_single else actions), after

    def _check_memory(self) -> None:
        if self._remembers and (self._is_shared or (self._episodes > 1 and not self.is_told)):
            fault = (
                "plays several tables or seats at once. Give it a predict method, with a state for each"
                if self._is_shared
                else "is never told that an episode begins. Give it an episode_start keyword or a reset()"
            )
            raise InputError(f"{self.identity} changes its own data between calls, but {fault}")


def _memory_of(function: Any) -> list[Any]:
    """A copy of the plain data that a callable can keep: attributes, defaults, closure and globals."""
    owner = getattr(function, "__self__", function)
    code = getattr(
        function, "__func__", function if isinstance(function, FunctionType) else type(function).__call__
    )
    values = list(getattr(owner, "__dict__", {}).values())
    if isinstance(code, FunctionType):
        values += [*(code.__defaults__ or ()), *inspect.getclosurevars(code).nonlocals.values()]
        values += [code.__globals__.get(name) for name in code.__code__.co_names]
    return [
        each.tobytes() if isinstance(each, np.ndarray) else repr(each)
        for each in values
        if isinstance(each, _DATA)
    ]
