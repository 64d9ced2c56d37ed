"""Kinds of fault that card environments are prone to, ruled out for every id."""

import copy
import pickle
import random

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs.catalogue import CATALOGUE
from card_envs.registry import describe
from card_experiments import evaluate
from card_experiments.evaluation.scoring import compare
from support.suite import (
    BATCHED_IDS,
    assert_same,
    chosen_deal,
    every_batched_id,
    every_id,
    hooks,
    make,
    over,
    play,
    random_legal,
)


def episode(env, steps=40, **reset):
    first = env.reset(**reset)
    return [first, *play(env, first[1], np.random.default_rng(0), steps)]


class Repeater:
    def __init__(self, action):
        self.action = action

    def predict(self, observations, state, episode_start, deterministic):
        return np.full(len(observations), self.action), None


@every_batched_id
def test_repeating_a_move_farms_no_reward(env_id):
    count = int(describe(env_id).action_space().n)
    agents = {str(action): Repeater(action) for action in {0, count // 2, count - 2, count - 1}}
    options = {"encoding": "tokens"} | ({"max_flips": 60} if "Menagerie" in env_id else {})
    comparison = compare(agents, env_id, 300, seed=1000, options=options)
    expert = comparison.references[1]["return"]
    for result in comparison.results:
        assert result["return"]["mean"] < expert["mean"]


class Amnesiac:
    """The expert, made to forget everything before each step."""

    def __init__(self, env_id):
        self.expert = card_envs.scripted("expert", env_id)
        self.observation_space, self.set_random_seed = (
            self.expert.observation_space,
            self.expert.set_random_seed,
        )

    def predict(self, observations, state, episode_start, deterministic, action_masks):
        always = np.ones(len(observations), bool)
        return self.expert.predict(observations, None, always, action_masks=action_masks)[0], None


@over(
    [
        e.id
        for e in CATALOGUE
        if e.id in BATCHED_IDS
        and getattr(describe(e.id).options, "recall", None) is False
        and not e.options.keys() & {"role", "calls"}
    ]
)
def test_a_memory_task_is_not_solved_without_memory(env_id):
    # In Card Lottery it pays a little to play low cards, whatever the others hold.
    ceiling = 0.4 if "CardLottery" in env_id else 0.1
    episodes = 2400 if "Swaps" in env_id else 600  # On four cards, luck counts for more.
    assert evaluate(Amnesiac(env_id), env_id, episodes=episodes, seed=1000)["score"]["high"] < ceiling


@every_batched_id
def test_a_game_that_needs_no_masks_forbids_nothing(env_id):
    env = make(env_id)
    steps = [env.reset(seed=0)]
    steps += play(env, steps[0][1], np.random.default_rng(0), 200)
    masks = [step[-1]["action_mask"] for step in steps if len(step) == 2 or not step[2]]
    assert env.unwrapped.variant.options.needs_masks != np.all(masks)


@every_batched_id
def test_redealing_what_a_seat_cannot_see_changes_nothing_that_it_gets(env_id):
    table, rng, changed = card_envs.make_parallel(env_id), np.random.default_rng(0), 0
    batch, options = table.batch, table.variant.options
    observations, _ = table.reset(seed=0)
    for _ in range(150):
        agent = rng.integers(len(batch.seats))
        saved, before = (
            table.get_state(),
            (batch.view(agent), batch.masks[agent].copy(), batch.reports[agent].tolist()),
        )
        hooks(env_id).redeal(batch.states[0], options, batch.seats[agent], rng)
        changed += table.get_state() != saved
        assert_same((batch.view(agent), batch.masks[agent].copy(), batch.reports[agent].tolist()), before)
        table.set_state(saved)
        actions = {agent: random_legal(rng, observations[agent]["action_mask"]) for agent in table.agents}
        observations = table.step(actions)[0]
        if not table.agents:
            observations, _ = table.reset()
    assert changed > 30


@every_id
def test_info_holds_only_what_is_documented(env_id):
    env = make(env_id)
    keys = {key for *_, info in episode(env, 300, seed=0) for key in info}
    timing = {"elapsed_ms", "dropped_action", "dropped_actions", "latency_median_ms", "latency_p99_ms"}
    assert keys - timing <= {
        "action_mask",
        "illegal_action",
        "executed_action",
        *describe(env_id).game.metrics,
    }


@every_id
@pytest.mark.parametrize("encoding", ["features", "tokens"])
def test_arrays_that_were_handed_out_are_the_callers(env_id, encoding):
    kept = episode(make(env_id, encoding=encoding), seed=0)
    env, rng = make(env_id, encoding=encoding), np.random.default_rng(0)
    result = env.reset(seed=0)
    for expected in kept:
        assert_same(result, expected)
        done = len(result) == 5 and result[2]
        action = None if done else random_legal(rng, result[-1]["action_mask"])
        result[0][:], result[-1]["action_mask"][:], env.unwrapped.action_masks()[:] = 1, 0, False
        result = env.reset() if done else env.step(action)


@every_batched_id
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_never_writes_to_what_it_returned(env_id, mode):
    envs = gym.make_vec(env_id, 4, encoding="tokens", autoreset_mode=mode, max_episode_steps=5)
    rng, kept = np.random.default_rng(0), [envs.reset(seed=0)]
    copies = copy.deepcopy(kept)
    for _ in range(12):
        kept.append(envs.step(random_legal(rng, envs.action_masks())))
        copies.append(copy.deepcopy(kept[-1]))
    envs.reset(seed=1)
    assert_same(kept, copies)


@every_id
def test_the_mask_is_fresh_and_true(env_id):
    env, rng = make(env_id), np.random.default_rng(0)
    for _ in range(3):
        _, info = env.reset(seed=int(rng.integers(100)))
        for _ in range(60):
            mask, action = info["action_mask"], int(rng.integers(env.action_space.n))
            assert mask.dtype == np.int8 and mask.any()
            assert_same(env.unwrapped.action_masks(), mask.astype(bool))
            _, _, terminated, _, info = env.step(action)
            assert info["illegal_action"] == (not mask[action])
            assert mask[info["executed_action"]] and (
                info["illegal_action"] or info["executed_action"] == action
            )
            if terminated:
                break


@every_id
def test_both_encodings_decode_to_the_same_fields(env_id):
    features, tokens = make(env_id), make(env_id, encoding="tokens")
    for one, other in zip(episode(features, 150, seed=0), episode(tokens, 150, seed=0), strict=True):
        assert features.observation_space.contains(one[0])
        decoded = features.unwrapped.decode(one[0])
        assert_same(decoded, tokens.unwrapped.decode(other[0]))
        assert np.concatenate([part.ravel() for part in decoded.values()]).tolist() == other[0].tolist()


@every_id
def test_global_generators_are_neither_read_nor_used(env_id):
    runs = []
    for global_seed in (1, 2):
        random.seed(global_seed)
        np.random.seed(global_seed)
        runs.append(episode(make(env_id), seed=0))
        assert random.random() == random.Random(global_seed).random()
        assert np.random.random() == np.random.RandomState(global_seed).random()
    assert_same(*runs)


@every_id
def test_nothing_is_carried_over_from_the_last_episode(env_id):
    used, untouched = make(env_id), make(env_id)
    first = used.reset(seed=3, options=chosen_deal(env_id))
    for _ in range(8):
        first = used.step(random_legal(np.random.default_rng(1), first[-1]["action_mask"]))
    untouched.reset(seed=3)
    assert_same(episode(used), episode(untouched))
    assert_same(episode(used, seed=4), episode(make(env_id), seed=4))


@every_id
def test_options_outlive_a_seeded_reset(env_id):
    env = make(env_id, players=3, encoding="tokens")
    for seed in (0, None, 1):
        assert env.reset(seed=seed)[0].shape == (describe(env_id, players=3).fields("tokens").size,)
    assert env.observation_space.shape != make(env_id, encoding="tokens").observation_space.shape


@every_id
@pytest.mark.parametrize("way", ["deepcopy", "pickle", "set_state"])
def test_a_copy_continues_the_very_same_game(env_id, way):
    env = make(env_id)
    info = episode(env, 9, seed=0)[-1][-1]
    if way == "set_state":
        other = make(env_id)
        other.reset(seed=99)
        other.unwrapped.set_state(env.unwrapped.get_state())
    else:
        other = copy.deepcopy(env) if way == "deepcopy" else pickle.loads(pickle.dumps(env))
    assert_same(other.unwrapped.action_masks(), env.unwrapped.action_masks())
    assert_same(*(play(each, info, np.random.default_rng(1), 250) for each in (env, other)))


@every_batched_id
def test_a_table_and_its_players_memories_fit_in_two_kilobytes(env_id):
    envs = gym.make_vec(env_id, 1)
    envs.reset(seed=0)
    assert sum(map(len, envs.get_state().arrays)) < 2048
