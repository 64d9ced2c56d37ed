"""An id as a gymnax `Environment`."""

from functools import partial
from typing import Any

import gymnasium as gym
import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import spaces
from gymnax.environments.environment import Environment, EnvParams, EnvState

from card_envs.adapters.jax.env import JaxEnv, JaxState
from card_envs.engine.definition.options import FLAG, integer
from card_envs.errors import InputError

_NO_LIMIT = 2**31 - 1


@struct.dataclass
class GymnaxState(EnvState):
    """An agent may read `observation` and `action_mask`. `game` holds the hidden cards."""

    game: JaxState
    observation: Any
    action_mask: jax.Array
    terminated: jax.Array


def _gymnax_space(space: Any) -> Any:
    if isinstance(space, gym.spaces.Dict):
        return spaces.Dict({name: _gymnax_space(each) for name, each in space.items()})
    return spaces.Box(space.low, space.high, space.shape, space.dtype)


class GymnaxEnv(Environment):
    """The learner's seat at one table. gymnax's own `step` truncates games and deals the next from its key.

    See `make_gymnax`.
    """

    def __init__(
        self,
        name: str,
        max_episode_steps: int | None = None,
        metrics_every_step: bool | None = None,
        **keywords: Any,
    ) -> None:
        integer(1, _NO_LIMIT).or_none().check("max_episode_steps", max_episode_steps)
        FLAG.or_none().check("metrics_every_step", metrics_every_step)
        self._name, self._limit = name, max_episode_steps or _NO_LIMIT
        self._always_measures = bool(metrics_every_step)
        # `params` may cut a game at any step, so each needs its metrics. Only a limit gives `final_obs`.
        self._game = JaxEnv(max_episode_steps=2**62, metrics_every_step=True, **keywords)
        self.variant, self.fields = self._game.variant, self._game.fields

    @property
    def name(self) -> str:
        return self._name

    @property
    def num_actions(self) -> int:
        return self._game.num_actions

    @property
    def default_params(self) -> EnvParams:
        return EnvParams(max_steps_in_episode=self._limit)

    def action_space(self, params: EnvParams | None = None) -> spaces.Discrete:
        return spaces.Discrete(self.num_actions)

    def observation_space(self, params: EnvParams | None = None) -> spaces.Box | spaces.Dict:
        return _gymnax_space(self._game.observation_space())

    def state_space(self, params: EnvParams | None = None) -> spaces.Dict:
        """The space of the state's parts that are not hidden."""
        return spaces.Dict(
            {
                "time": spaces.Discrete(_NO_LIMIT),
                "observation": self.observation_space(),
                "action_mask": spaces.Box(0, 1, (self.num_actions,), bool),
            }
        )

    def reset_env(self, key: jax.Array, params: EnvParams) -> tuple[Any, GymnaxState]:
        observation, game = self._game.reset(key)
        return observation, GymnaxState(jnp.int32(0), game, observation, game.action_mask, jnp.bool_(False))

    def step_env(
        self, key: jax.Array, state: GymnaxState, action: Any, params: EnvParams
    ) -> tuple[Any, GymnaxState, jax.Array, jax.Array, dict[str, Any]]:
        if not isinstance(state, GymnaxState):
            raise InputError(f"step takes the state from reset or step; got a {type(state).__name__}")
        _, game, reward, terminated, info = self._game.step(key, state.game, action)
        observation = info.pop("final_obs")
        only_wait = jnp.arange(self.num_actions) == self.num_actions - 1
        info["action_mask"] = mask = jnp.where(terminated, only_wait, game.action_mask)
        state = GymnaxState(state.time + 1, game, observation, mask, terminated)
        is_measured = self._always_measures | terminated | self.is_truncated(state, params)
        info |= {name: jnp.where(is_measured, info[name], 0) for name in self.variant.game.metrics}
        return observation, state, reward, terminated, info

    @partial(jax.jit, static_argnames=("self",))
    def step(
        self, key: jax.Array, state: GymnaxState, action: Any, params: EnvParams | None = None
    ) -> tuple[Any, GymnaxState, jax.Array, jax.Array, jax.Array, dict[str, Any]]:
        """As gymnax's. After an end, `info["action_mask"]` is the new game's, like the observation."""
        observation, state, reward, terminated, truncated, info = super().step(key, state, action, params)
        return observation, state, reward, terminated, truncated, info | {"action_mask": state.action_mask}

    def get_obs(self, state: GymnaxState, params: Any = None, key: Any = None) -> Any:
        return state.observation

    def is_terminated(self, state: GymnaxState, params: EnvParams) -> jax.Array:
        return state.terminated
