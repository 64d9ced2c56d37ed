"""Tianshou's `BaseVectorEnv`."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike
from tianshou.data import Batch as Data
from tianshou.env import BaseVectorEnv

from card_envs.adapters.vector import CardVectorEnv
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.seeds import table_seeds
from card_envs.engine.runtime.subsets import step_only
from card_envs.errors import InputError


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
        self._seeds: list[int | None] = [None] * self.env_num
        self._is_dealt = False
        space: Any = self.envs.single_observation_space
        if mask_in_observation:
            space = Dict(obs=space["observation"], mask=Box(0, 1, space["action_mask"].shape, bool))
        self._of_each = {
            "observation_space": space,
            "action_space": self.envs.single_action_space,
            "spec": None,
        }

    def get_env_attr(self, key: str, id: Any = None) -> list[Any]:
        return [self._of_each[key] if key in self._of_each else getattr(self.envs, key)] * len(self._ids(id))

    def set_env_attr(self, key: str, value: Any, id: Any = None) -> None:
        raise InputError(f"cannot set {key}: the tables of a batch take their options at construction")

    def seed(self, seed: Any = None) -> list[Any]:
        """Each table's next reset deals from its seed: `seed + i`, or the i-th of a list."""
        self._seeds = list(table_seeds(seed, self.env_num))
        self.envs.single_action_space.seed(self._seeds[0])
        return [[each] for each in self._seeds]

    def reset(self, env_id: Any = None, seed: Any = None, options: Any = None) -> tuple[Any, Array]:
        ids = self._ids(env_id)
        seeds = self._seeds if seed is None else table_seeds(seed, self.env_num)
        which = self._marked(ids)
        if not self._is_dealt:  # A batch's first deal is of all its tables. It is not to count as a game.
            self.envs.batch.reset(seeds)
            self.envs.batch.states["episode"] = 0
        self.envs.batch.reset(seeds if any(each is not None for each in seeds) else None, options, which)
        self._seeds = [None if used else each for each, used in zip(self._seeds, which.tolist(), strict=True)]
        self._is_dealt = True
        return self._observations(ids), self._infos(ids)

    def step(self, action: ArrayLike | None, id: Any = None) -> tuple[Any, Array, Array, Array, Array]:
        ids, given, batch = self._ids(id), np.asarray(action), self.envs.batch
        if given.dtype.kind not in "iu" or given.shape != ids.shape:
            raise InputError(f"actions are {len(ids)} integers; got {given.dtype} of shape {given.shape}")
        batch.actions[0, ids] = given
        step_only(batch, self._marked(ids))
        reports = batch.reports[0, ids]
        return (
            self._observations(ids),
            reports["reward"],
            reports["terminated"],
            reports["truncated"],
            self._infos(ids),
        )

    def _ids(self, id: Any) -> Array:
        return np.arange(self.env_num) if id is None else np.atleast_1d(id)

    def _marked(self, ids: Array) -> Array:
        which = np.zeros(self.env_num, bool)
        which[ids] = True
        return which

    def _observations(self, ids: Array) -> Any:
        observations = self.envs._encode(self.envs.batch.tokens[0, ids])
        if self.envs.variant.mask_in_observation:
            return Data(obs=observations, mask=self.envs.action_masks()[ids])
        return observations

    def _infos(self, ids: Array) -> Array:
        """Tianshou's buffer wants the same keys at every step, so the metrics so far are always there."""
        columns = {**self.envs._step_info(), **self.envs.batch.metrics(self._marked(ids))}
        masks = columns.pop("action_mask")[ids]
        rows = zip(ids.tolist(), masks, *(values[ids].tolist() for values in columns.values()), strict=True)
        return np.array([dict(zip(("env_id", "action_mask", *columns), row, strict=True)) for row in rows])

    def render(self, **keywords: Any) -> list[Any]:
        return list(self.envs.render() or [None] * self.env_num)

    def close(self) -> None:
        self.envs.close()
        self.is_closed = True
