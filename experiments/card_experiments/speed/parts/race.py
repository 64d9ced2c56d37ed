"""The default run of ConcentrationEvents, against `RecurrentPPO` and against the machine's matrix rate."""

import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from card_agents.networks.core import CoreNetwork
from card_experiments.configs.resolving import make_run
from card_experiments.evaluation.published import HELD_OUT_SEED
from card_experiments.evaluation.scoring import evaluate
from card_experiments.jobs.training import read_metrics
from card_experiments.speed.learners import recurrent_ppo
from card_experiments.speed.meters import WALL, in_new_process, now, time_column, time_key
from card_experiments.speed.turns import Contestant, rates_in_turns
from card_experiments.training import train

ENV, SEEDS, PEER_STEPS = "ConcentrationEvents", (0, 1, 2, 3, 4), 200_000
_STEPS: int | None = None  # Those of the default run.
_DEALS = 1000
_MATRIX_SIZE, _GPU_MATRIX_SIZE = 1024, 8192  # Each is enough to keep its device busy.


def multiply_adds(network: CoreNetwork) -> int:
    """Those of one step forward: the dense layers, and one write and one read of a matrix memory.

    The embedding is a sum of rows, and counts for nothing.
    """
    dense = [each for each in network.modules() if isinstance(each, torch.nn.Linear)]
    weights = sum(layer.weight.numel() for layer in dense if layer is not network.embedding)
    return weights + 2 * network.initial_state(1)[0].numel()


def _squaring(square: Any) -> Contestant:
    return Contestant(lambda: 2 * len(square @ square) ** 3)


def matrix_rate(device: str = "cpu") -> float:
    """Operations a second in a large float32 product: the best of a few by torch, and on the CPU by numpy."""
    size = _MATRIX_SIZE if device == "cpu" else _GPU_MATRIX_SIZE
    matrix = np.random.default_rng(0).standard_normal((size, size), np.float32)
    contestants = {"numpy": _squaring(matrix)} if device == "cpu" else {}
    contestants["torch"] = _squaring(torch.from_numpy(matrix).to(device))
    return max(map(max, rates_in_turns(contestants, 10, device).values()))


def _whole_time(device: str, launched: float) -> dict[str, float]:
    """This process's time so far, imports included."""
    return {time_key(device, "seconds"): now(device) - (0 if device == "cpu" else launched)}


def _ours(seed: int, steps: int | None, device: str, launched: float) -> dict[str, float]:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        policy = train(ENV, steps=steps, seed=seed, out=folder, device=device)
        whole, last = _whole_time(device, launched), read_metrics(Path(folder))[-1]
    # A step is played once. Then each epoch takes it forward, and back at twice the cost.
    passes = 1 + 3 * make_run(ENV).settings.model_dump()["n_epochs"]
    operations = 2 * multiply_adds(policy.network) * passes * int(last["steps"])
    return {
        "steps": int(last["steps"]),
        **whole,
        "operations_a_second": operations / float(last["cpu_seconds" if device == "cpu" else "seconds"]),
        "matrix_rate": matrix_rate(device),
        "score": evaluate(policy, ENV, _DEALS, HELD_OUT_SEED)["score"]["mean"],
    }


def _peer(device: str, launched: float) -> dict[str, float]:
    torch.set_num_threads(1)
    model = recurrent_ppo(ENV, device).learn(PEER_STEPS)
    return {"steps": model.num_timesteps, **_whole_time(device, launched)}


def measure(tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    tell("compiling")
    in_new_process(_ours, 0, 1, device, now(WALL))
    peers, ours = [], []
    for seed in SEEDS:  # In turns, so that a change in the machine's speed meets both.
        tell(f"training RecurrentPPO, and then ours from seed {seed}")
        peers.append(in_new_process(_peer, device, now(WALL)))
        ours.append({"seed": seed, **in_new_process(_ours, seed, _STEPS, device, now(WALL))})
    return {"peers": peers, "ours": ours}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    peers, runs = results["peers"], results["ours"]
    seconds, heading = time_column(peers[0], "seconds")
    peer_seconds = [peer[seconds] for peer in peers]
    usual = statistics.median(peer_seconds)
    limit = statistics.median(run["matrix_rate"] for run in runs)
    header = ["run", "steps", "score", heading, "x RecurrentPPO's", f"of {limit / 1e9:,.0f} GFLOP/s"]
    lines = []
    for run in runs:
        share, spent = run["operations_a_second"] / limit, run[seconds]
        costs = f"{spent:.1f}", f"{spent / usual:.2f}", f"{share:.0%}" if share >= 0.01 else f"{share:.2%}"
        lines.append([f"ours, seed {run['seed']}", f"{run['steps']:,}", f"{run['score']:.3f}", *costs])
    spread = f"{usual:.1f} ({min(peer_seconds):.1f} to {max(peer_seconds):.1f})"
    return [[header, *lines, ["RecurrentPPO", f"{peers[0]['steps']:,}", "", spread, "1", ""]]]
