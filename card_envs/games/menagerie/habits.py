"""The delays and slips of `adult` and `child`. We made them up: they are fitted to no measurement."""

import math
from typing import NamedTuple

CERTAIN = 2.0**62  # Compiled code takes options as integers, so a chance is counted in parts of this.


class Habits(NamedTuple):
    delay_ms: float  # The mean of an exponential delay after the card is plain.
    misses: float
    misnames: float
    calls_falsely: float

    def outlasts(self, ms: int) -> int:
        """The chance that a delay is longer than this."""
        return round(CERTAIN * math.exp(-ms / self.delay_ms))

    def __str__(self) -> str:
        return (
            f"Acts once the card is plain, after an exponential delay of mean {self.delay_ms:g} ms. "
            f"Misses {self.misses:.0%} of its matches, misnames {self.misnames:.0%} of its calls, "
            f"and calls falsely on {100 * self.calls_falsely:g}% of unmatched cards."
        )


ADULT_HABITS = Habits(50.0, 0.05, 0.05, 0.005)
CHILD_HABITS = Habits(200.0, 0.2, 0.15, 0.02)
