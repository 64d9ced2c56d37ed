import copy
from functools import partial
from operator import methodcaller

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, VectorEnvNormObs
from tianshou.utils.net.common import Net

import card_envs
from card_envs import InputError
from support.suite import assert_same, every_batched_id, random_legal
from support.trainer_examples import assert_learns

SMALL = "CardEnvs/ConcentrationSmall-v0"


class WithTianshousKeys(gym.ObservationWrapper):
    def observation(self, observation):
        return {"obs": observation["observation"], "mask": observation["action_mask"].astype(bool)}


def ours_and_theirs(env_id, masked=True, **options):
    def single():
        env = gym.make(env_id, metrics_every_step=True, mask_in_observation=masked, **options)
        return WithTianshousKeys(env) if masked else env

    return card_envs.make_tianshou(env_id, 4, mask_in_observation=masked, **options), DummyVectorEnv(
        [single] * 4
    )


def assert_alike(ours, theirs):
    """As a collector takes them in."""
    for mine, expected in zip(ours, theirs, strict=True):
        assert Batch(result=mine) == Batch(result=expected)
        assert isinstance(mine, Batch) or mine.dtype == expected.dtype


@every_batched_id
def test_any_tables_step_and_reset_as_in_tianshous_own_environments(env_id):
    (ours, theirs), rng = ours_and_theirs(env_id, max_episode_steps=9), np.random.default_rng(0)
    assert ours.seed(7) == theirs.seed(7)
    assert_same(*([space.sample() for space in envs.action_space * 3] for envs in (ours, theirs)))
    masks = np.zeros((4, ours.action_space[0].n), bool)

    def both(ids, call):
        result = call(ours)
        assert_alike(result, call(theirs))
        assert all(ours.observation_space[0].contains(dict(each.items())) for each in result[0])
        masks[ids] = result[0].mask
        return result

    both([2], lambda envs: envs.reset(2))
    both([3, 0, 1], lambda envs: envs.reset([3, 0, 1], seed=1, options={"first_seat": 0}))
    for _ in range(40):
        ids = rng.permutation(4)[: rng.integers(1, 5)]
        _, _, terminated, truncated, _ = both(ids, methodcaller("step", random_legal(rng, masks[ids]), ids))
        if len(ended := ids[terminated | truncated]):
            both(ended, methodcaller("reset", ended))
    for asked in (("np_random_seed", [2, 0]), ("np_random_seed", 1), ("action_space", [1]), ("render_mode",)):
        assert ours.get_env_attr(*asked) == theirs.get_env_attr(*asked)


def test_normalising_gives_what_it_gives_around_tianshous_own():
    ours, theirs = map(VectorEnvNormObs, ours_and_theirs(SMALL, masked=False))
    ours.seed(0), theirs.seed(0)
    for call in (methodcaller("reset"), *(methodcaller("step", np.arange(4) + slot) for slot in range(5))):
        assert_alike(call(ours), call(theirs))


def test_a_mask_is_never_normalised():
    for envs in ours_and_theirs(SMALL):
        with pytest.raises(TypeError):
            VectorEnvNormObs(envs).reset()


def test_calls_out_of_order_fail_as_in_tianshous_own():
    for envs in ours_and_theirs(SMALL):
        envs.reset([1])
        with pytest.raises(ResetNeeded):
            envs.step([0], [0])
        envs.close()
        for call in (envs.reset, envs.seed, envs.render, envs.close, partial(envs.step, [0], [1])):
            with pytest.raises(AssertionError, match="after close"):
                call()
        with pytest.raises(AssertionError, match="after close"):
            envs.get_env_attr("action_space")


def test_a_copy_goes_on_with_the_same_games():
    envs = card_envs.make_tianshou(SMALL, 4)
    envs.reset()
    other = copy.deepcopy(envs)
    assert_alike(other.step(np.arange(4)), envs.step(np.arange(4)))


@pytest.mark.parametrize("has_masks", [True, False])
def test_a_collector_of_whole_episodes_plays_legally_under_masks(has_masks):
    envs = card_envs.make_tianshou("ConcentrationDuel", 4, ranks=3, mask_in_observation=has_masks)
    space = envs.observation_space[0]
    network = Net(state_shape=(space["obs"] if has_masks else space).shape, action_shape=13)
    policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0], eps_inference=0.5)
    collector = Collector(policy, envs, VectorReplayBuffer(4000, 4), exploration_noise=True)
    assert collector.collect(n_episode=10, reset_before_collect=True).n_collected_episodes == 10
    assert collector.buffer.info.illegal_action.any() != has_masks


def test_wrong_actions_are_refused():
    envs = card_envs.make_tianshou("Lottery", 2)
    envs.reset()
    with pytest.raises(InputError, match="actions are 1 integers"):
        envs.step(np.zeros(2, int), [1])
    with pytest.raises(InputError, match="outside the action space"):
        envs.step([99], [1])
    with pytest.raises(InputError, match="one action for a table"):
        envs.step([0, 0], [1, 1])


def test_the_example_learns():
    assert_learns("dqn_tianshou.py")
