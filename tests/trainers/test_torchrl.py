import gymnasium as gym
import numpy as np
import pytest
import torch
from torchrl.envs import ActionMask, DTypeCastTransform, GymEnv, GymWrapper, TransformedEnv
from torchrl.envs.utils import check_env_specs

from support.suite import every_id, over
from support.trainer_examples import assert_learns

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def masked(env):
    env = TransformedEnv(
        env, DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"], in_keys_inv=[])
    )
    return env.append_transform(ActionMask())


@every_id
def test_an_id_opens_by_name(env_id):
    check_env_specs(GymEnv(env_id))
    rollout = masked(GymEnv(env_id, mask_in_observation=True, on_illegal="raise")).rollout(20)
    assert rollout["action_mask"].dtype == torch.bool and len(rollout) > 5


@over(["CardEnvs/ConcentrationSmall-v0", "CardEnvs/CardLottery-v0"])
def test_the_batch_plays_the_games_of_gymnasium_across_resets(env_id):
    batch = gym.make_vec(env_id, 3, autoreset_mode="Disabled", mask_in_observation=True, on_illegal="raise")
    env = masked(GymWrapper(batch, categorical_action_encoding=True))
    env.set_seed(5)
    rollout = env.rollout(150, break_when_any_done=False)
    assert rollout["next", "done"].any(dim=1).all()
    for table, steps in enumerate(rollout):
        single = gym.make(env_id)
        single.reset(seed=5 + table)  # `set_seed` deals once, and the rollout again.
        observation, _ = single.reset()
        for step in steps:
            assert np.array_equal(step["observation"], observation)
            observation, reward, done, _, _ = single.step(int(step["action"]))
            assert np.array_equal(step["next", "observation"], observation)
            assert (step["next", "reward"].item(), step["next", "done"].item()) == (
                pytest.approx(reward),
                done,
            )
            if done:
                observation, _ = single.reset()


def test_the_example_learns():
    assert_learns("ppo_torchrl.py")
