"""A transformer's whole quick profile, against four million steps of `RecurrentPPO`."""

import json
import os
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from card_experiments.speed.learners import recurrent_ppo, update
from card_experiments.speed.meters import python_seconds
from card_experiments.speed.turns import Contestant, rates_in_turns
from card_experiments.training.loop import fixed_arithmetic

RANKING = ("rotary", "--quick", "--retrain", "--workers", "1")
PEER_STEPS, _PEER_ROUNDS = 4_000_000, 12


def _peer_rates() -> list[float]:
    with fixed_arithmetic(threads=1):
        peer = recurrent_ppo("ConcentrationEvents")
        contestant = Contestant(lambda: update(peer, reset_num_timesteps=False))
        return rates_in_turns({"peer": contestant}, _PEER_ROUNDS, "cpu")["peer"]


def _childrens_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure(tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    """The peer is timed before and after, so that a change in the machine's speed meets both.

    Each runs alone, since two busy processes slow each other even on cores of their own.
    """
    tell("timing RecurrentPPO, and then ranking a transformer")
    rates, before = _peer_rates(), _childrens_seconds()
    with tempfile.TemporaryDirectory() as folder:
        python_seconds("-m", "card_experiments", "rank", *RANKING, "--out", folder)
        seconds, rows = (
            _childrens_seconds() - before,
            json.loads(Path(folder, "ranking.json").read_bytes()),
        )
    row = next(row for row in rows if row["core"] == RANKING[0])
    return {"cpu_seconds": seconds, "peer_rate": statistics.harmonic_mean(rates + _peer_rates()), "row": row}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    ours, peer = results["cpu_seconds"], PEER_STEPS / results["peer_rate"]
    header = ["CPU seconds for the profile", f"for {PEER_STEPS:,} steps of RecurrentPPO", "ratio"]
    return [[header, [f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.2f}"]]]
