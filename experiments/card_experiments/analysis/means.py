"""Means over decisions. Those of one episode are not independent, so intervals resample whole episodes."""

import numpy as np

from card_envs.engine.definition.analysis import Curve, Mean
from card_envs.engine.definition.records import Array
from card_experiments.evaluation.intervals import resampled_means


def _ratios(totals: Array, counts: Array) -> dict[str, Array]:
    """From `[point, episode]`, for points that have a case. A resample without one is left out."""
    totals, counts = resampled_means(np.stack([totals, counts]))
    means = np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)
    low, high = np.nanquantile(means, [0.025, 0.975], axis=1)
    return {"mean": means[:, 0], "low": np.minimum(low, means[:, 0]), "high": np.maximum(high, means[:, 0])}


def figure_of(mean: Mean, episode: Array, episodes: int) -> dict[str, float] | None:
    """`{"mean", "low", "high"}`, or None if no decision is of that kind."""
    where = np.broadcast_to(mean.where, episode.shape)
    if not (mean.summed or where.any()):
        return None
    totals = np.bincount(episode[where], mean.values[where], episodes)
    counts = np.ones(episodes) if mean.summed else np.bincount(episode[where], minlength=episodes)
    return {name: float(each[0]) for name, each in _ratios(totals[np.newaxis], counts[np.newaxis]).items()}


def points_of(curve: Curve, episode: Array, episodes: int) -> dict[str, Array]:
    """`x`, and for each its `mean`, `low`, `high` and number of `cases`."""
    where = np.broadcast_to(curve.where, episode.shape)
    x, point, cases = np.unique(curve.x[where], return_inverse=True, return_counts=True)
    if not len(x):
        return {"x": x, "mean": np.zeros(0), "low": np.zeros(0), "high": np.zeros(0), "cases": cases}

    def by_episode(values: Array | None) -> Array:
        return np.bincount(point * episodes + episode[where], values, len(x) * episodes).reshape(-1, episodes)

    counts = by_episode(None)
    if curve.y is None:
        ratios = _ratios(counts, np.broadcast_to(counts.sum(axis=0), counts.shape))
    else:
        ratios = _ratios(by_episode(curve.y[where]), counts)
    return {"x": x, **ratios, "cases": cases}
