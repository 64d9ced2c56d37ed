"""A small board shown as a corner of a large one, so that networks of fixed size can follow a curriculum."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from card_agents.policies.padding import Padding
from card_envs.engine.definition.fields import Fields


class PaddedBoard(VecEnvWrapper):
    """`Padding`, around a Stable-Baselines3 batch."""

    def __init__(self, venv: VecEnv, fields: Fields, action_space: spaces.Discrete) -> None:
        super().__init__(venv, fields.space(), action_space)
        self.fields = fields
        self._padding = Padding(venv.get_attr("variant", 0)[0], fields, int(action_space.n))
        self._padded = self._padding.observations

    def reset(self) -> np.ndarray:
        return self._padded(self.venv.reset())

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(self._padding.actions(actions))

    def step_wait(self) -> Any:
        obs, rewards, dones, infos = self.venv.step_wait()
        for table in np.flatnonzero(dones):
            infos[table]["terminal_observation"] = self._padded(infos[table]["terminal_observation"])
        return self._padded(obs), rewards, dones, infos

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        result = self.venv.env_method(method_name, *args, indices=indices, **kwargs)
        return self._padding.masks(result) if method_name == "action_masks" else result

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        found: Sequence[Any] = self.venv.get_attr(attr_name, indices)
        return [self.fields] * len(found) if attr_name == "fields" else list(found)
