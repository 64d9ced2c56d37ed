"""Timing several subjects fairly."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Subject:
    """`prepare` runs off the clock. `run` runs on it, and returns how many steps of play it made."""

    suite: str
    env: str
    api: str
    batch: int
    threads: int
    play: str
    prepare: Callable[[], object]
    run: Callable[[], int]


def _rate(subject: Subject, seconds: float) -> float:
    steps, spent = 0, 0.0
    while spent < seconds:
        subject.prepare()
        start = time.perf_counter()
        steps += subject.run()
        spent += time.perf_counter() - start
    return steps / spent


def measure(
    subjects: Sequence[Subject], rounds: int, seconds: float, announce: Callable[[str], None]
) -> list[dict[str, Any]]:
    """Medians over rounds in which every subject has a turn, so that a slow spell touches all alike."""
    for subject in subjects:
        subject.prepare()
        subject.run()
    rates: list[list[float]] = [[] for _ in subjects]
    for number in range(rounds):
        announce(f"round {number + 1} of {rounds}")
        for subject, own in zip(subjects, rates, strict=True):
            own.append(_rate(subject, seconds))
    labels = ("suite", "env", "api", "batch", "threads", "play")
    rows = [
        {**{label: getattr(subject, label) for label in labels}, "steps_per_second": statistics.median(own)}
        for subject, own in zip(subjects, rates, strict=True)
    ]
    popgym = {row["play"]: row["steps_per_second"] for row in rows if row["suite"] == "POPGym"}
    envpool = [row["steps_per_second"] for row in rows if (row["suite"], row["threads"]) == ("EnvPool", 1)]
    for row in rows:
        rate = row["steps_per_second"]
        row["times_popgym"] = rate / popgym[row["play"]] if popgym else None
        row["times_envpool"] = rate / max(envpool) if envpool else None
    return rows
