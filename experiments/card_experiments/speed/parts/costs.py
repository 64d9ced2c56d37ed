"""The time to start, the memory of a table and of a long run, and the cost of training."""

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

import card_envs
from card_envs.catalogue import CATALOGUE
from card_envs.registry import describe
from card_experiments.speed.meters import WALL, in_new_process, peak_megabytes, python_seconds, timed
from card_experiments.speed.turns import Contestant, rates_in_turns

LONG_RUN_STEPS, PPO_STEPS, ROUNDS = 100_000_000, 100_000, 5
_FIRST_GAME = """
import gymnasium as gym
env = gym.make("card_envs:{}")
env.reset(seed=0)
while not env.step(0)[2]:
    pass
"""


def starts(env_id: str) -> dict[str, float]:
    """Seconds for a new process to import the package and play one game: with an empty cache, then again."""
    with tempfile.TemporaryDirectory() as cache:
        first, *warm = (
            python_seconds("-c", _FIRST_GAME.format(env_id), NUMBA_CACHE_DIR=cache) for _ in range(4)
        )
    return {"first_seconds": first, "warm_seconds": statistics.median(warm)}


def table_bytes(env_id: str) -> int:
    """A table's record and its seats' memories."""
    variant = describe(env_id)
    seats = len(variant.options.seat_names())
    return int(
        variant.game.module("rules").STATE.itemsize + seats * variant.game.module("players").MEMORY.itemsize
    )


def memory_growth(steps: int) -> dict[str, float]:
    """The process's peak memory after a tenth of a long run, and at its end."""
    envs = gym.make_vec("CardEnvs/Concentration-v0", 1024, encoding="tokens")
    envs.reset(seed=0)
    actions, peaks = np.random.default_rng(0).integers(52, size=(64, 1024)), []
    for part in (0.1, 0.9):
        for step in range(round(part * steps / 1024)):
            envs.step(actions[step % 64])
        peaks.append(peak_megabytes())
    return {"steps": steps, "early_mb": peaks[0], "late_mb": peaks[1]}


def stepping_share(steps: int) -> float:
    """The share of a default `ppo` run on Concentration that goes on stepping and on masks."""
    from card_experiments.configs.resolving import make_run
    from card_experiments.speed.learners import fresh_learner

    learner, spent = fresh_learner(make_run("Concentration", {"agent": "ppo", "anneal_to": 1})), []

    def counted(method: Any, *arguments: Any, **keywords: Any) -> Any:
        result, seconds = timed(WALL, partial(method, *arguments, **keywords))
        spent.append(seconds)
        return result

    learner.learn(1)
    for name in ("step", "env_method"):
        setattr(learner.env, name, partial(counted, getattr(learner.env, name)))
    _, whole = timed(WALL, partial(learner.learn, steps))
    return sum(spent) / whole


def training_rates(rounds: int) -> dict[str, float]:
    """Steps a second at equal width, batch and epochs."""
    from card_agents import RecurrentMaskablePPO
    from card_experiments.speed.learners import PEER_SETTINGS, PEER_TABLES, PEER_WIDTH, recurrent_ppo, update

    def ours(network: str) -> Any:
        env = card_envs.make_sb3(env_id, PEER_TABLES)
        return RecurrentMaskablePPO(network, env, network_settings={"width": PEER_WIDTH}, **PEER_SETTINGS)

    env_id = "ConcentrationSmall"
    learners = {
        "our PPO, gru network": ours("gru"),
        "our PPO, lstm network": ours("lstm"),
        "RecurrentPPO": recurrent_ppo(env_id),
        "RecurrentPPO, one shared LSTM": recurrent_ppo(env_id, shared_lstm=True, enable_critic_lstm=False),
    }
    contestants = {
        name: Contestant(partial(update, each, reset_num_timesteps=False)) for name, each in learners.items()
    }
    return {name: statistics.median(own) for name, own in rates_in_turns(contestants, rounds, WALL).items()}


def measure(tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    import torch  # Not at the top: in the long run's process it would hide a small leak.

    tell("measuring memory")
    memory, games = in_new_process(memory_growth, LONG_RUN_STEPS), {}
    for entry in CATALOGUE:
        if (name := describe(entry.id).game.name) not in games:
            tell(f"starting {name}")
            games[name] = starts(entry.id) | {"table_bytes": table_bytes(entry.id)}
    tell("training")
    torch.set_num_threads(1)
    training = {"stepping_share": stepping_share(PPO_STEPS), "training_rates": training_rates(ROUNDS)}
    return {"memory": memory, "games": games, **training}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    memory, rates = results["memory"], results["training_rates"]
    return [
        [["game", "first start (s)", "warm start (s)", "bytes a table"]]
        + [
            [name, f"{game['first_seconds']:.1f}", f"{game['warm_seconds']:.2f}", f"{game['table_bytes']:,}"]
            for name, game in results["games"].items()
        ],
        [["trainer", "steps/s", "x RecurrentPPO"]]
        + [[name, f"{rate:,.0f}", f"{rate / rates['RecurrentPPO']:.1f}"] for name, rate in rates.items()],
        [
            ["also", ""],
            ["stepping, as a share of a default ppo run", f"{results['stepping_share']:.1%}"],
            [f"peak memory after {memory['steps'] // 10:,} steps", f"{memory['early_mb']:.1f} MB"],
            [f"peak memory after {memory['steps']:,} steps", f"{memory['late_mb']:.1f} MB"],
        ],
    ]
