import gymnasium as gym
import numpy as np
import pytest
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.utils.net.common import Net

import card_envs
from card_envs import InputError
from support.suite import every_batched_id, random_legal
from support.trainer_examples import assert_learns


@every_batched_id
def test_any_tables_step_and_reset_as_single_environments_do(env_id):
    envs, rng = card_envs.make_tianshou(env_id, 4, max_episode_steps=9), np.random.default_rng(0)
    singles = [gym.make(env_id, max_episode_steps=9) for _ in range(len(envs))]
    envs.seed(7)
    masks = np.zeros((4, envs.action_space[0].n), bool)

    def check(ids, observations, expected):
        masks[ids] = observations.mask
        for ours, (observation, *_, info) in zip(observations, expected, strict=True):
            assert np.array_equal(ours.obs, observation) and np.array_equal(ours.mask, info["action_mask"])
            assert envs.observation_space[0].contains(dict(ours.items()))

    for ids in ([2], [0, 1, 3]):
        check(ids, envs.reset(ids)[0], [singles[i].reset(seed=7 + i) for i in ids])
    for _ in range(40):
        ids = rng.permutation(4)[: rng.integers(1, 5)]
        actions = random_legal(rng, masks[ids])
        observations, *results, infos = envs.step(actions, ids)
        expected = [singles[i].step(action) for i, action in zip(ids, actions, strict=True)]
        check(ids, observations, expected)
        assert list(zip(*results, strict=True)) == [each[1:4] for each in expected]
        for table, ours, (*_, theirs) in zip(ids, infos, expected, strict=True):
            assert ours["env_id"] == table and all(np.array_equal(ours[key], theirs[key]) for key in theirs)
        if len(ended := ids[results[1] | results[2]]):
            check(ended, envs.reset(ended)[0], [singles[i].reset() for i in ended])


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


def test_the_example_learns():
    assert_learns("dqn_tianshou.py")
