"""Which cells a climb asks for, given made-up outcomes."""

from card_experiments.jobs.job import Failure
from card_experiments.ranking.climbs import FINAL_SHARE, HEAT_SHARE, standing_of

DIVERGED, KILLED = Failure("not finite", diverged=True), Failure("its process died")


def cells(rate, share=1):
    return [(rate, share, seed) for seed in range(2 if share < 1 else 5)]


def tuned(merit):
    """`merit(rate, share, seed)` gives a number, a failure, or None for a cell that has not been run."""
    return standing_of(cells, lambda cell: {"merit": m} if isinstance(m := merit(*cell), int | float) else m)


def test_every_rate_has_a_heat_and_only_the_best_two_a_final():
    assert tuned(lambda *_: None).due == [
        c for rate in (3e-4, 1e-3, 3e-3, 1e-2) for c in cells(rate, HEAT_SHARE)
    ]
    heats = {3e-4: 0.1, 1e-3: 0.5, 3e-3: 0.6, 1e-2: 0.2}
    standing = tuned(lambda rate, share, _: heats[rate] if share == HEAT_SHARE else None)
    assert standing.due == cells(3e-3, FINAL_SHARE) + cells(1e-3, FINAL_SHARE)


def test_one_lucky_seed_does_not_choose_the_rate_and_a_slow_starter_can_win():
    merits = {1e-2: [1.0, 0.0], 3e-3: [0.8, 0.8], 1e-3: [0.7, 0.7], 3e-4: [0.1, 0.1]}
    standing = tuned(
        lambda rate, share, seed: merits[rate][seed % 2] + (rate == 1e-3) * (share == FINAL_SHARE)
    )
    assert (standing.rate, len(standing.results), standing.finals.keys()) == (1e-3, 5, {1e-3, 3e-3})


def test_the_grid_grows_past_an_edge_and_only_so_far():
    assert tuned(lambda rate, *_: -abs(rate - 0.03)).heats.keys() == {3e-4, 1e-3, 3e-3, 1e-2, 0.03, 0.09}
    assert tuned(lambda rate, *_: -rate).rate == 3e-5


def test_a_rate_that_diverged_is_out_but_a_killed_worker_decides_nothing():
    def with_failure(failure):
        return tuned(lambda rate, share, seed: failure if (rate, seed) == (1e-2, 0) else rate)

    diverged, killed = with_failure(DIVERGED), with_failure(KILLED)
    assert (diverged.rate, diverged.heats[1e-2]) == (3e-3, None)
    assert (killed.rate, killed.due) == (None, [(1e-2, HEAT_SHARE, 0)]) and "process died" in killed.fault


def test_a_model_has_no_result_unless_every_seed_has():
    standing = tuned(lambda rate, share, seed: DIVERGED if seed == 4 else -abs(rate - 1e-3))
    assert (standing.results, standing.due) == (None, []) and "a seed diverged" in standing.fault
    assert "at every learning rate" in tuned(lambda *_: DIVERGED).fault


def test_of_the_rates_that_solve_a_ladder_the_lowest_is_used():
    merits = {3e-4: 0.1, 1e-3: 0.94, 3e-3: 0.96, 1e-2: 1.0}
    standing = tuned(lambda rate, *_: merits[rate])
    assert (standing.rate, standing.heats) == (3e-3, merits)
