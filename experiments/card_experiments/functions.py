"""A plain function as a policy."""

import inspect
import warnings
from types import FunctionType
from typing import Any

import numpy as np

from card_envs.engine.masked import with_mask, without_mask

_CALLS_WATCHED = 30
_DATA = (int, float, str, list, dict, set, tuple, type(None), np.ndarray, np.generic)


class FunctionPolicy:
    """`f(obs, mask) -> action`. It may keep a memory, so as a learner it plays one table at a time.

    It is told that an episode begins through an `episode_start` keyword or a `reset()` method, if it has one.
    """

    def __init__(self, function: Any) -> None:
        self.function = function
        self.identity = getattr(function, "__qualname__", type(function).__qualname__)
        try:
            self._takes_start = "episode_start" in inspect.signature(function).parameters
        except (TypeError, ValueError):
            self._takes_start = False
        self._reset = getattr(function, "reset", None)
        self._calls_to_watch = _CALLS_WATCHED

    def predict(
        self, observations: Any, state: None, episode_start: Any, deterministic: bool, action_masks: Any
    ) -> tuple[list[Any], None]:
        if isinstance(observations, dict):
            observations = list(map(with_mask, *without_mask(observations)))
        is_shared, is_told = len(observations) > 1, self._takes_start or callable(self._reset)
        is_watched = self._calls_to_watch > 0 and (is_shared or not is_told)
        before = _memory_of(self.function) if is_watched else None
        tables = zip(observations, action_masks.astype("int8"), episode_start, strict=True)
        actions = [self._call(*table) for table in tables]
        if is_watched:
            self._calls_to_watch -= 1
            if _memory_of(self.function) != before:
                self._warn(len(observations))
        return actions, None

    def _call(self, observation: Any, mask: Any, starts: bool) -> Any:
        if starts and callable(self._reset):
            self._reset()
        return self.function(
            observation, mask, **({"episode_start": bool(starts)} if self._takes_start else {})
        )

    def _warn(self, tables: int) -> None:
        self._calls_to_watch = 0
        fault = (
            f"is shared between {tables} tables or seats. Give it a predict method, with a state for each"
            if tables > 1
            else "is never told that an episode begins. Give it an episode_start keyword or a reset() method"
        )
        warnings.warn(f"{self.identity} changes its own data between calls, but {fault}.", stacklevel=2)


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
