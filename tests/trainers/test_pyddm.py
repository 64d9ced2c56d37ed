import runpy
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "fit_pyddm.py"


def test_the_fit_finds_the_drift_of_the_glimpses_and_a_higher_bound_for_a_surer_player():
    hasty, sure = map(runpy.run_path(str(EXAMPLE))["fitted"], ("expert-70", "expert-90"))
    # A hundred glimpses a second, each of which is +1 or -1, have a mean of 30 and a noise of 9.5.
    assert sure["drift"] == pytest.approx(30 / 9.5, rel=0.2) and sure["bound"] > 1.3 * hasty["bound"]
