"""Stable-Baselines3's `VecEnv`."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from card_envs.adapters.vector import ManyTables
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.snapshots import Snapshot, restored_returns
from card_envs.errors import InputError
from card_envs.rendering import RENDER_FPS, RENDER_MODES

_ALL = slice(None)


class CardVecEnv(ManyTables, VecEnv):
    """Does the work of `Monitor` too: the last info of an episode has `episode`."""

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        encoding: str = "features",
        on_illegal: str = "replace",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        threads: int = 1,
        **options: Any,
    ) -> None:
        limits: dict[str, Any] = {
            "size": num_envs,
            "on_illegal": on_illegal,
            "max_episode_steps": max_episode_steps,
        }
        self._attach(game, options, encoding, render_mode, threads=threads, **limits)
        self.render_mode = render_mode
        actions = self.variant.action_space()
        super().__init__(self.batch.size, self._observation_space(int(actions.n)), actions)
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # type: ignore[dict-item]
        self._action_count = int(actions.n)
        self._returns = np.zeros(self.num_envs)
        self._started = time.monotonic()

    def get_state(self) -> Snapshot:
        """A snapshot of every table, with its episode's return so far. It holds the hidden cards."""
        return replace(super().get_state(), returns=tuple(self._returns.tolist()))

    def set_state(self, state: Snapshot) -> None:
        """Go on from a snapshot. That of one table fills every table.

        One from `gym.make_vec` does not hold the returns so far, so those games end without `episode`.
        """
        super().set_state(state)
        self._returns = restored_returns(self.batch, state)

    def reset(self) -> Any:
        choices = {index: choice for index, choice in enumerate(self._options) if choice}
        for choice in choices.values():
            self.batch.chosen_deal(choice)
        self.batch.reset(self._seeds)
        for index, choice in choices.items():
            # Each table may have a chosen deal of its own: deal the same episode again with it.
            self.batch.states["episode"][index] -= 1
            self.batch.reset(None, choice, np.arange(self.num_envs) == index)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        self.reset_infos = self._table_infos(_ALL, self._metrics_every_step)
        return self._encoded()

    def step_async(self, actions: Array) -> None:
        self._write_actions(actions)

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        self.batch.step()
        rewards = self.batch.reports["reward"][0]
        self._returns += rewards
        rewards, ended = rewards.astype(np.float32), self.batch.states["ended"].copy()
        infos = self._table_infos(_ALL, self._metrics_every_step)
        for info in infos:
            info["TimeLimit.truncated"] = False
        if ended.any():
            self._restart(ended, infos)
        return self._encoded(), rewards, ended, infos

    def _restart(self, ended: Array, infos: list[dict[str, Any]]) -> None:
        batch, indices = self.batch, np.flatnonzero(ended).tolist()
        terminated, lengths = batch.reports["terminated"][0].copy(), batch.states["steps"]
        metrics, seconds = batch.metrics(ended), round(time.monotonic() - self._started, 6)
        for index, observation in zip(indices, self._each_encoded(ended), strict=True):
            info = infos[index]
            info["terminal_observation"] = observation
            if not math.isnan(total := self._returns.item(index)):
                info["episode"] = {"r": total, "l": lengths.item(index), "t": seconds}
            info.update((name, values.item(index)) for name, values in metrics.items())
            info["TimeLimit.truncated"] = not terminated[index]
        self._returns[ended] = 0
        batch.restart(ended)
        for index, info in zip(indices, self._table_infos(ended, self._metrics_every_step), strict=True):
            self.reset_infos[index] = info

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "np_random_seed":
            return self.batch.seeds()[list(self._get_indices(indices))].tolist()
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError(f"cannot set {attr_name}: the tables of a batch take their options at construction")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            masks = self.action_masks()
            return masks if indices is None else masks[list(self._get_indices(indices))]
        if method_name == "render":
            frames = self._frames()
            return [frames[min(index, len(frames) - 1)] for index in self._get_indices(indices)]
        raise AttributeError(f"the tables of a batch offer action_masks and render, not {method_name}")

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self._frames()

    def close(self) -> None:
        self._renderer.close()
