"""Calling any policy that has Stable-Baselines3's `predict`."""

import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, TypeAlias

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.masked import plain_space, reads_masked, with_mask, without_mask
from card_envs.engine.runtime.normalizers import is_sb3_model, normalizer_of
from card_envs.errors import InputError

State: TypeAlias = tuple[Array, ...] | None
_PATIENCE = 8  # Calls in a row with neither a state nor `episode_start`, which may all be first steps.
_SB3_OUTPUT_LAYERS = ("action_net", "q_net", "quantile_net")


class NotFiniteError(InputError):
    """A policy gave NaN or infinity, so its actions would mean nothing."""

    def __init__(
        self,
        message: str = "the policy's outputs are not finite (NaN or infinity): its training diverged, or its "
        "memory overflows on episodes of this length",
    ) -> None:
        super().__init__(message)


class InputWatch:
    """Follows the calls of a policy with memory, and stops a caller who would make it forget."""

    def __init__(self) -> None:
        self._calls_without_state = 0
        self._flags: Any = None
        self._kept: State = None

    def check_state(self, state: State, episode_start: Any) -> State:
        """The state to go on from. Give the next one to `keep`.

        sb3-contrib's masked `evaluate_policy` drops the state, but passes the same array of flags on every
        step. That array tells its loop from any other, so the state can be kept for it.
        """
        is_unmarked = state is None and episode_start is None
        self._calls_without_state = self._calls_without_state + 1 if is_unmarked else 0
        kept = self._kept if episode_start is self._flags else None
        self._flags = episode_start if state is None and isinstance(episode_start, np.ndarray) else None
        self._kept = None
        is_missing = state is None and episode_start is not None and not np.all(episode_start)
        if (is_missing and kept is None) or self._calls_without_state > _PATIENCE:
            raise InputError(
                "this policy has memory, but its state is dropped between calls. Pass predict the state that "
                "it returned, or, to start afresh on purpose, an episode_start that is true for every table"
            )
        return kept if is_missing else state

    def keep(self, state: State) -> None:
        """Note the state that the policy is about to return."""
        self._kept = None if self._flags is None else state


def check_masks(policy: Any, masks: Any) -> None:
    """Stop a caller who gives no masks to a policy whose `expects_masks` is set."""
    if masks is None and policy.expects_masks:
        raise InputError(
            "this policy was trained with action masks and gets none, as from Stable-Baselines3's "
            "evaluate_policy or EvalCallback. Pass action_masks, as card_experiments.evaluate does, or, to "
            "play without masks on purpose, set policy.expects_masks = False"
        )


def check_unnormalised(observation: Any, space: Any) -> None:
    """Normalising puts an entry that is usually 0 below 0, where the game never does."""
    given, space = np.asarray(without_mask(observation)[0]), plain_space(space)
    if (
        given.shape[-1:] == space.shape
        and given.min(initial=0) < 0
        and (given[..., space.low == 0] < 0).any()
    ):
        raise InputError(
            "this policy got an observation from outside its observation space: it takes the game's own, "
            "so remove any wrapper that normalises them"
        )


@contextmanager
def finite_outputs(policy: Any) -> Iterator[None]:
    """Within this, a Stable-Baselines3 policy raises where its DQN would take the largest of NaNs."""

    def check(layer: Any, inputs: Any, outputs: Any) -> None:
        if not outputs.isfinite().all():
            raise NotFiniteError

    with ExitStack() as hooks:
        for name in _SB3_OUTPUT_LAYERS:
            if hasattr(policy, name):
                hooks.enter_context(getattr(policy, name).register_forward_hook(check))
        yield


class Caller:
    """Asks a policy for a batch of actions, and checks what comes back."""

    def __init__(self, policy: Any, mask_in_observation: bool = False) -> None:
        """`mask_in_observation` counts only for a policy that declares no observation space."""
        self.policy = policy
        self._reads_masked = reads_masked(policy, mask_in_observation)
        self._takes_masks = "action_masks" in inspect.signature(policy.predict).parameters
        self._is_sb3_model = is_sb3_model(policy)

    def __call__(
        self, observations: Array, masks: Array, state: State, starts: Array, deterministic: bool = False
    ) -> tuple[Array, State]:
        extra = {"action_masks": masks.astype(bool)} if self._takes_masks else {}
        given = with_mask(observations, masks) if self._reads_masked else observations
        if self._is_sb3_model and (normalizer := normalizer_of(self.policy)) is not None:
            given = normalizer.normalize_obs(given)
        with finite_outputs(self.policy.policy) if self._is_sb3_model else nullcontext():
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
