"""A whole ranking, from the command's start to its report, by one worker and by two."""

import tempfile
from collections.abc import Callable, Sequence
from typing import Any

from card_experiments.speed.meters import python_seconds

RANKING = ("linear", "--quick")  # One model, as when you rank your own.
_WARM_UP = ("--steps", "1", "--seeds", "1", "--episodes", "10")


def _seconds(words: Sequence[str], workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = "--retrain", "--out", folder, "--workers", str(workers)
        return python_seconds("-m", "card_experiments", "rank", *words, *flags)


def measure(tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    ranking = [*RANKING, "--device", device]
    tell("compiling")
    _seconds([*ranking, *_WARM_UP], 1)
    seconds = []
    for workers in (1, 2):
        tell(f"ranking with --workers {workers}")
        seconds.append(_seconds(ranking, workers))
    return {"ranking": ranking, "seconds": seconds}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    one, two = results["seconds"]
    header = ["seconds with one worker", "with two", "times as fast"]
    return [[header, [f"{one:.0f}", f"{two:.0f}", f"{one / two:.2f}"]]]
