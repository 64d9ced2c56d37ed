"""A plain function as a policy."""

import inspect
import warnings
from types import FunctionType
from typing import Any

import numpy as np

from card_envs.engine.runtime.masked import with_mask, without_mask
from card_envs.errors import InputError

_CALLS_WATCHED = 30
_DATA = (int, float, str, list, dict, set, tuple, type(None), np.ndarray, np.generic)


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


class TextAgent(EpisodicFunction):
    """`f(text) -> answer`."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        if not self.takes(1):
            raise InputError(f"an agent that reads is a function f(text), and {self.identity} is not")


class FunctionPolicy(EpisodicFunction):
    """`f(obs, mask) -> action`. It may keep a memory, so as a learner it plays one table at a time."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        if not self.takes(2):
            raise InputError(
                f"a policy is a function f(obs, mask), and {self.identity} is not. "
                "To evaluate an agent f(text), give text=True or --text"
            )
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
        actions = [self.call(observation, mask, starts=starts) for observation, mask, starts in tables]
        if is_watched:
            self._calls_to_watch -= 1
            if _memory_of(self.function) != before:
                self._warn(len(observations))
        return actions, None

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
