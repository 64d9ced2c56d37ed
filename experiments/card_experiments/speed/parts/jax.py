"""How fast `make_jax` steps under `jit`, `vmap` and `scan`, beside the batch that `make_vec` gives."""

import statistics
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import gymnasium as gym
import jax
import numpy as np

import card_envs
from card_envs.registry import card_ids, has_batch
from card_experiments.speed.meters import WALL
from card_experiments.speed.turns import Contestant, rates_in_turns

TABLES, STEPS, ROUNDS = 1024, 128, 5


def _random_legal_actions(envs: Any) -> np.ndarray:
    rng, masks, actions = np.random.default_rng(0), envs.reset(seed=0)[1]["action_mask"], []
    for _ in range(STEPS):
        actions.append((rng.random(masks.shape) + masks).argmax(axis=1))
        masks = envs.step(actions[-1])[4]["action_mask"]
    return np.array(actions)


def _batch(env_id: str, encoding: str) -> Contestant:
    envs = gym.make_vec(env_id, TABLES, encoding=encoding, autoreset_mode="NextStep")  # Its fastest mode.
    actions = _random_legal_actions(envs)

    def run() -> int:
        for action in actions:
            envs.step(action)
        return actions.size

    return Contestant(run, lambda: envs.reset(seed=0))


def _scan(env_id: str, encoding: str, via_host: bool) -> Contestant:
    env = card_envs.make_jax(env_id, encoding=encoding)
    if via_host:
        env._in_place = env._through_python  # type: ignore[method-assign]
    actions = jax.numpy.asarray(
        _random_legal_actions(gym.make_vec(env_id, TABLES, autoreset_mode="SameStep"))
    )
    start = jax.vmap(env.reset)(jax.vmap(jax.random.key)(np.arange(TABLES)))

    def one_step(carried: Any, action: Any) -> Any:
        observation, state, reward, done, _ = jax.vmap(env.step)(None, carried[1], action)
        return (observation, state), (reward, done)

    scanned = jax.jit(lambda start, actions: jax.lax.scan(one_step, start, actions))

    def run() -> int:
        jax.block_until_ready(scanned(start, actions))
        return actions.size

    return Contestant(run)


def measure(
    tell: Callable[[str], None], device: str = "cpu", ids: Sequence[str] = (), via_host: bool = False
) -> list[dict[str, Any]]:
    """JAX chooses its own device. `via_host` takes the route of an accelerator's arrays."""
    rows, clock = [], "cpu" if jax.default_backend() == "cpu" else WALL
    for env_id, encoding in product(ids or filter(has_batch, card_ids()), ("tokens", "features")):
        tell(f"stepping {env_id} with {encoding}")
        contestants = {"batch": _batch(env_id, encoding), "jax": _scan(env_id, encoding, via_host)}
        rates = rates_in_turns(contestants, ROUNDS, clock)
        rows.append({"env": env_id, "encoding": encoding} | {n: statistics.median(rates[n]) for n in rates})
    return rows


def tables(rows: list[dict[str, Any]]) -> list[list[list[str]]]:
    lines = [["id", "encoding", "batch, million steps/s", "JAX", "ratio"]]
    for row in rows:
        figures = row["batch"] / 1e6, row["jax"] / 1e6, row["jax"] / row["batch"]
        lines.append([row["env"], row["encoding"], *(f"{figure:.2f}" for figure in figures)])
    return [lines]
