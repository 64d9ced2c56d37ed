"""Gymnasium's `Env`: a batch of one."""

import math
import operator
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from card_envs.adapters.shared import BatchAdapter
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.masked import with_mask
from card_envs.engine.runtime.seeds import FIRST_EVALUATION_SEED
from card_envs.engine.runtime.snapshots import Snapshot, restored_returns
from card_envs.errors import InputError
from card_envs.rendering import RENDER_FPS, RENDER_MODES

THE_TABLE = np.ones(1, bool)
_GIVEN_GENERATOR = -1  # Gymnasium's seed after the user has set `np_random`.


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
        **options: The game's options, `mask_in_observation`, `metrics_every_step` and `trial_info`.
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
        self._return = 0.0

    def limit_steps(self, limit: int) -> None:
        """Truncate every episode after so many steps. `gym.make` calls it for `max_episode_steps`."""
        self.batch.limit_steps(limit)

    def get_state(self) -> Snapshot:
        """A snapshot of the whole game. It holds the hidden cards, so `redeal` before you search from it."""
        return replace(super().get_state(), returns=None if math.isnan(self._return) else (self._return,))

    def set_state(self, state: Snapshot) -> None:
        """Go on from what `get_state` returned, with the count of `max_episode_steps`.

        A snapshot fits only the same game, options and opponents. Two policies count as the same if their
        class and weights are.
        """
        super().set_state(state)
        self._return = restored_returns(self.batch, state).item()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal and observe. A reset never advances the game.

        Args:
            seed: From 0 to 2**64 - 1. Cards, lots, perception, replaced actions and each scripted player
                have separate random streams.
            options: `first_seat`, and `decks`, a list of the top cards of each deck. Write `2C`, `10H`, `TH`
                or `as`, or give 0..51: the rank is `card % 13`, from two to ace, and the suit `card // 13`,
                in the order clubs, diamonds, hearts, spades. Other libraries' options are ignored, but one
                that looks meant for us, such as `deck`, is refused.
        """
        if seed is None and self._np_random_seed == _GIVEN_GENERATOR:
            self.batch.reset(self.np_random.integers(FIRST_EVALUATION_SEED), options)
        else:
            starts_afresh = seed is not None or not self.batch.is_dealt
            self.batch.reset(None if seed is None else [seed], options)
            super().reset(seed=self.np_random_seed if starts_afresh else None)
        self._return = 0.0
        observation, _, _, _, info = self._outcome()
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        try:
            batch.flat_actions[0] = action
        except (TypeError, ValueError):
            write_action(batch.actions, 0, action)  # It is slower, and says what is wrong.
        batch.step()
        return self._outcome()

    def _outcome(self) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        reward, executed, elapsed_ms, illegal, _, terminated, truncated = batch.read_first_report()
        self._return += reward
        mask = batch.first_mask.copy()
        info = {"action_mask": mask, "illegal_action": illegal, "executed_action": executed}
        if self._timed:
            info["elapsed_ms"] = elapsed_ms
        if self._trial_info:
            info["same_trial"] = bool(self._same_trial(batch.tokens[0, 0]))
        if terminated or truncated or self._metrics_every_step:
            info.update((name, value.item()) for name, value in batch.metrics(THE_TABLE).items())
        observation = self._encode.first(batch.tokens)
        if self.render_mode == "human":
            self.render()
        if self._masked:
            return with_mask(observation, mask), reward, terminated, truncated, info
        return observation, reward, terminated, truncated, info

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
