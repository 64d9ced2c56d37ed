"""Whoever drives a seat, and through whichever API, it is the same game."""

import copy

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs.registry import describe
from support.suite import BATCHED_IDS, Player, assert_same, every_batched_id, over, random_legal

SEED = 11
with_company = over([env_id for env_id in BATCHED_IDS if len(describe(env_id).options.seat_names()) > 1])


def scripted_as_dealt(name, env_id, seat, seeds):
    policy = card_envs.scripted(name, env_id, seat)
    policy.play_as_dealt(seeds)
    return policy


def other_seats(env_id):
    variant = describe(env_id)
    return dict(zip(variant.others(), (name for _, name in variant.options.lineup()), strict=True))


@every_batched_id
def test_a_table_with_scripted_players_gives_the_gymnasium_episode(env_id):
    """Here scripted players run away from the table, so this also shows that they need only observations."""
    env, table = gym.make(env_id), card_envs.make_parallel(env_id)
    agents = table.possible_agents
    learner = agents[describe(env_id).options.learner_seat]
    players = {
        agents[s]: Player(scripted_as_dealt(name, env_id, s, [SEED]))
        for s, name in other_seats(env_id).items()
    }
    players[learner] = Player(card_envs.scripted("expert", env_id))
    (expected, expected_info), expected_reward, ended = env.reset(seed=SEED), 0.0, False
    (observations, infos), reward = table.reset(seed=SEED), 0.0
    while True:
        if infos[learner]["attends"]:
            assert_same(
                observations[learner], {"observation": expected, "action_mask": expected_info["action_mask"]}
            )
            assert reward == pytest.approx(expected_reward)
            assert ended == (learner not in table.agents)
            if ended:
                break
        due = [agent for agent in table.agents if infos[agent]["attends"]]
        actions = {agent: players[agent](*observations[agent].values()) for agent in due}
        if learner in actions:
            (expected, expected_reward, ended, _, expected_info), reward = env.step(actions[learner]), 0.0
        observations, rewards, _, _, infos = table.step(actions)
        reward += rewards[learner]
    for metric in table.variant.game.metrics:
        assert infos[learner][metric] == expected_info[metric]


@with_company
def test_policies_as_opponents_play_as_they_do_compiled(env_id):
    tables, options = 5, describe(env_id).options
    seeds = range(SEED, SEED + tables)
    seats = [seat for seat in range(options.players) if seat != options.learner_seat]
    # The last seat stays scripted where there are several: policies and scripts mix.
    policies = [scripted_as_dealt("expert", env_id, seat, seeds) for seat in seats[:-1] or seats]
    policies += ["expert"] * (len(seats) - len(policies))
    compiled, driven = (gym.make_vec(env_id, tables, opponents=each) for each in ("expert", policies))
    assert_same(driven.reset(seed=SEED), compiled.reset(seed=SEED))
    rng, live = np.random.default_rng(0), np.ones(tables, bool)
    for _ in range(400):
        actions = random_legal(rng, compiled.action_masks())
        ours, theirs = driven.step(actions), compiled.step(actions)
        for mine, other in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_allclose(mine[live], other[live], atol=1e-12)
        live &= ~theirs[2]
        if not live.any():
            break


class Counter:
    """Takes a legal action that depends on how many steps its seat has seen, and notes its batch sizes."""

    def __init__(self):
        self.batch_sizes = []

    def predict(self, observations, state, episode_start, deterministic, action_masks):
        self.batch_sizes.append(len(observations))
        seen = np.zeros(len(observations), int) if state is None else np.where(episode_start, 0, state[0][0])
        choice = seen % action_masks.sum(axis=1)
        return (action_masks.cumsum(axis=1) > choice[:, None]).argmax(axis=1), (seen[None] + 1,)


@with_company
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_policy_opponent_is_batched_and_keeps_a_state_for_each_seat(env_id, mode):
    policy, limit = Counter(), {"max_episode_steps": 15}
    ours = gym.make_vec(env_id, 4, opponents=policy, autoreset_mode=mode, **limit)
    theirs = gym.make_vec(env_id, 4, "sync", {"autoreset_mode": mode}, opponents=Counter(), **limit)
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    options = describe(env_id).options
    assert policy.batch_sizes == [4 * (options.players - (options.learner_seat < options.players))]
    rng = np.random.default_rng(0)
    for step in range(40):
        if step == 10:
            ours = copy.deepcopy(ours)
        actions = random_legal(rng, ours.action_masks())
        if step == 20:
            saved = ours.get_state()
            ours.step(actions)
            ours.set_state(saved)
        assert_same(ours.step(actions), theirs.step(actions))
