import pytest

from card_experiments.ranking.statistics import beats, figure
from card_experiments.studies import verdicts


def test_five_seeds_span_the_interval_and_a_failure_is_not_trimmed():
    assert figure([1, 1, 0, 1, 1]) == {"mean": 0.8, "low": 0, "high": 1, "seeds": [1, 1, 0, 1, 1]}


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_too_few_seeds_give_no_interval(count):
    assert (figure(range(count))["low"], figure(range(count))["high"]) == (None, None)


def test_more_seeds_give_the_order_statistics_of_the_sign_tests_table():
    # The second to the eighth of 9 cover 96.1%, and the sixth to the fifteenth of 20 cover 95.9%.
    assert [(figure(range(n))["low"], figure(range(n))["high"]) for n in (9, 20)] == [(1, 7), (5, 14)]


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ([0.9] * 5, [0.8] * 5, True),  # p = 2 / 252.
        ([0.8] * 5, [0.9] * 5, False),
        ([0.9] * 5, [0.8] * 4 + [0.9], True),  # p = 12 / 252.
        ([0.9] * 5, [0.1] * 3 + [0.9] * 2, False),  # p = 42 / 252.
        ([0.9] * 3, [0.1] * 3, False),  # p = 2 / 20.
        ([0.9003] * 5, [0.9] * 5, False),
        ([1], [0], False),
    ],
)
def test_a_model_beats_another_only_by_the_stated_test(one, other, verdict):
    assert beats(one, other) == verdict


def test_the_simulation_finds_the_exact_rates_of_seeds_that_often_fail():
    found = verdicts.simulated("half of the seeds fail", 5, 600)
    assert found["median"] == pytest.approx(30 / 32, abs=0.03)
    assert found["different"] == pytest.approx(12 / 252, abs=0.025)
