"""Every id passes its trainers' own checks."""

import warnings

import gymnasium as gym
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as pettingzoo_tests
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import card_envs
from support.suite import every_batched_id, every_id, make, over


@every_id
@pytest.mark.parametrize("encoding", ["features", "tokens"])
def test_gymnasium_and_stable_baselines3_check_it_without_a_warning(env_id, encoding):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(make(env_id, encoding=encoding).unwrapped, skip_render_check=encoding == "tokens")
        check_sb3_env(gym.make(env_id, encoding=encoding))


@every_batched_id
@pytest.mark.filterwarnings("ignore::UserWarning")  # Advice against dict observations, which masks require.
def test_pettingzoo_checks_its_table(env_id):
    pettingzoo_tests.api_test(pettingzoo.make("aec", env_id), num_cycles=120)
    pettingzoo_tests.parallel_api_test(pettingzoo.make("parallel", env_id), num_cycles=300)
    pettingzoo_tests.seed_test(lambda: card_envs.make_aec(env_id), num_cycles=40)
    pettingzoo_tests.parallel_seed_test(lambda: card_envs.make_parallel(env_id), num_cycles=40)


@over([f"CardEnvs/{name}-v0" for name in ("ConcentrationDuel", "Menagerie", "Lottery", "CardLottery")])
def test_pettingzoo_renders_each_game(env_id):
    pettingzoo_tests.render_test(lambda **options: card_envs.make_aec(env_id, **options))
