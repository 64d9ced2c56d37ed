"""Steps a second and peak memory for each core, in each of the ways in which it can be run."""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from card_agents.cores import CORES
from card_agents.learners.episodes.runners import CompiledRunner, TorchRunner
from card_experiments.configs.resolving import make_run
from card_experiments.speed.learners import fresh_learner, update
from card_experiments.speed.meters import peak_megabytes, with_fresh_peak
from card_experiments.speed.turns import Contestant, rates_in_turns
from card_experiments.training.loop import fixed_arithmetic

_RANKS, _ROUNDS = 13, 3
_COMPILED: dict[str, Any] = {
    "compiled": CompiledRunner,
    "as your own core": partial(CompiledRunner, compile_core=False),
}
_ON_THE_GPU = "on the GPU"


def _train(core: str, rounds: int, ranks: int, device: str) -> dict[str, Any]:
    """The compiled ways run on the CPU, and torch's on `device`."""
    words = {"core": core, "ladder": [], "options": {"ranks": ranks}}
    ways = _COMPILED | {"all in torch" if device == "cpu" else _ON_THE_GPU: TorchRunner}
    rates: dict[str, list[float]] = {}
    peaks = []
    with fixed_arithmetic(threads=1, device=device):
        learners = {
            each: fresh_learner(make_run("ConcentrationEvents", words | {"device": each}))
            for each in dict.fromkeys(("cpu", device))
        }
        for way, runner in ways.items():  # One after another, so that the first way's peak is its own.
            learner = learners["cpu" if way in _COMPILED else device]
            learner.runner = runner(learner.policy)
            rates |= rates_in_turns({way: Contestant(partial(update, learner))}, rounds, device)
            peaks.append(peak_megabytes(device))
    medians = {way: statistics.median(own) for way, own in rates.items()}
    return {"steps_a_second": medians, "peak_megabytes": peaks[0 if device == "cpu" else -1]}


def measure(tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    results = {}
    for core in CORES:
        tell(f"training the {core} core")
        with_fresh_peak(device, _train, core, 1, 2, device)  # Compiling would count towards the peak.
        results[core] = with_fresh_peak(device, _train, core, _ROUNDS, _RANKS, device)
    return results


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    ways = next(iter(results.values()))["steps_a_second"]
    measured = _ON_THE_GPU if _ON_THE_GPU in ways else "compiled"
    lines = [["core", *(f"steps/s, {way}" for way in ways), f"peak MB, {measured}"]]
    for core, result in results.items():
        *ours, plain = result["steps_a_second"].values()
        rates = [f"{rate:,.0f} ({rate / plain:.1f}x)" for rate in ours]
        lines.append([core, *rates, f"{plain:,.0f}", f"{result['peak_megabytes']:.0f}"])
    return [lines]
