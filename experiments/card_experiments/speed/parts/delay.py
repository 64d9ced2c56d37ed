"""What ten times the delay costs each core, in time and in memory for an episode."""

import statistics
from collections.abc import Callable
from typing import Any

from card_agents.cores import CORES
from card_experiments.configs.resolving import make_run
from card_experiments.speed.learners import fresh_learner, update
from card_experiments.speed.meters import peak_megabytes, time_column, time_key, with_fresh_peak
from card_experiments.speed.turns import Contestant, rates_in_turns
from card_experiments.training.loop import fixed_arithmetic

_WITH_MEMORY = tuple(core for core in CORES if core != "none")
DELAYS = (400, 4000)
_EPISODES = 32  # A rollout of the `delay` ladder's upper rungs has that many.
_ROUNDS = 7


def _learner(core: str, delay: int, device: str) -> Any:
    options = {"match": "card", "decks": 2, "ranks": 1, "decoys": True, "delay": delay}
    words = {"core": core, "ladder": [], "num_envs": _EPISODES, "n_minibatches": 2, "options": options}
    return fresh_learner(make_run("ConcentrationStudy", words | {"device": device}))


def _megabytes(core: str, delay: int, device: str) -> float:
    with fixed_arithmetic(threads=1, device=device):
        # It loads all the code, so that the peak then grows by data alone.
        update(_learner(core, 0, device))
        learner, before = _learner(core, delay, device), peak_megabytes(device)
        for _ in range(3):
            update(learner)
    return (peak_megabytes(device) - before) / _EPISODES


def _episodes(learner: Any, updates: int) -> Contestant:
    def run() -> int:
        for _ in range(updates):
            update(learner)
        return updates * _EPISODES

    return Contestant(run)


def _milliseconds(core: str, device: str) -> dict[int, float]:
    """The turns are of about the same length, so that a change in the machine's speed meets each delay."""
    with fixed_arithmetic(threads=1, device=device):
        contestants = {each: _episodes(_learner(core, each, device), max(DELAYS) // each) for each in DELAYS}
        rates = rates_in_turns(contestants, _ROUNDS, device)
    return {delay: statistics.fmean(1000 / rate for rate in rates[delay]) for delay in DELAYS}


def measure(tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    rows = {}
    for core in _WITH_MEMORY:
        tell(f"delaying the {core} core")
        # The times come first, as compiling would hide the growth of the peak.
        times = with_fresh_peak(device, _milliseconds, core, device)
        peaks = {delay: with_fresh_peak(device, _megabytes, core, delay, device) for delay in DELAYS}
        rows[core] = [{time_key(device, "ms"): times[delay], "megabytes": peaks[delay]} for delay in DELAYS]
    return {"delays": list(DELAYS), "cores": rows}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    at = " and ".join(f"{delay:,}" for delay in results["delays"])
    time, heading = time_column(next(iter(results["cores"].values()))[0], "ms")
    lines = [["core", f"{heading} at {at}", "ratio", f"MB at {at}", "ratio"]]
    for core, (short, long) in results["cores"].items():
        lines.append([core])
        for figure in (time, "megabytes"):
            ratio = f"{long[figure] / short[figure]:.1f}" if short[figure] else "-"
            lines[-1] += [f"{short[figure]:.3g}, {long[figure]:.3g}", ratio]
    return [lines]
