"""95% intervals: over deals by resampling them, and over training seeds from Student's t."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from card_envs.engine.definition.game import Game
from card_envs.engine.definition.records import Array

RESAMPLES = 1000


def resampled_means(values: Array) -> Array:
    """Means along the last axis: the true one first, then one for each resample.

    The resamples depend only on the number of deals, so figures from the same deals can be combined.
    """
    deals = values.shape[-1]
    random = np.random.default_rng(0)
    weights = (np.bincount(random.integers(deals, size=deals), minlength=deals) for _ in range(RESAMPLES))
    return np.stack([values.mean(-1), *(values @ weight / deals for weight in weights)], axis=-1)


def resampled_figures(
    returns: Array, metrics: Mapping[str, Array], game: Game
) -> tuple[Array, dict[str, Array]]:
    """`resampled_means` of returns and of metrics, which are pooled as the game says."""
    means, *rest = resampled_means(np.array([returns, *game.weighted(metrics).values()]))
    return means, game.unweighted(dict(zip(metrics, rest, strict=True)))


def figure(means: Array) -> dict[str, float]:
    """`{"mean", "low", "high"}` from a row of `resampled_means`, or from arithmetic on such rows."""
    low, high = np.quantile(means[1:], [0.025, 0.975])
    mean = float(means[0])
    return {"mean": mean, "low": min(float(low), mean), "high": max(float(high), mean)}


def t_figure(values: Sequence[float]) -> dict[str, Any]:
    """The mean of a few runs. Resampling three of them would cover the truth only about 3 times in 4."""
    from scipy.stats import t

    mean, count = float(np.mean(values)), len(values)
    if count < 2:
        return {"mean": mean, "low": None, "high": None}
    arm = float(t.ppf(0.975, count - 1) * np.std(values, ddof=1) / np.sqrt(count))
    return {"mean": mean, "low": mean - arm, "high": mean + arm}
