import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from card_experiments.ranking.protocol import LADDERS, span
from card_experiments.ranking.statistics import probability_of_beating, stratified, tiers


def test_the_interquartile_mean_ignores_a_quarter_at_each_end():
    assert stratified([[-100, 1, 2, 3], [0, 4, 5, 100]])["mean"] == 2.5


def test_resampling_stays_within_each_stratum():
    assert stratified([[0, 0, 0, 0], [1, 1, 1, 1]]) == {"mean": 0.5, "low": 0.5, "high": 0.5}
    mixed = stratified([[0, 0, 1, 1], [0, 0, 1, 1]])
    assert (mixed["low"], mixed["high"]) == (0, 1)


def test_an_interval_from_three_ladders_of_five_seeds_usually_covers_the_truth():
    samples = np.random.default_rng(0).normal([[-1], [0], [1]], size=(150, 3, 5))
    figures = [stratified(sample.tolist()) for sample in samples]
    assert 0.82 < np.mean([each["low"] <= 0 <= each["high"] for each in figures]) < 0.99


def test_the_probability_of_beating_is_the_mean_mann_whitney_statistic():
    one, other = np.random.default_rng(0).integers(4, size=(2, 3, 5)).tolist()
    expected = np.mean([mannwhitneyu(a, b).statistic / 25 for a, b in zip(one, other, strict=True)])
    figure = probability_of_beating(one, other)
    assert figure["mean"] == pytest.approx(expected) and figure["low"] < expected < figure["high"]


def test_a_tier_ends_only_where_nothing_above_overlaps_anything_below():
    intervals = [(8, 9), (6, 7), (3, 5), (4, 4), (0, 3.5), (-2, -1)]
    assert tiers([{"low": low, "high": high} for low, high in intervals]) == [1, 2, 3, 3, 3, 4]


@pytest.mark.parametrize(
    ("scores", "cards"), [([0.79, 1, 1], 0), ([0.8, 0.9, 0.5, 1], 16), ([1.0] * 13, 104)]
)
def test_a_span_ends_below_the_first_rung_that_fails(scores, cards):
    assert span(LADDERS["capacity"], scores) == cards
