"""An id as pure functions."""

import dataclasses
import hashlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np
from gymnasium.spaces import Discrete, Space
from jax.custom_batching import custom_vmap

from card_envs.adapters.jax.buffers import STATE_BUFFERS, Arguments, Results
from card_envs.adapters.jax.xla import HANDLER, call_from_python, minor_version
from card_envs.engine.compiler.cache import cached_callback, run_template
from card_envs.engine.definition.game import Game, ScriptedPlayer
from card_envs.engine.definition.layout import REPORT, SCRATCH
from card_envs.engine.definition.options import FLAG, Domain, integer
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.encoding import encoding_plan
from card_envs.engine.runtime.game_kernels import kernels_for
from card_envs.engine.runtime.masked import MASK, OBSERVATION, masked_space
from card_envs.errors import InputError

_REPLACE = Domain("only replace here, since a jitted step cannot raise", lambda value: value == "replace")


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class JaxState:
    """A whole game, hidden cards and random streams included. An agent may read only `action_mask`."""

    table: jax.Array  # The table's record, as bytes.
    memories: jax.Array  # The scripted players' records.
    action_mask: jax.Array
    # Compiled code checks no bounds, so the state of another game or other options must not reach it.
    fit: str = dataclasses.field(metadata={"static": True})


@cache
def _handler(game: Game, setup: np.dtype, one_seat: bool) -> tuple[str, Any]:
    """The game's handler, and the name under which XLA knows it."""
    kernels = kernels_for(game, True, one_seat)
    template = run_template(
        "card_envs.adapters.jax.handler",
        f"{game.package}_{one_seat:d}",
        **{name: getattr(kernels, name) for name in ("step", "begin", "measure")},
        SETUP=setup,
        STATE=setup["blank_state"],
        MEMORY=setup["blank_memory"],
        MINOR_VERSION=minor_version(jax.ffi.include_dir()),
    )
    handler = cached_callback(template.handle, HANDLER)
    name = template.handle.__qualname__
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(handler.ctypes), platform="cpu")
    return name, handler


def _bytes(array: Array) -> Array:
    """JAX has no records, and by default no 64-bit numbers."""
    return np.frombuffer(array.tobytes(), np.uint8)


def _over_any_axes(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` takes leading axes of tables as they come, so under `vmap` it is still called once."""
    batched = custom_vmap(function)

    @batched.def_vmap
    def rule(count: int, are_mapped: list[bool], *arrays: jax.Array) -> tuple[Any, Any]:
        results = batched(
            *(
                array if is_mapped else jnp.broadcast_to(array, (count, *array.shape))
                for array, is_mapped in zip(arrays, are_mapped, strict=True)
            )
        )
        return results, jax.tree.map(lambda _: True, results)

    return batched


class JaxEnv:
    """`reset` and `step` for one table, to be used under `jit`, `vmap` and `scan`. See `make_jax`."""

    default_params = None  # JAX trainers pass `params` along. Options are given to `make_jax` instead.

    def __init__(
        self,
        game: str,
        encoding: str = "features",
        on_illegal: str = "replace",
        max_episode_steps: int | None = None,
        metrics_every_step: bool | None = None,
        trial_info: bool = False,
        **options: Any,
    ) -> None:
        FLAG.check("trial_info", trial_info)
        self._trial_info = trial_info
        _REPLACE.check("on_illegal", on_illegal)
        integer(1, 2**62).or_none().check("max_episode_steps", max_episode_steps)
        FLAG.or_none().check("metrics_every_step", metrics_every_step)
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise InputError("a step in JAX calls compiled code, so it cannot run under NUMBA_DISABLE_JIT")
        self._again = partial(
            JaxEnv, game, encoding, on_illegal, max_episode_steps, metrics_every_step, trial_info, **options
        )
        self.variant = variant = Variant.create(game, options)
        self.fields, self.num_actions = variant.fields(encoding), int(variant.action_space().n)
        scripted = variant.others()
        if not all(isinstance(player, ScriptedPlayer) for player in scripted.values()):
            raise InputError("give scripted opponents by name: a policy cannot run in a step in JAX")
        self._setup = setup = variant.setup(scripted)
        setup["max_steps"] = max_episode_steps or 0
        self._fit = f"{variant.game.name} {hashlib.sha256(setup.tobytes()).hexdigest()[:12]}"
        records = (setup, setup["free_deal"], variant.knowledge(scripted), encoding_plan(self.fields))
        self._constants = (*map(_bytes, records), np.array([bool(metrics_every_step)]))
        self._target, self._handler = _handler(variant.game, setup.dtype, bool(setup["seats"][0] == 1))
        self._advance = jax.jit(_over_any_axes(self._on_any_platform))

    def __reduce__(self) -> tuple[Any, ...]:
        """It holds no game, so a copy is made from the same arguments."""
        return self._again, ()

    def observation_space(self, params: None = None) -> Space:
        """A Gymnasium space."""
        space = self.fields.space()
        return masked_space(space, self.num_actions) if self.variant.mask_in_observation else space

    def action_space(self, params: None = None) -> Discrete:
        """A Gymnasium space."""
        return Discrete(self.num_actions)

    def reset(self, key: jax.Array, params: None = None) -> tuple[Any, JaxState]:
        """Deal a game. For s below 2**31, `jax.random.key(s)` deals as `reset(seed=s)` does in Gymnasium.

        No key gives an evaluation deal.
        """
        words = jax.random.key_data(key)
        if words.ndim != 1:
            raise InputError(f"reset takes one key; got {words.shape[:-1]} of them. Use jax.vmap(env.reset)")
        # Without the highest bit, no key gives one of the deals that are kept for evaluation.
        seed = jax.lax.bitcast_convert_type(jnp.stack([words[1], words[0] & 0x7FFFFFFF]), jnp.uint8).ravel()
        table, memories, mask = (
            jnp.zeros(each.shape, each.dtype) for each in self._shapes(())[:STATE_BUFFERS]
        )
        at = self._setup.dtype["blank_state"].fields["seed"][1]  # type: ignore[index]
        results = self._advance(table.at[at : at + len(seed)].set(seed), memories, mask, jnp.int32(0))
        return self._observation(results.tokens, results.features, results.masks), self._state(results)

    def step(
        self, key: Any, state: JaxState, action: Any, params: None = None
    ) -> tuple[Any, JaxState, jax.Array, jax.Array, dict[str, Any]]:
        """Observation, state, reward, done and info. When `done`, the first two are those of the next game.

        `key` is not used: all chance comes from the state. A state can be kept, copied and stacked, and fits
        only the game, options and opponents that made it.

        The info has `action_mask`, `illegal_action`, `executed_action`, `terminated`, `truncated`,
        `discount`, a timed game's `elapsed_ms`, and the game's metrics, which are 0 unless `done`. With
        `max_episode_steps` it also has `final_obs`, the observation before any new deal.
        """
        results = self._advance(*self._checked(state, jnp.asarray(action)))
        info = {
            "action_mask": results.masks,
            "illegal_action": results.illegal,
            "executed_action": results.executed,
            "terminated": results.terminated,
            "truncated": results.truncated,
            "discount": 1 - results.terminated.astype(jnp.float32),
            **{name: results.metrics[place] for place, name in enumerate(self.variant.game.metrics)},
        }
        if self.variant.game.timed:
            info["elapsed_ms"] = results.elapsed_ms
        if self._trial_info:
            same_trial = self.fields.recoded("tokens").same_trial
            info["same_trial"] = same_trial(results.tokens)
            if self._setup["max_steps"][0]:
                info["same_trial"] |= results.truncated & same_trial(results.final_tokens)
        if self._setup["max_steps"][0]:
            info["final_obs"] = self._observation(
                results.final_tokens, results.final_features, results.final_masks
            )
        observation = self._observation(results.tokens, results.features, results.masks)
        return observation, self._state(results), results.reward, results.terminated | results.truncated, info

    def _checked(self, state: JaxState, action: jax.Array) -> tuple[jax.Array, ...]:
        if not isinstance(state, JaxState):
            raise InputError(
                f"step takes a key, the state from reset or step, and an action; got a {type(state).__name__}"
            )
        if state.fit != self._fit:
            raise InputError("this state comes from another game, other options or other opponents")
        arrays = (state.table, state.memories, state.action_mask)
        if [(a.shape, a.dtype) for a in arrays] != [
            (a.shape, a.dtype) for a in self._shapes(())[:STATE_BUFFERS]
        ]:
            raise InputError(
                "step takes the state of one table, as it was returned. For many, use jax.vmap(env.step)"
            )
        if action.shape != () or not jnp.issubdtype(action.dtype, jnp.integer):
            raise InputError(f"an action is one integer; got {action.dtype} of shape {action.shape}")
        if action.dtype.itemsize > 4:  # Or a huge action might wrap round to a legal one.
            action = jnp.where((action >= 0) & (action < self.num_actions), action, self.num_actions)
        return (*arrays, action.astype(jnp.int32))

    def _state(self, results: Results) -> JaxState:
        return JaxState(results.tables, results.memories, results.masks, self._fit)

    def _observation(self, tokens: jax.Array, features: jax.Array, mask: jax.Array) -> Any:
        observation = features if self.fields.encoding == "features" else tokens
        if self.variant.mask_in_observation:
            return {OBSERVATION: observation, MASK: mask.astype(jnp.int8)}
        return observation

    def _shapes(self, tables: tuple[int, ...]) -> Results:
        def each(dtype: Any, *shape: int) -> jax.ShapeDtypeStruct:
            return jax.ShapeDtypeStruct((*tables, *map(int, shape)), dtype)

        setup, metrics = self._setup[0], len(self.variant.game.metrics)
        features = self.fields.size if self.fields.encoding == "features" else 0
        has_limit = setup["max_steps"] > 0
        return Results(
            tables=each(np.uint8, setup.dtype["blank_state"].itemsize),
            memories=each(np.uint8, setup["seats"] * setup.dtype["blank_memory"].itemsize),
            masks=each(bool, self.num_actions),
            tokens=each(np.int16, setup["tokens"]),
            features=each(np.float32, features),
            final_tokens=each(np.int16, setup["tokens"] * has_limit),
            final_features=each(np.float32, features * has_limit),
            final_masks=each(bool, self.num_actions * has_limit),
            reward=each(np.float32),
            executed=each(np.int32),
            elapsed_ms=each(np.int32),
            illegal=each(bool),
            terminated=each(bool),
            truncated=each(bool),
            metrics=each(np.float32, metrics),
            wide_actions=each(np.uint8, 8),
            wide_metrics=each(np.uint8, 8 * metrics),
            reports=each(np.uint8, REPORT.itemsize),
            scratch=jax.ShapeDtypeStruct((SCRATCH.itemsize,), np.uint8),
            marked=each(bool),
        )

    def _on_any_platform(self, *arrays: jax.Array) -> Results:
        results = jax.lax.platform_dependent(*arrays, cpu=self._in_place, default=self._through_python)
        return results._replace(wide_actions=None, wide_metrics=None, reports=None, scratch=None, marked=None)

    def _in_place(self, *arrays: jax.Array) -> Results:
        same = {place: place for place in range(STATE_BUFFERS)}
        call = jax.ffi.ffi_call(self._target, self._shapes(arrays[-1].shape), input_output_aliases=same)
        return Results(*call(*Arguments(*arrays, *self._constants)))

    def _through_python(self, *arrays: jax.Array) -> Results:
        """For arrays that lie on an accelerator: JAX copies them to the host and back."""
        shapes = self._shapes(arrays[-1].shape)
        return jax.pure_callback(partial(self._on_the_host, shapes), shapes, *arrays)

    def _on_the_host(self, shapes: Results, *arrays: jax.Array) -> Results:
        given = [np.array(array, order="C") for array in arrays]
        fresh = (np.zeros(each.shape, each.dtype) for each in shapes[STATE_BUFFERS:])
        results = Results(*given[:STATE_BUFFERS], *fresh)
        call_from_python(self._handler, Arguments(*given, *self._constants), results)
        return results
