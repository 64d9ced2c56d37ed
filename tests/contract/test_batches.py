"""A compiled batch is the same as single environments side by side."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

import card_envs
from card_envs.adapters.vector import CardVectorEnv
from card_envs.engine.runtime.threads import share_out
from card_envs.registry import describe
from support.suite import assert_same, chosen_deal, every_batched_id, random_legal

TABLES = 3


def short(env_id):
    """Options under which episodes end within a test."""
    return {"max_flips": 6} if hasattr(describe(env_id).options, "max_flips") else {}


def mostly_legal(rng, masks):
    return np.where(
        rng.random(len(masks)) < 0.2, rng.integers(masks.shape[1], size=len(masks)), random_legal(rng, masks)
    )


@every_batched_id
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("encoding", "limit"), [("features", None), ("tokens", 7)])
def test_batch_equals_sync_vector_env(env_id, mode, encoding, limit):
    options = {"encoding": encoding, "max_episode_steps": limit, **short(env_id)}
    ours = gym.make_vec(env_id, TABLES, autoreset_mode=mode, **options)
    theirs = gym.make_vec(env_id, TABLES, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(ours, CardVectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    result, rng, endings = ours.reset(seed=5), np.random.default_rng(0), 0
    assert_same(result, theirs.reset(seed=5))
    assert ours.np_random_seed == theirs.np_random_seed
    while endings < 2 * TABLES:
        actions = mostly_legal(rng, ours.action_masks())
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        assert_same(ours.action_masks(), np.array(theirs.call("action_masks")))
        ended = result[2] | result[3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            choice = {"reset_mask": ended}
            assert_same(ours.reset(options=choice), theirs.reset(options=dict(choice)))
            assert "reset_mask" in choice


@every_batched_id
@pytest.mark.parametrize("limit", [None, 7])
def test_sb3_batch_equals_dummy_vec_env(env_id, limit):
    options = {"max_episode_steps": limit, "metrics_every_step": limit is not None, **short(env_id)}
    ours = card_envs.make_sb3(env_id, TABLES, **options)
    theirs = DummyVecEnv([lambda: Monitor(gym.make(env_id, **options))] * TABLES)
    for envs in (ours, theirs):
        envs.seed(5)
        envs.set_options([{}, chosen_deal(env_id), {}])
    assert_same(ours.reset(), theirs.reset())
    rng, endings = np.random.default_rng(0), 0
    while endings < 2 * TABLES:
        masks = ours.env_method("action_masks")
        assert_same(masks, np.array(theirs.env_method("action_masks")))
        actions = mostly_legal(rng, masks)
        result, expected = ours.step(actions), theirs.step(actions)
        for info, expected_info in zip(result[3], expected[3], strict=True):
            if "episode" in expected_info:
                episode, expected_episode = info.pop("episode"), expected_info.pop("episode")
                assert episode["l"] == expected_episode["l"]
                assert episode["r"] == pytest.approx(expected_episode["r"], abs=1e-5)
                endings += 1
        assert_same(result, expected)
        assert_same(ours.reset_infos, theirs.reset_infos)
    assert ours.get_attr("np_random_seed", [2, 0]) == theirs.get_attr("np_random_seed", [2, 0])
    assert_same(ours.reset(), theirs.reset())


@every_batched_id
def test_threads_change_no_result(env_id):
    one, two = (gym.make_vec(env_id, 3100, threads=threads) for threads in (1, 3))
    assert_same(one.reset(seed=0), two.reset(seed=0))
    rng = np.random.default_rng(0)
    for _ in range(14):
        actions = mostly_legal(rng, one.action_masks())
        assert_same(one.step(actions), two.step(actions))


def test_a_failure_on_another_thread_reaches_the_caller():
    def work(queue, thread):
        if thread == 2:
            raise ValueError("from the third thread")

    with pytest.raises(ValueError, match="third thread"):
        share_out(work, 3000, 3)


@every_batched_id
@pytest.mark.parametrize("fault", ["illegal", "too high", "negative"])
def test_a_refused_step_changes_no_table(env_id, fault):
    envs, rng = gym.make_vec(env_id, 16, on_illegal="raise"), np.random.default_rng(0)
    envs.reset(seed=0)
    masks = envs.action_masks()
    if fault == "illegal" and masks.all():
        pytest.skip("every action is legal in this game")
    before, actions = envs.get_state(), random_legal(rng, masks)
    actions[-1] = {"illegal": masks[-1].argmin(), "too high": masks.shape[1], "negative": -1}[fault]
    with pytest.raises(card_envs.InputError, match=r"at table 15 is (illegal|outside)"):
        envs.step(actions)
    assert envs.get_state() == before


@every_batched_id
def test_the_action_on_a_reset_step_is_ignored(env_id):
    envs, rng = gym.make_vec(env_id, 1, on_illegal="raise", **short(env_id)), np.random.default_rng(0)
    envs.reset(seed=0)
    while not envs.step(random_legal(rng, envs.action_masks()))[2][0]:
        pass
    assert np.flatnonzero(envs.action_masks()).tolist() == [envs.single_action_space.n - 1]
    _, reward, terminated, _, info = envs.step([0])
    assert (reward[0], terminated[0], info["illegal_action"][0]) == (0, False, False)
