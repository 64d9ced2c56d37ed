"""A small board shown as a corner of a large one, so that networks of fixed size can play both."""

from typing import Any

import numpy as np

from card_agents.policies.network_policy import NetworkPolicy, in_encoding
from card_envs.engine.definition.fields import Field, Fields
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.masked import without_mask
from card_envs.engine.runtime.policies import check_masks
from card_envs.errors import InputError


class Padding:
    """Places and fields that the small board lacks read as 0, and the actions that it lacks are masked."""

    def __init__(self, variant: Variant, large: Fields, many_actions: int) -> None:
        small, names = (
            variant.fields(large.encoding),
            variant.options.action_names(variant.options.learner_seat),
        )
        if not small.keys() <= large.keys():
            raise InputError("an earlier stage or rung has other fields than the game itself")
        self._columns = np.concatenate([_columns(field, large[name]) for name, field in small.items()])
        if len(names) > many_actions:
            raise InputError("an earlier stage or rung has more actions than the game itself")
        self._blank = np.zeros(large.size, large.space().dtype)
        for field in large.values():
            if field.kind == "category" and large.encoding == "features":
                self._blank[field.slice][:: field.width] = 1
        # Waiting is always last, and passing just before it. The other actions are counted from the first.
        self._closing = 2 if names[-2:-1] == ["pass"] else 1
        self._opening, self._many = len(names) - self._closing, many_actions
        self._own = np.maximum(
            np.minimum(np.arange(many_actions), self._opening),
            np.arange(many_actions) + len(names) - many_actions,
        )

    def observations(self, small: Any) -> np.ndarray:
        if len(self._columns) == len(self._blank):
            return small
        padded = np.tile(self._blank, (*small.shape[:-1], 1))
        padded[..., self._columns] = small
        return padded

    def masks(self, small: Any) -> np.ndarray:
        if small.shape[-1] == self._many:
            return np.array(small, bool)
        padded, opening = np.zeros((*small.shape[:-1], self._many), bool), self._opening
        padded[..., :opening], padded[..., -self._closing :] = small[..., :opening], small[..., opening:]
        return padded

    def actions(self, large: np.ndarray) -> np.ndarray:
        return self._own[large]


class PaddedPolicy:
    """A policy for a large board, playing a small one."""

    def __init__(self, policy: NetworkPolicy, variant: Variant) -> None:
        assert policy.fields is not None
        self.policy, self.fields = policy, variant.fields(policy.fields.encoding)
        self.had_labels = getattr(policy, "had_labels", False)
        self.expects_masks = policy.expects_masks
        self.observation_space, self.action_space = self.fields.space(), variant.action_space()
        self._padding = Padding(variant, policy.fields, int(policy.action_space.n))

    def set_random_seed(self, seed: int | None = None) -> None:
        self.policy.set_random_seed(seed)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """As the policy's own."""
        observation, action_masks = without_mask(observation, action_masks)
        small = in_encoding(self.fields, np.asarray(observation))
        if small.shape[-1:] != (self.fields.size,):
            raise InputError(
                f"this policy takes observations of {self.observation_space}; got shape {small.shape}"
            )
        check_masks(self, action_masks)
        masks = np.ones((*small.shape[:-1], self.action_space.n)) if action_masks is None else action_masks
        actions, state = self.policy.predict(
            self._padding.observations(small),
            state,
            episode_start,
            deterministic,
            self._padding.masks(np.asarray(masks)),
        )
        return self._padding.actions(actions), state


def _columns(small: Field, large: Field) -> np.ndarray:
    if small.count > large.count or (small.kind == "category" and small.high > large.high):
        raise InputError(f"an earlier stage or rung has a larger {small.name} field than the game itself")
    grid = np.arange(large.slice.start, large.slice.stop).reshape(large.count, large.width)
    return grid[: small.count, : small.width].ravel()
