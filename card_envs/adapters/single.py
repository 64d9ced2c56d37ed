"""Gymnasium's `Env`: a batch of one."""

import operator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import TimeLimit

from card_envs.adapters.enclosing import enclosing_wrappers
from card_envs.adapters.shared import BatchAdapter
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.masked import with_mask
from card_envs.engine.runtime.snapshots import Snapshot
from card_envs.errors import InputError
from card_envs.rendering import RENDER_FPS, RENDER_MODES

THE_TABLE = np.ones(1, bool)


def write_action(actions: Array, agent: int, action: Any) -> None:
    try:
        actions[agent, 0] = operator.index(action)
    except TypeError:
        raise InputError(f"an action is one integer; got {action!r}") from None
    except OverflowError:
        raise InputError(f"action {action} is outside the action space") from None


class CardEnv(BatchAdapter, gym.Env):
    """What `gym.make(id, ...)` gives, as `env.unwrapped`: the learner's seat at one table.

    Args:
        game: The game, as "module:GAME". An id supplies it.
        encoding: "features" for float32 with categories one-hot, or "tokens" for compact int16.
        on_illegal: "replace" plays a random legal action in place of an illegal one, and "raise" refuses it.
        render_mode: None, "ansi", "rgb_array" or "human".
        **options: The game's options, `mask_in_observation` and `metrics_every_step`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        encoding: str = "features",
        on_illegal: str = "replace",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._attach(game, options, encoding, render_mode, on_illegal=on_illegal)
        self.metadata = dict(self.metadata)
        self.render_mode = render_mode
        self.action_space = self.variant.action_space()
        self._action_count = int(self.action_space.n)
        self.observation_space = self._observation_space(self._action_count)
        self._time_limits: list[Any] = []
        self._always_measures = bool(self._metrics_every_step)

    def _meet_wrappers(self) -> None:
        """A `TimeLimit` ends an episode from outside, where it should still get its metrics and be part of a
        snapshot. Minari's collector needs the same keys in every info."""
        wrappers = enclosing_wrappers(self)
        if not wrappers:  # A reset of the unwrapped environment takes no wrapper away.
            return
        self._time_limits = [wrapper for wrapper in wrappers if isinstance(wrapper, TimeLimit)]
        if self._metrics_every_step is None:
            self._always_measures = any(type(each).__module__.startswith("minari.") for each in wrappers)

    def _is_last_step(self) -> bool:
        # Each counts this step only after we have returned.
        return any(limit._elapsed_steps + 1 >= limit._max_episode_steps for limit in self._time_limits)

    def set_state(self, state: Snapshot) -> None:
        """Go on from what `get_state` returned, with the step count of any `TimeLimit`."""
        super().set_state(state)
        for limit in self._time_limits:
            limit._elapsed_steps = int(self.batch.states["steps"][0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self.batch.reset(None if seed is None else [seed], options)
        super().reset(seed=None if seed is None else int(seed))
        self._meet_wrappers()
        observation, _, _, _, info = self._outcome(False)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        try:
            batch.flat_actions[0] = action
        except (TypeError, ValueError):
            write_action(batch.actions, 0, action)  # It is slower, and says what is wrong.
        batch.step()
        return self._outcome(self._is_last_step() if self._time_limits else False)

    def _outcome(self, is_cut: bool) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        reward, executed, elapsed_ms, illegal, _, terminated, _ = batch.read_first_report()
        mask = batch.first_mask.copy()
        info = {"action_mask": mask, "illegal_action": illegal, "executed_action": executed}
        if self._timed:
            info["elapsed_ms"] = elapsed_ms
        if terminated or is_cut or self._always_measures:
            info.update((name, value.item()) for name, value in batch.metrics(THE_TABLE).items())
        observation = self._encode.first(batch.tokens)
        if self.render_mode == "human":
            self.render()
        return with_mask(observation, mask) if self._masked else observation, reward, terminated, False, info

    def action_masks(self) -> Array:
        """True for each legal action, as sb3-contrib asks for it."""
        self.batch.require_dealt()
        return self.batch.masks[0, 0, : self._action_count].astype(bool)

    def extra_metrics(self) -> dict[str, float]:
        """Figures of the episode that the rules cannot measure, for an evaluation to report."""
        return {}

    def render(self) -> Any:
        return self._frames()[0]

    def close(self) -> None:
        self._renderer.close()
