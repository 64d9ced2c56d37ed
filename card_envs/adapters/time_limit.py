"""Handing `gym.make`'s `max_episode_steps` to the table, which that call never tells.

A table that counts its own steps gives its metrics when it is cut short, and its snapshots hold the count.
"""

from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import WrapperSpec
from gymnasium.wrappers import TimeLimit


class TableTimeLimit(TimeLimit):
    """Takes the place of a `TimeLimit`, with the same spec, and leaves the counting to the table."""

    def __init__(self, plain: TimeLimit) -> None:
        super().__init__(plain.env, plain._max_episode_steps)
        self.get_wrapper_attr("limit_steps")(self._max_episode_steps)

    def step(self, action: Any) -> Any:
        return self.env.step(action)


def hand_over(env: gym.Env) -> gym.Env:
    """The last thing that `gym.make` does for our ids. Without a limit it adds no wrapper."""
    return TableTimeLimit(env) if isinstance(env, TimeLimit) else env


class _ForSingleEnvironments(tuple[WrapperSpec, ...]):
    """`gym.make_vec` refuses a vector entry point if the spec counts any additional wrapper. A batch is given
    its limit as a keyword and loses nothing without this one, so it is not counted."""

    def __len__(self) -> int:
        return 0


ADDITIONAL_WRAPPERS = _ForSingleEnvironments([WrapperSpec("TableTimeLimit", f"{__name__}:hand_over", {})])
