"""The delays and slips of `adult` and `child`. We made them up: they are fitted to no measurement."""

from typing import NamedTuple


class Habits(NamedTuple):
    delay_ms: float  # The mean of an exponential delay after the card is plain.
    misses: float
    misnames: float
    calls_falsely: float

    def __str__(self) -> str:
        return (
            f"Acts once the card is plain, after an exponential delay of mean {self.delay_ms:g} ms. "
            f"Misses {self.misses:.0%} of its matches, misnames {self.misnames:.0%} of its calls, "
            f"and calls falsely on {100 * self.calls_falsely:g}% of unmatched cards."
        )


ADULT_HABITS = Habits(50.0, 0.05, 0.05, 0.005)
CHILD_HABITS = Habits(200.0, 0.2, 0.15, 0.02)
