"""Steps a second and peak memory for each core, in each of the three ways in which it can be run."""

import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from card_agents.cores import CORES
from card_agents.episodic.runners import CompiledRunner, TorchRunner
from card_experiments.configs.building import make_config
from card_experiments.speed.learning.processes import in_new_process, peak_megabytes
from card_experiments.speed.learning.updates import fresh_learner, timed_update
from card_experiments.training.loop import fixed_arithmetic

_RUNNERS: dict[str, Any] = {
    "compiled": CompiledRunner,
    "as your own core": partial(CompiledRunner, use_twin=False),
    "all in torch": TorchRunner,
}


def _train(core: str, rounds: int, ranks: int) -> dict[str, Any]:
    run = make_config("ConcentrationEvents", {"core": core, "ladder": [], "options": {"ranks": ranks}})
    rates, peaks = {}, []
    with fixed_arithmetic(threads=1):
        learner = fresh_learner(run)
        for way, runner in _RUNNERS.items():
            learner.runner = runner(learner.policy)
            updates = [timed_update(learner) for _ in range(1 + rounds)][1:]  # The first warms up.
            rates[way] = statistics.median(steps / seconds for seconds, steps in updates)
            peaks.append(peak_megabytes())
    return {"steps_a_second": rates, "peak_megabytes": peaks[0]}


def measure(
    tell: Callable[[str], None], cores: Sequence[str] = tuple(CORES), rounds: int = 3, ranks: int = 13
) -> dict[str, Any]:
    results = {}
    for core in cores:
        tell(f"training {core}")
        in_new_process(_train, core, 1, 2)  # Compiling would count towards the peak.
        results[core] = in_new_process(_train, core, rounds, ranks)
    return results


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    lines = [["core", *(f"steps/s, {way}" for way in _RUNNERS), "peak MB, compiled"]]
    for core, result in results.items():
        *ours, plain = result["steps_a_second"].values()
        rates = [f"{rate:,.0f} ({rate / plain:.1f}x)" for rate in ours]
        lines.append([core, *rates, f"{plain:,.0f}", f"{result['peak_megabytes']:.0f}"])
    return [lines]
