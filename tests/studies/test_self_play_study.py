import pytest

from card_experiments.studies.self_play import against_the_exact_player


def test_the_exact_player_has_no_regret_and_greedy_trails_by_its_own():
    exact, greedy = (against_the_exact_player(name, {"ranks": 3}, 1500, 0) for name in ("expert", "greedy"))
    assert exact["regret"]["high"] == 0
    assert greedy["regret"]["low"] > 0.5
    assert -greedy["lead"]["mean"] == pytest.approx(greedy["regret"]["mean"], abs=0.25)
