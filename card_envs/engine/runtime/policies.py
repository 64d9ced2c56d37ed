"""Calling any policy that has Stable-Baselines3's `predict`."""

import inspect
import warnings
from typing import Any, TypeAlias

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.masked import reads_masked, with_mask
from card_envs.errors import InputError

State: TypeAlias = tuple[Array, ...] | None
_PATIENCE = 8  # Calls in a row with neither a state nor `episode_start`, which may all be first steps.


class InputWatch:
    """Warns, once of each kind, when a caller drops what a policy needs. The score would be wrong unseen."""

    def __init__(self) -> None:
        self._calls_without_state = 0
        self._said: set[str] = set()

    def check_state(self, state: Any, episode_start: Any) -> None:
        """For a policy with memory."""
        unmarked = state is None and episode_start is None
        self._calls_without_state = self._calls_without_state + 1 if unmarked else 0
        in_mid_episode = state is None and episode_start is not None and not np.all(episode_start)
        if in_mid_episode or self._calls_without_state > _PATIENCE:
            self._warn(
                "this policy has memory, but its state is dropped between calls, so it forgets at every "
                "step. Pass predict the state that it returned; sb3-contrib's masked evaluate_policy does not"
            )

    def check_masks(self, masks: Any) -> None:
        """For a policy that was trained with masks."""
        if masks is None:
            self._warn(
                "this policy was trained with action masks, but gets none, so it will play illegal actions. "
                "Pass predict action_masks; Stable-Baselines3's evaluate_policy and EvalCallback do not"
            )

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warnings.warn(f"{message}. card_experiments.evaluate keeps both state and masks.", stacklevel=4)


class Caller:
    """Asks a policy for a batch of actions, and checks what comes back."""

    def __init__(self, policy: Any, mask_in_observation: bool = False) -> None:
        """`mask_in_observation` counts only for a policy that declares no observation space."""
        self.policy = policy
        self._reads_masked = reads_masked(policy, mask_in_observation)
        self._takes_masks = "action_masks" in inspect.signature(policy.predict).parameters

    def __call__(
        self, observations: Array, masks: Array, state: State, starts: Array, deterministic: bool = False
    ) -> tuple[Array, State]:
        extra = {"action_masks": masks.astype(bool)} if self._takes_masks else {}
        given = with_mask(observations, masks) if self._reads_masked else observations
        answer = self.policy.predict(
            given, state=state, episode_start=starts, deterministic=deterministic, **extra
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

    def __init__(
        self, policy: Any, places: int, deterministic: bool = False, mask_in_observation: bool = False
    ) -> None:
        self.policy = policy
        self.state: State = None
        self._call = Caller(policy, mask_in_observation)
        self.places = places
        self._deterministic = deterministic

    def __call__(self, places: Array, observations: Array, masks: Array, starts: Array) -> Array:
        state = None if self.state is None else tuple(part[:, places] for part in self.state)
        actions, state = self._call(observations, masks, state, starts, self._deterministic)
        if state is not None:
            _check_layout(state, len(places))
            self.state = merged_state(self.state, self.places, places, state)
        return actions


def _check_layout(state: Any, count: int) -> None:
    shapes = [np.shape(part) for part in state] if isinstance(state, tuple | list) else None
    if shapes is None or any(shape[1:2] != (count,) for shape in shapes):
        raise InputError(
            f"a policy's state must be None, or a tuple of arrays of shape (any, {count}, ...) with the "
            f"tables on axis 1; got {type(state).__name__ if shapes is None else shapes}"
        )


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
