"""How fast `make_jax` steps under `jit`, `vmap` and `scan`, beside the batch that `make_vec` gives.

Both play random legal actions that were recorded beforehand, and the batch has its fastest autoreset mode.
They take turns, and each figure is the median of the rounds, in CPU time, or by the wall clock on a GPU.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import card_envs
from card_envs.errors import InputError, MissingExtraError, require
from card_envs.registry import card_ids, has_batch, resolve_id

TABLES, STEPS, ROUNDS = 1024, 128, 5


def rates(
    env_id: str, encoding: str, tables: int, steps: int, rounds: int, via_host: bool = False
) -> list[float]:
    """Steps a second: of the batch, and of JAX. `via_host` takes the route of an accelerator's arrays."""
    import jax

    envs: Any = gym.make_vec(env_id, tables, encoding=encoding, autoreset_mode="NextStep")
    env, rng = card_envs.make_jax(env_id, encoding=encoding), np.random.default_rng(0)
    if via_host:
        env._in_place = env._through_python  # type: ignore[method-assign]

    def recorded(envs: Any) -> np.ndarray:
        masks, actions = envs.reset(seed=0)[1]["action_mask"], []
        for _ in range(steps):
            actions.append((rng.random(masks.shape) + masks).argmax(axis=1))
            masks = envs.step(actions[-1])[4]["action_mask"]
        return np.array(actions)

    actions = recorded(envs)
    jax_actions = jax.numpy.asarray(recorded(gym.make_vec(env_id, tables, autoreset_mode="SameStep")))
    start = jax.vmap(env.reset)(jax.vmap(jax.random.key)(np.arange(tables)))

    def one_step(carried: Any, action: Any) -> Any:
        observation, state, reward, done, _ = jax.vmap(env.step)(None, carried[1], action)
        return (observation, state), (reward, done)

    scanned = jax.jit(lambda start, actions: jax.lax.scan(one_step, start, actions))

    def play_batch() -> None:
        for action in actions:
            envs.step(action)

    clock = time.process_time if jax.default_backend() == "cpu" else time.perf_counter

    def timed(play: Callable[[], Any]) -> float:
        envs.reset(seed=0)
        began = clock()
        jax.block_until_ready(play())
        return tables * steps / (clock() - began)

    players = (play_batch, lambda: scanned(start, jax_actions))
    measured = [[timed(play) for play in players] for _ in range(1 + rounds)][1:]  # The first compiles.
    return [statistics.median(column) for column in zip(*measured, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("envs", nargs="*", metavar="ENV", help="default: every id on the simulated clock")
    parser.add_argument("--via-host", action="store_true", help="call through Python, as from an accelerator")
    args = parser.parse_args()
    try:
        require("jax", "this study")
        ids = [resolve_id(each) for each in args.envs] or list(filter(has_batch, card_ids()))
        print("| id | encoding | batch, million steps/s | JAX | ratio |\n| --- | --- | --- | --- | --- |")
        for env_id in ids:
            for encoding in ("tokens", "features"):
                batch, jax = rates(env_id, encoding, TABLES, STEPS, ROUNDS, args.via_host)
                print(f"| {env_id} | {encoding} | {batch / 1e6:.2f} | {jax / 1e6:.2f} | {jax / batch:.2f} |")
    except (InputError, MissingExtraError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
