"""`make_gymnax` under the real gymnax and its wrappers."""

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnax.environments import spaces
from gymnax.environments.environment import Environment
from gymnax.experimental import RolloutWrapper
from gymnax.wrappers.gym import GymnaxToGymWrapper, GymnaxToVectorGymWrapper
from gymnax.wrappers.purerl import FlattenObservationWrapper, LogWrapper, StickyActionWrapper

import card_envs
from card_envs import InputError
from support.suite import over, random_legal

SMALL, KEY = "CardEnvs/ConcentrationSmall-v0", jax.random.key(5)


def assert_equal(ours, theirs):
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


@pytest.fixture(scope="module")
def env():
    return card_envs.make_gymnax("ConcentrationSmall", max_turns=8)


@over([f"CardEnvs/{name}-v0" for name in ("ConcentrationDuel", "Menagerie", "Lottery", "CardLottery")])
@pytest.mark.parametrize("limit", [None, 4])
def test_it_plays_gymnasiums_game_and_then_deals_from_the_key(env_id, limit):
    options = {"mask_in_observation": limit is None} | ({"max_flips": 6} if "Menagerie" in env_id else {})
    env, single = card_envs.make_gymnax(env_id, **options), gym.make(env_id, limit, **options)
    params = env.default_params.replace(max_steps_in_episode=limit) if limit else None
    assert spaces.gymnax_space_to_gym_space(env.observation_space(params)) == single.observation_space
    assert spaces.gymnax_space_to_gym_space(env.action_space(params)) == single.action_space
    (observation, state), (expected, their_info) = env.reset(KEY, params), single.reset(seed=5)
    rng, has_ended = np.random.default_rng(0), False
    while not has_ended:
        assert_equal([observation, env.observe(KEY, state, None, params)], [expected] * 2)
        assert_equal(state.action_mask, their_info["action_mask"])
        action = random_legal(rng, their_info["action_mask"])
        observation, state, *results, info = env.step(KEY, state, action, params)
        expected, reward, *ends, their_info = single.step(action)
        has_ended = any(ends)
        assert_equal([*results, info["final_observation"]], [np.float32(reward), *ends, expected])
        assert_equal([info["terminated"], info["truncated"], info["discount"]], [*ends, not ends[0]])
        assert_equal(info["action_mask"], state.action_mask)
        for name in env.variant.game.metrics:
            assert info[name] == np.float32(their_info.get(name, 0))
    assert ends == [limit is None, limit is not None]
    assert_equal((observation, state), env.reset(jax.random.split(KEY)[1], params))
    assert env.observation_space(params).contains(observation) and env.state_space(params).contains(state)


def test_its_wrappers_stack_under_jit_vmap_and_scan_with_a_limit_for_each_table(env):
    wrapped = LogWrapper(FlattenObservationWrapper(StickyActionWrapper(env, 0.25)))

    def play(key, limit):
        params = wrapped.default_params.replace(max_steps_in_episode=limit)

        def step(state, key):
            _, state, reward, _, _, info = wrapped.step(
                key, state, wrapped.action_space(params).sample(key), params
            )
            return state, (reward, info)

        return jax.lax.scan(step, wrapped.reset(key, params)[1], jax.random.split(key, 16))[1]

    rewards, info = jax.jit(jax.vmap(play))(jax.random.split(KEY, 3), jnp.array([4, 8, 100]))
    assert info["returned_episode_lengths"][:, -1].tolist() == [4, 8, 16]
    assert info["terminated"].sum(1).tolist() == [0, 0, 1] and info["truncated"].sum(1).tolist() == [4, 2, 0]
    assert info["returned_episode_returns"][2, -1] == pytest.approx(float(rewards[2].sum()))


def test_the_wrappers_that_copy_it_leave_it_as_it_was(env):
    assert isinstance(env, Environment) and env.name == SMALL
    one, many = GymnaxToGymWrapper(env), GymnaxToVectorGymWrapper(env, 3)
    assert one.reset(seed=0)[0] in one.observation_space and many.reset(seed=0)[0] in many.observation_space
    assert one.step(3)[4]["executed_action"] == 3
    assert many.step(np.arange(3))[4]["executed_action"].tolist() == [0, 1, 2]
    assert env.reset(KEY)[0].shape == (env.fields.size,)


def test_a_rollout_lasts_for_max_episode_steps():
    rollouts = RolloutWrapper(env=card_envs.make_gymnax(SMALL, max_episode_steps=6))
    done = rollouts.batch_rollout(jax.random.split(KEY, 2), None)[4]
    assert done.tolist() == [[False] * 5 + [True]] * 2


def test_wrong_inputs_are_refused(env):
    with pytest.raises(InputError, match="the state from reset"):
        env.step(KEY, None, 0)
    with pytest.raises(InputError, match="another game, other options"):
        env.step(KEY, card_envs.make_gymnax(SMALL).reset(KEY)[1], 0)
    with pytest.raises(InputError, match="option max_episode_steps got 2147483648"):
        card_envs.make_gymnax(SMALL, max_episode_steps=2**31)
