"""Timing contestants in turns, so that a slow spell of the machine touches all alike."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from card_experiments.speed.meters import timed

Name = TypeVar("Name")


class Contestant(NamedTuple):
    """`run` is on the clock, and returns how much work it did. `prepare` comes before it, off the clock."""

    run: Callable[[], float]
    prepare: Callable[[], object] = lambda: None


def _rate(contestant: Contestant, clock: str, least_seconds: float) -> float:
    work = spent = 0.0
    while spent <= least_seconds:
        contestant.prepare()
        done, seconds = timed(clock, contestant.run)
        work, spent = work + done, spent + seconds
    return work / spent


def rates_in_turns(
    contestants: Mapping[Name, Contestant],
    rounds: int,
    clock: str,
    least_seconds: float = 0,
    tell: Callable[[str], None] = lambda news: None,
) -> dict[Name, list[float]]:
    """Each contestant's work a second in each round, after one run that warms it up."""
    for contestant in contestants.values():
        _rate(contestant, clock, 0)
    rates: dict[Name, list[float]] = {name: [] for name in contestants}
    for number in range(rounds):
        tell(f"round {number + 1} of {rounds}")
        for name, contestant in contestants.items():
            rates[name].append(_rate(contestant, clock, least_seconds))
    return rates
