"""What ten times the delay costs each core, in time and in memory for an episode."""

import statistics
from collections.abc import Callable, Sequence
from typing import Any

from card_agents.cores import CORES
from card_experiments.configs.resolving import make_run
from card_experiments.speed.learning.meters import clock_name, clock_of, peak_megabytes, with_fresh_peak
from card_experiments.speed.learning.updates import fresh_learner, timed_update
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
    with fixed_arithmetic(threads=1):
        # It loads all the code, so that the peak then grows by data alone.
        timed_update(_learner(core, 0, device))
        learner, before = _learner(core, delay, device), peak_megabytes(device)
        for _ in range(3):
            timed_update(learner)
    return (peak_megabytes(device) - before) / _EPISODES


def _milliseconds(core: str, delays: Sequence[int], device: str) -> list[float]:
    """The delays take turns of about the same length, so that a change in the machine's speed meets each."""
    with fixed_arithmetic(threads=1):
        turns = [(_learner(core, delay, device), max(delays) // delay) for delay in delays]
        rounds = [
            [
                statistics.fmean(timed_update(learner, device)[0] for _ in range(updates))
                for learner, updates in turns
            ]
            for _ in range(1 + _ROUNDS)
        ][1:]  # The first warms up.
    return [1000 * statistics.fmean(seconds) / _EPISODES for seconds in zip(*rounds, strict=True)]


def measure(
    tell: Callable[[str], None],
    cores: Sequence[str] = _WITH_MEMORY,
    delays: tuple[int, int] = DELAYS,
    device: str = "cpu",
) -> dict[str, Any]:
    rows = {}
    for core in cores:
        tell(f"delaying {core}")
        # First, as compiling would hide the growth.
        times = with_fresh_peak(device, _milliseconds, core, delays, device)
        rows[core] = [
            {
                f"{clock_name(device)}_ms": ms,
                "megabytes": with_fresh_peak(device, _megabytes, core, delay, device),
            }
            for ms, delay in zip(times, delays, strict=True)
        ]
    return {"delays": list(delays), "cores": rows}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    at = " and ".join(f"{delay:,}" for delay in results["delays"])
    time, heading = clock_of(next(iter(results["cores"].values()))[0], "ms")
    lines = [["core", f"{heading} at {at}", "ratio", f"MB at {at}", "ratio"]]
    for core, (short, long) in results["cores"].items():
        lines.append([core])
        for figure in (time, "megabytes"):
            ratio = f"{long[figure] / short[figure]:.1f}" if short[figure] else "-"
            lines[-1] += [f"{short[figure]:.3g}, {long[figure]:.3g}", ratio]
    return [lines]
