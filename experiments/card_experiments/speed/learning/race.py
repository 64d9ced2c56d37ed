"""The default run of ConcentrationEvents, against `RecurrentPPO` and against the machine's matrix rate."""

import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import RecurrentPPO

import card_envs
from card_agents.networks.core import CoreNetwork
from card_experiments.benchmark.cells import read_metrics
from card_experiments.configs.building import make_config
from card_experiments.evaluation.scoring import evaluate
from card_experiments.speed.learning.processes import in_new_process
from card_experiments.studies.command_line import HELD_OUT_SEED
from card_experiments.training import train

ENV, SEEDS, PEER_STEPS = "ConcentrationEvents", (0, 1, 2, 3, 4), 200_000
PEER_WIDTH, PEER_TABLES = 128, 64
PEER_SETTINGS: dict[str, Any] = {"n_steps": 64, "batch_size": 1024, "n_epochs": 3, "seed": 0, "device": "cpu"}
_MATRIX_SIZE = 1024


def recurrent_ppo(env_id: str, **policy: Any) -> RecurrentPPO:
    """sb3-contrib's learner, at the settings of docs/speed.md."""
    sizes = {"lstm_hidden_size": PEER_WIDTH, "net_arch": [PEER_WIDTH]}
    env = card_envs.make_sb3(env_id, PEER_TABLES)
    return RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=policy | sizes, **PEER_SETTINGS)


def multiply_adds(network: CoreNetwork) -> int:
    """Those of one step forward: the dense layers, and one write and one read of a matrix memory.

    The embedding is a sum of rows, and counts for nothing.
    """
    dense = [each for each in network.modules() if isinstance(each, torch.nn.Linear)]
    weights = sum(layer.weight.numel() for layer in dense if layer is not network.embedding)
    return weights + 2 * network.initial_state(1)[0].numel()


def matrix_rate() -> float:
    """Operations a CPU second in a large float32 product: the best of a few by torch and by numpy."""
    matrix = np.random.default_rng(0).standard_normal((_MATRIX_SIZE, _MATRIX_SIZE), np.float32)
    seconds = []
    squares: list[Any] = [matrix, torch.from_numpy(matrix)]
    for square in squares * 10:
        started = time.process_time()
        square @ square
        seconds.append(time.process_time() - started)
    return 2 * _MATRIX_SIZE**3 / min(seconds)


def _ours(seed: int, steps: int | None) -> dict[str, float]:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        policy = train(ENV, steps=steps, seed=seed, out=folder)
        whole, last = time.process_time(), read_metrics(Path(folder))[-1]
    # A step is played once. Then each epoch takes it forward, and back at twice the cost.
    passes = 1 + 3 * make_config(ENV).settings["n_epochs"]
    operations = 2 * multiply_adds(policy.network) * passes * int(last["steps"])
    return {
        "steps": int(last["steps"]),
        "cpu_seconds": whole,
        "operations_a_second": operations / float(last["cpu_seconds"]),
        "matrix_rate": matrix_rate(),
        "score": evaluate(policy, ENV, 1000, HELD_OUT_SEED)["score"]["mean"],
    }


def _peer(steps: int) -> dict[str, float]:
    torch.set_num_threads(1)
    model = recurrent_ppo(ENV).learn(steps)
    return {"steps": model.num_timesteps, "cpu_seconds": time.process_time()}


def measure(
    tell: Callable[[str], None],
    seeds: Sequence[int] = SEEDS,
    steps: int | None = None,
    peer_steps: int = PEER_STEPS,
) -> dict[str, Any]:
    tell("compiling")
    in_new_process(_ours, 0, 1)
    peers, ours = [], []
    for seed in seeds:  # In turns, so that a change in the machine's speed meets both.
        tell(f"training RecurrentPPO, and then ours from seed {seed}")
        peers.append(in_new_process(_peer, peer_steps))
        ours.append({"seed": seed, **in_new_process(_ours, seed, steps)})
    return {"peers": peers, "ours": ours}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    peers, runs = results["peers"], results["ours"]
    peer_seconds = [peer["cpu_seconds"] for peer in peers]
    usual = statistics.median(peer_seconds)
    limit = statistics.median(run["matrix_rate"] for run in runs)
    header = ["run", "steps", "score", "CPU seconds", "x RecurrentPPO's", f"of {limit / 1e9:.0f} GFLOP/s"]
    lines = [
        [
            f"ours, seed {run['seed']}",
            f"{run['steps']:,}",
            f"{run['score']:.3f}",
            f"{run['cpu_seconds']:.1f}",
            f"{run['cpu_seconds'] / usual:.2f}",
            f"{run['operations_a_second'] / limit:.0%}",
        ]
        for run in runs
    ]
    spread = f"{usual:.1f} ({min(peer_seconds):.1f} to {max(peer_seconds):.1f})"
    return [[header, *lines, ["RecurrentPPO", f"{peers[0]['steps']:,}", "", spread, "1", ""]]]
