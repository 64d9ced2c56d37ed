"""Measure what `card-envs speed` does not: starting, memory, and the cost of training."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import gymnasium as gym
import numpy as np

import card_envs
from card_envs.catalogue import CATALOGUE
from card_envs.registry import describe
from card_experiments.commands.shared.arguments import tell
from card_experiments.evaluation.scoring import package_versions
from card_experiments.speed.learning.processes import peak_megabytes
from card_experiments.studies.command_line import run_study

FORMAT = 1
LONG_RUN_STEPS = 100_000_000
ROUNDS = 5
_FIRST_GAME = """
import gymnasium as gym
env = gym.make("card_envs:{}")
env.reset(seed=0)
while not env.step(0)[2]:
    pass
"""


def starts(env_id: str) -> dict[str, float]:
    """Seconds for a new process to import the package and play one game: with an empty cache, then again."""

    def seconds(cache: str) -> float:
        started, command = time.perf_counter(), [sys.executable, "-c", _FIRST_GAME.format(env_id)]
        subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
        return time.perf_counter() - started

    with tempfile.TemporaryDirectory() as cache:
        return {"first_seconds": seconds(cache), "warm_seconds": statistics.median(map(seconds, [cache] * 3))}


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
    from card_experiments.training.checkpoint import Checkpoint
    from card_experiments.training.stages import make_learner

    run, spent = make_run("Concentration", {"agent": "ppo", "anneal_to": 1}), []
    learner = make_learner(run, run.stages()[-1], Checkpoint())
    env = learner.env

    def timed(method: Any) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments, **keywords)
            spent.append(time.perf_counter() - started)
            return result

        return call

    for name in ("step", "env_method"):
        setattr(env, name, timed(getattr(env, name)))
    learner.learn(1)
    spent.clear()
    started = time.perf_counter()
    learner.learn(steps)
    return sum(spent) / (time.perf_counter() - started)


def training_rates(rounds: int) -> dict[str, float]:
    """Steps a second at equal width, batch and epochs: medians of interleaved rounds."""
    from card_agents import RecurrentMaskablePPO
    from card_experiments.speed.learning.race import PEER_SETTINGS, PEER_TABLES, PEER_WIDTH, recurrent_ppo

    def ours(network: str) -> Any:
        env = card_envs.make_sb3(env_id, PEER_TABLES)
        return RecurrentMaskablePPO(network, env, network_settings={"width": PEER_WIDTH}, **PEER_SETTINGS)

    env_id = "ConcentrationSmall"
    learners = {
        "our PPO, gru": ours("gru"),
        "our PPO, lstm": ours("lstm"),
        "RecurrentPPO": recurrent_ppo(env_id),
        "RecurrentPPO, one shared LSTM": recurrent_ppo(env_id, shared_lstm=True, enable_critic_lstm=False),
    }
    steps, rates = PEER_TABLES * PEER_SETTINGS["n_steps"], {name: list[float]() for name in learners}
    for _ in range(1 + rounds):  # The first round warms up.
        for name, learner in learners.items():
            started = time.perf_counter()
            learner.learn(steps, reset_num_timesteps=False)
            rates[name].append(steps / (time.perf_counter() - started))
    return {name: statistics.median(measured[1:]) for name, measured in rates.items()}


def measure() -> dict[str, Any]:
    tell("measuring memory")
    memory = memory_growth(LONG_RUN_STEPS)  # Before torch is loaded, which would hide a small leak.
    games = {}
    for entry in CATALOGUE:
        if (name := describe(entry.id).game.name) not in games:
            tell(f"starting {name}")
            games[name] = starts(entry.id) | {"table_bytes": table_bytes(entry.id)}
    tell("training")
    import torch

    torch.set_num_threads(1)
    training = {"stepping_share": stepping_share(100_000), "training_rates": training_rates(ROUNDS)}
    return {"format": FORMAT, "versions": package_versions(), "memory": memory, "games": games, **training}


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


if __name__ == "__main__":
    run_study("costs", __doc__, measure, tables, ["train"])
