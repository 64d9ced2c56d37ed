"""Calling any policy that has Stable-Baselines3's `predict`."""

import inspect
from typing import Any, TypeAlias

import numpy as np

from card_envs.engine.records import Array
from card_envs.errors import InputError

State: TypeAlias = tuple[Array, ...] | None


class Caller:
    """Asks a policy for a batch of actions, and checks what comes back."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy
        self._takes_masks = "action_masks" in inspect.signature(policy.predict).parameters

    def __call__(
        self, observations: Array, masks: Array, state: State, starts: Array, deterministic: bool = False
    ) -> tuple[Array, State]:
        extra = {"action_masks": masks.astype(bool)} if self._takes_masks else {}
        answer = self.policy.predict(
            observations, state=state, episode_start=starts, deterministic=deterministic, **extra
        )
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError(f"a policy's predict must return (actions, state); got {type(answer).__name__}")
        actions = np.asarray(answer[0]).reshape(-1)
        if actions.dtype.kind not in "iu" or len(actions) != len(masks):
            raise InputError(
                f"a policy must return one integer for each of {len(masks)} tables; "
                f"got {len(actions)} of {actions.dtype}"
            )
        outside = (actions < 0) | (actions >= masks.shape[1])
        if outside.any():
            raise InputError(f"a policy chose action {actions[outside][0]}, outside 0..{masks.shape[1] - 1}")
        return actions, answer[1]


class StatefulCaller:
    """A policy that plays many places at once, each with a state of its own, though not all on every step."""

    def __init__(self, policy: Any, places: int, deterministic: bool = False) -> None:
        self.state: State = None
        self._call = Caller(policy)
        self._places = places
        self._deterministic = deterministic

    def __call__(self, places: Array, observations: Array, masks: Array, starts: Array) -> Array:
        state = None if self.state is None else tuple(part[:, places] for part in self.state)
        actions, state = self._call(observations, masks, state, starts, self._deterministic)
        if state is not None:
            self.state = merged_state(self.state, self._places, places, state)
        return actions


def merged_state(kept: State, count: int, places: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
    """The state of `count` tables, with `state` written at `places`.

    A part may grow along axis 0, as a transformer's cache does. Its newest rows are last, so zeros go first.
    """
    merged = []
    for number, part in enumerate(map(np.asarray, state)):
        whole = np.zeros((0, count, *part.shape[2:]), part.dtype) if kept is None else kept[number]
        if len(part) > len(whole):
            whole = np.concatenate([np.zeros((len(part) - len(whole), *whole.shape[1:]), whole.dtype), whole])
        whole[len(whole) - len(part) :, places] = part
        merged.append(whole)
    return tuple(merged)
