"""`make_jax` plays the games that `make_vec` plays, as pure functions."""

import pickle

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import card_envs
from card_envs import InputError
from card_envs.registry import describe
from support.suite import every_batched_id, random_legal

SMALL, SEED, TABLES = "CardEnvs/ConcentrationSmall-v0", 5, 4


def keys(count=TABLES, first=SEED):
    return jax.vmap(jax.random.key)(first + np.arange(count))


def assert_equal(ours, theirs):
    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


def assert_plays_as_the_batch(env, env_id, steps, **options):
    """Returns how many games ended."""
    batch, rng = gym.make_vec(env_id, TABLES, autoreset_mode="SameStep", **options), np.random.default_rng(0)
    first, _ = batch.reset(seed=SEED)
    actions, expected = [], []
    for _ in range(steps):
        any_action = rng.integers(env.num_actions, size=TABLES)
        actions.append(
            np.where(rng.random(TABLES) < 0.1, any_action, random_legal(rng, batch.action_masks()))
        )
        expected.append(batch.step(actions[-1]))

    def one_step(states, action):
        observation, states, *results = jax.vmap(env.step, (None, 0, 0))(jax.random.key(0), states, action)
        return states, (observation, *results, states.action_mask)

    @jax.jit
    def play(keys, actions):
        observations, states = jax.vmap(env.reset)(keys)
        return observations, jax.lax.scan(one_step, states, actions)[1]

    our_first, played = jax.device_get(play(keys(), np.array(actions)))
    assert_equal(our_first, first)
    for step, (observation, reward, terminated, truncated, info) in enumerate(expected):
        *ours, our_info, mask = jax.tree.map(lambda each, step=step: each[step], played)
        done = terminated | truncated
        assert_equal(ours, [observation, reward.astype(np.float32), done])
        assert_equal([mask, our_info["action_mask"]], [info["action_mask"]] * 2)
        assert_equal([our_info["terminated"], our_info["truncated"]], [terminated, truncated])
        for key in {"illegal_action", "executed_action", "elapsed_ms"} & info.keys():
            assert_equal(our_info[key], np.where(done, info.get("final_info", info)[key], info[key]))
        for key in describe(env_id).game.metrics:
            assert_equal(our_info[key], np.float32(info["final_info"][key] if done.any() else 0))
        for table in np.flatnonzero(done) if "max_episode_steps" in options else ():
            assert_equal(
                jax.tree.map(lambda each, t=table: each[t], our_info["final_obs"]), info["final_obs"][table]
            )
    return played[2].sum()


@every_batched_id
def test_under_jit_vmap_and_scan_it_plays_the_batchs_games_step_by_step(env_id):
    short = {"Concentration": {"max_turns": 30}, "Menagerie": {"max_flips": 30}}.get(
        describe(env_id).game.name, {}
    )
    env = card_envs.make_jax(env_id, **short)
    assert assert_plays_as_the_batch(env, env_id, 130, **short) >= TABLES
    assert env.observation_space() == gym.make(env_id, **short).observation_space


@pytest.mark.parametrize("encoding", ["tokens", "features"])
def test_it_takes_the_options_of_the_other_ways_in(encoding):
    options = {"encoding": encoding, "mask_in_observation": True, "max_episode_steps": 7}
    options |= {"players": 2, "opponents": "expert"}
    assert assert_plays_as_the_batch(card_envs.make_jax(SMALL, **options), SMALL, 20, **options) == 2 * TABLES


def test_the_route_that_an_accelerator_takes_plays_the_same_games():
    env = card_envs.make_jax(SMALL, max_episode_steps=7)
    env._in_place = env._through_python
    assert assert_plays_as_the_batch(env, SMALL, 20, max_episode_steps=7) == 2 * TABLES


@pytest.fixture(scope="module")
def env():
    return card_envs.make_jax(SMALL, encoding="tokens", metrics_every_step=True)


def test_a_state_can_be_kept_copied_and_stacked(env):
    _, start = env.reset(jax.random.PRNGKey(SEED))
    before = jax.tree.map(np.array, start)
    first = env.step(jax.random.key(0), start, 3)
    later = env.step(None, first[1], 4)
    assert later[4]["turns"] == 1
    assert_equal(start, before)
    assert_equal(env.step(jax.random.key(1), pickle.loads(pickle.dumps(start)), 3), first)
    assert_equal(pickle.loads(pickle.dumps(env)).step(None, start, 3), first)

    stacked = jax.tree.map(lambda *each: jnp.stack(each), start, first[1])
    every_action = jax.vmap(env.step, (None, None, 0))
    fanned_out = jax.jit(jax.vmap(every_action, (None, 0, None)))(None, stacked, jnp.arange(17))
    assert_equal(jax.tree.map(lambda each: each[0, 3], fanned_out), first)
    assert_equal(jax.tree.map(lambda each: each[1, 4], fanned_out), later)
    assert jax.vmap(env.reset)(keys(0))[0].shape == (0, env.fields.size)


def test_it_runs_inside_a_function_that_is_differentiated(env):
    def loss(logits):
        observation, *_ = env.step(None, env.reset(jax.random.key(0))[1], logits.argmax())
        return (logits * observation[:16]).sum()

    assert jax.grad(loss)(jnp.eye(16)[3]).tolist() == [0, 0, 0, 2] + [0] * 12


def test_an_action_outside_the_space_is_replaced_like_an_illegal_one(env):
    _, state = env.reset(jax.random.key(SEED))
    wait, *outside = (env.step(None, state, action) for action in (16, 17, -1, 2**31 - 1))
    assert wait[4]["illegal_action"]
    for each in outside:
        assert_equal(each, wait)


def test_a_state_of_zeros_is_dealt_and_no_key_gives_an_evaluation_deal(env):
    observation, state = env.reset(jax.random.key(0))
    assert_equal(env.step(None, jax.tree.map(jnp.zeros_like, state), 5)[:2], (observation, state))
    high, low = (env.reset(np.array([word, 9], np.uint32))[1] for word in (2**31 + 1, 1))
    assert_equal(high, low)
    single = gym.make(SMALL)
    single.reset(seed=2**32 + 9)
    assert np.asarray(low.table).tobytes() == single.unwrapped.batch.states.tobytes()


def test_wrong_inputs_are_refused(env):
    _, state = env.reset(jax.random.key(0))
    _, states = jax.vmap(env.reset)(keys())
    for wrong, message in [
        (lambda: card_envs.make_jax(SMALL, ranks=5).step(None, state, 0), "another game, other options"),
        (lambda: env.step(None, states, np.zeros(TABLES, int)), r"use jax\.vmap\(env\.step\)"),
        (lambda: env.reset(keys()), r"Use jax\.vmap\(env\.reset\)"),
        (lambda: env.step(state, 0, 0), "the state from reset or step"),
        (lambda: env.step(None, state, 0.5), "an action is one integer"),
        (lambda: card_envs.make_jax("MenagerieRealTime"), "wall clock has no batch.*with latency_ms"),
        (lambda: card_envs.make_jax(SMALL, on_illegal="raise"), "cannot raise"),
        (
            lambda: card_envs.make_jax(SMALL, players=2, opponents=card_envs.scripted("greedy", SMALL)),
            "by name",
        ),
        (lambda: card_envs.make_jax(SMALL, num_envs=4), "unknown option 'num_envs'"),
    ]:
        with pytest.raises(InputError, match=message):
            wrong()


def test_a_metric_that_a_game_leaves_unwritten_is_zero_in_memory_that_was_not_cleared():
    envs = gym.make_vec("CardEnvs/MenagerieRace-v0", num_envs=1)
    envs.reset(seed=0)
    batch = envs.unwrapped.batch
    metrics = np.full((len(batch.variant.game.metrics), 1), np.inf)
    batch.kernels.measure(batch.states, batch.setup, batch.seats[0], np.ones(1, bool), metrics)
    found = dict(zip(batch.variant.game.metrics, metrics[:, 0], strict=True))
    assert found["cards"] == found["won"] == 0
