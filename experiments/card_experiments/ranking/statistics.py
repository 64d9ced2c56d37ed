"""Intervals and tests over seeds. Neither assumes any distribution, since some seeds simply fail."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

COVERAGE, LEVEL = 0.93, 0.05
MARGIN = 0.05  # Tuning is shared by a model's seeds, so its luck is not in their spread. This leaves it room.


def figure(seeds: Sequence[float]) -> dict[str, Any]:
    """The mean, and an interval that holds the median of all possible seeds with chance `COVERAGE` or more.

    It runs between two of the seeds: with five, the lowest and the highest. Fewer give no interval.
    """
    ordered, mean = sorted(seeds), float(np.mean(seeds))
    covered = 1 - 2 * stats.binom.cdf(np.arange(len(seeds)), len(seeds), 0.5)
    outside = int(np.count_nonzero(covered >= COVERAGE)) - 1
    ends = (min(ordered[outside], mean), max(ordered[-1 - outside], mean)) if outside >= 0 else (None, None)
    return {"mean": round(mean, 4), "low": ends[0], "high": ends[1], "seeds": list(seeds)}


def beats(one: Sequence[float], other: Sequence[float]) -> bool:
    """Whether the first mean is higher by `MARGIN`, and a two-sided permutation test rejects at `LEVEL`."""
    if np.mean(one) - np.mean(other) < MARGIN or min(len(one), len(other)) < 2:
        return False

    def difference(first: Any, second: Any, axis: int) -> Any:
        return first.mean(axis) - second.mean(axis)

    return bool(stats.permutation_test((one, other), difference, random_state=0).pvalue <= LEVEL)
