import pytest

from support.ray_cluster import can_be_alone, run_alone
from support.trainer_examples import assert_learns


def test_the_example_learns():
    if not can_be_alone():
        pytest.skip("no network namespace can be made here, and outside one Ray contacts metadata addresses")
    assert_learns("ppo_rllib.py", run_alone)
