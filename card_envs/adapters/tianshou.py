"""Tianshou's `BaseVectorEnv`."""

import copy
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike
from tianshou.data import Batch as Data
from tianshou.env import BaseVectorEnv

from card_envs.adapters.vector import CardVectorEnv
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.seeds import table_seeds
from card_envs.engine.runtime.subsets import step_only
from card_envs.errors import InputError

_SAME_AT_ALL = ("decode", "fields", "metadata", "render_mode", "variant")


class TianshouEnvs(BaseVectorEnv):
    """Tianshou steps and resets any of its environments by number. Here they are the tables of one batch."""

    def __init__(self, mask_in_observation: bool = True, **keywords: Any) -> None:
        if "autoreset_mode" in keywords:
            raise InputError("option autoreset_mode does not apply here: Tianshou resets each table itself")
        # The base class would start a worker for each environment.
        self.envs = CardVectorEnv(
            autoreset_mode="Disabled", mask_in_observation=mask_in_observation, **keywords
        )
        self.env_num, self.is_async, self.is_closed = self.envs.num_envs, False, False
        self._is_dealt = np.zeros(self.env_num, bool)
        space: Any = self.envs.single_observation_space
        if mask_in_observation:
            space = Dict(obs=space["observation"], mask=Box(0, 1, space["action_mask"].shape, bool))
        self._same_at_all = {
            "observation_space": space,
            "spec": None,
            **{name: getattr(self.envs, name) for name in _SAME_AT_ALL},
        }
        # Each samples from a generator of its own.
        self._action_spaces = [copy.copy(self.envs.single_action_space) for _ in range(self.env_num)]

    def get_env_attr(self, key: str, id: Any = None) -> list[Any]:
        ids = self._ids(id).tolist()
        if key in self._same_at_all:
            return [self._same_at_all[key]] * len(ids)
        if key == "action_space":
            return [self._action_spaces[table] for table in ids]
        if key == "np_random_seed":
            return self.envs.batch.seeds()[ids].tolist()
        raise AttributeError(f"a table of a batch has no attribute {key!r}; `envs` is the whole batch")

    def set_env_attr(self, key: str, value: Any, id: Any = None) -> None:
        self._assert_is_not_closed()
        raise InputError(f"cannot set {key}: the tables of a batch take their options at construction")

    def seed(self, seed: Any = None) -> list[Any]:
        """Reset table i with `seed + i`, or with the i-th of a list."""
        seeds = table_seeds(seed, self.env_num)
        self._deal(self._ids(None), seeds, None)
        for space, each in zip(self._action_spaces, seeds, strict=True):
            space.seed(None if each is None else int(each))
        return [[each] for each in seeds]

    def reset(self, env_id: Any = None, seed: Any = None, options: Any = None) -> tuple[Any, Array]:
        """As in Tianshou's own environments, all these tables get the same `seed`. `seed()` spreads one."""
        ids = self._ids(env_id)
        self._deal(ids, None if seed is None else [seed] * self.env_num, options)
        return self._observations(ids), np.array(self._infos(ids))

    def _deal(self, ids: Array, seeds: Any, options: Any) -> None:
        batch, which = self.envs.batch, self._marked(ids)
        if not batch.is_dealt:  # A batch's first deal is of all its tables. It is not to count as a game.
            batch.reset()
            batch.states["episode"] = 0
        batch.reset(seeds, options, which)
        self._is_dealt |= which

    def step(self, action: ArrayLike | None, id: Any = None) -> tuple[Any, Array, Array, Array, Array]:
        ids, given, batch = self._ids(id), np.asarray(action), self.envs.batch
        if not self._is_dealt[ids].all():
            raise ResetNeeded(
                f"table {ids[self._is_dealt[ids].argmin()]} has not been dealt: call reset first"
            )
        if given.dtype.kind not in "iu" or given.shape != ids.shape:
            raise InputError(f"actions are {len(ids)} integers; got {given.dtype} of shape {given.shape}")
        if (which := self._marked(ids)).sum() < len(ids):
            raise InputError(f"a step takes one action for a table; got the tables {ids.tolist()}")
        batch.actions[0, ids] = given
        step_only(batch, which)
        infos = [
            {**info, "env_id": table} for info, table in zip(self._infos(ids), ids.tolist(), strict=True)
        ]
        results = (batch.reports[name][0, ids] for name in ("reward", "terminated", "truncated"))
        return self._observations(ids), *results, np.array(infos)  # type: ignore[return-value]

    def _ids(self, id: Any) -> Array:
        self._assert_is_not_closed()
        return np.arange(self.env_num) if id is None else np.atleast_1d(id)

    def _marked(self, ids: Array) -> Array:
        which = np.zeros(self.env_num, bool)
        which[ids] = True
        return which

    def _observations(self, ids: Array) -> Any:
        if self.envs.render_mode == "human":
            self.render()
        observations = self.envs._encode(self.envs.batch.tokens[0, ids])
        if self.envs.variant.mask_in_observation:
            return Data(obs=observations, mask=self.envs.action_masks()[ids])
        return observations

    def _infos(self, ids: Array) -> list[dict[str, Any]]:
        """Tianshou's buffer wants the same keys at every step, so the metrics so far are always there."""
        return self.envs._table_infos(ids, with_metrics=True)

    def render(self, **keywords: Any) -> list[Any]:
        self._assert_is_not_closed()
        return list(self.envs.render() or [None] * self.env_num)

    def close(self) -> None:
        self._assert_is_not_closed()
        self.envs.close()
        self.is_closed = True
