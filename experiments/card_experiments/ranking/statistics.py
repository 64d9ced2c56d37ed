"""Statistics for a few runs on several tasks, as Agarwal et al. (2021) recommend."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import trim_mean

from card_envs.engine.definition.records import Array
from card_experiments.evaluation.intervals import figure

RESAMPLES = 2000


def interquartile_mean(values: Array) -> Array:
    """Along the last axis: the mean without the lowest and the highest quarter, each rounded down."""
    return trim_mean(values, 0.25, axis=-1)


def _resampled(strata: Sequence[Sequence[float]], seed: int) -> list[Array]:
    """For each stratum, a row of its runs and then a row for each resample of them."""
    random = np.random.default_rng(seed)
    return [np.vstack([runs, random.choice(runs, (RESAMPLES, len(runs)))]) for runs in strata]


def stratified(
    strata: Sequence[Sequence[float]], statistic: Callable[[Array], Array] = interquartile_mean
) -> dict[str, float]:
    """The statistic of all runs together, with a 95% interval from resampling within each stratum."""
    return figure(statistic(np.concatenate(_resampled(strata, 0), axis=1)))


def probability_of_beating(
    one: Sequence[Sequence[float]], other: Sequence[Sequence[float]]
) -> dict[str, float]:
    """The chance that a run of `one` scores more than a run of `other` in a random stratum. A tie is half."""
    chances = [
        (1 + np.sign(ours[:, :, np.newaxis] - theirs[:, np.newaxis]).mean(axis=(1, 2))) / 2
        for ours, theirs in zip(_resampled(one, 0), _resampled(other, 1), strict=True)
    ]
    return figure(np.mean(chances, axis=0))


def tiers(figures: Sequence[dict[str, float]]) -> list[int]:
    """For figures from the best down: a tier ends where no interval above it overlaps any below."""
    numbers = [1] * len(figures)
    for place in range(1, len(figures)):
        is_apart = min(each["low"] for each in figures[:place]) > max(
            each["high"] for each in figures[place:]
        )
        numbers[place] = numbers[place - 1] + is_apart
    return numbers
