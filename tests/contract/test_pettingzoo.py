"""PettingZoo's tables with seats made alike, and with turns for only the seats that need one."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo import test as pettingzoo_tests
from pettingzoo.utils import parallel_to_aec

import card_envs
from card_envs import InputError
from card_envs.registry import describe
from support.suite import Player, assert_same, every_batched_id, over, random_legal

SEED = 11
every_game = over(
    [f"CardEnvs/{name}-v0" for name in ("ConcentrationDuel", "Menagerie", "Lottery", "CardLottery")]
)


@every_batched_id
def test_uniform_seats_play_the_same_game_with_equal_spaces_and_leave_together(env_id):
    plain, alike = card_envs.make_parallel(env_id), card_envs.make_parallel(env_id, uniform_seats=True)
    agents, rng = alike.possible_agents, np.random.default_rng(0)
    assert all(alike.observation_space(agent) == alike.observation_space(agents[0]) for agent in agents)
    (last,) = {alike.action_space(agent).n - 1 for agent in agents}

    def padded(agent, action):
        return last if action == plain.action_space(agent).n - 1 else action

    (theirs, _), (ours, _), metrics = plain.reset(seed=0), alike.reset(seed=0), {}
    while plain.agents:
        assert alike.agents == agents
        for agent in agents:
            legal = np.flatnonzero(theirs[agent]["action_mask"]) if agent in theirs else [last]
            assert np.flatnonzero(ours[agent]["action_mask"]).tolist() == [padded(agent, a) for a in legal]
        actions = {agent: random_legal(rng, theirs[agent]["action_mask"]) for agent in plain.agents}
        theirs, their_rewards, _, _, their_infos = plain.step(actions)
        ours, rewards, terminations, _, infos = alike.step(
            {a: padded(a, each) for a, each in actions.items()}
        )
        assert rewards == dict.fromkeys(agents, 0) | their_rewards
        assert set(terminations.values()) == {not plain.agents}
        for agent in theirs:
            assert_same(ours[agent]["observation"], theirs[agent]["observation"])
            assert infos[agent]["attends"] == their_infos[agent]["attends"]
            assert infos[agent]["executed_action"] == padded(agent, actions[agent])
        metrics |= their_infos
    assert not alike.agents
    for name in plain.variant.game.metrics:
        assert all(infos[agent][name] == metrics[agent][name] for agent in agents)


def test_a_seat_that_is_out_stays_through_a_snapshot_and_a_time_limit():
    table = card_envs.make_parallel("Menagerie", uniform_seats=True, max_cycles=400)
    table.reset(seed=0)
    out = []
    while table.agents:
        # Player 0 calls falsely on every card, until it has none. The others pass.
        _, _, terminations, truncations, infos = table.step(dict.fromkeys(table.agents, 12) | {"player_0": 0})
        if table.agents and table.batch.reports["terminated"][0, 0]:
            out.append(infos["player_0"]["attends"])
            table.set_state(table.get_state())
            assert table.agents == table.possible_agents
    assert len(out) > 1 and out == [True] + [False] * (len(out) - 1)
    assert all(truncations.values()) and list(terminations.values()) == [True, False, False, False]


def test_an_action_in_the_bankers_padding_is_illegal():
    table = card_envs.make_parallel("CardLottery", uniform_seats=True)
    chips = set()
    for seed in range(30):
        table.reset(seed=seed)
        info = table.step({"banker": 30})[4]["banker"]
        assert info["illegal_action"]
        chips.add(info["executed_action"])
    assert chips == {0, 1, 2, 3, 4}
    with pytest.raises(InputError, match=r"53 for banker is outside the action space, 0\.\.52"):
        table.step({"banker": 53})
    strict = card_envs.make_parallel("CardLottery", uniform_seats=True, on_illegal="raise")
    strict.reset(seed=0)
    with pytest.raises(InputError, match=r"5 for banker is illegal; the legal actions are \[0, 1, 2, 3, 4\]"):
        strict.step({"banker": 5})


@every_batched_id
def test_an_attending_seat_gets_the_very_steps_of_the_gymnasium_episode(env_id):
    env, table, options = (
        gym.make(env_id),
        card_envs.make_aec(env_id, visits="attending"),
        describe(env_id).options,
    )
    learner, rng, players = table.possible_agents[options.learner_seat], np.random.default_rng(0), {}
    for seat, (_, name) in zip(describe(env_id).others(), options.lineup(), strict=True):
        players[table.possible_agents[seat]] = Player(policy := card_envs.scripted(name, env_id, seat))
        policy.play_as_dealt([SEED])
    table.reset(seed=SEED)
    observation, info = env.reset(seed=SEED)
    expected = (observation, 0, False, False, info)
    for agent in table.agent_iter():
        observation, reward, terminated, _, info = table.last()
        if agent != learner:
            table.step(None if terminated else players[agent](*observation.values()))
            continue
        assert_same(observation["observation"], expected[0])
        assert (reward, terminated) == (pytest.approx(expected[1]), expected[2])
        assert {**info, "action_mask": 0} == {**expected[4], "action_mask": 0, "attends": True}
        if terminated:
            return
        action = int(rng.integers(env.action_space.n))  # Often illegal, which the next visit must tell.
        table.step(action)
        expected = env.step(action)
    pytest.fail("the learner never saw its episode end")


def turns_and_returns(table, turns_before_a_copy=20):
    table.reset(seed=SEED)
    rngs = {agent: np.random.default_rng(seat) for seat, agent in enumerate(table.possible_agents)}
    decides, returns = [], dict.fromkeys(table.possible_agents, 0.0)
    while table.agents:
        if len(decides) == turns_before_a_copy:
            saved, table = table.get_state(), copy.deepcopy(table)
            table.reset(seed=0)
            table.set_state(saved)
        agent, (observation, reward, terminated, _, _) = table.agent_selection, table.last()
        returns[agent] += reward
        mask = observation["action_mask"]
        if not terminated:
            decides.append(bool(mask[:-1].any()))
        table.step(None if terminated else random_legal(rngs[agent], mask) if decides[-1] else len(mask) - 1)
    return decides, returns


@every_game
def test_passing_over_seats_loses_no_decision_and_no_reward(env_id):
    options = {"reward": "chips"} if "Lottery" in env_id else {}
    (everyone, returns), *fewer = (
        turns_and_returns(card_envs.make_aec(env_id, visits=visits, **options))
        for visits in ("all", "attending", "deciding")
    )
    assert any(returns.values())
    for decides, their_returns in fewer:
        assert sum(decides) == sum(everyone) and their_returns == pytest.approx(returns)
    assert all(fewer[1][0]) and (len(fewer[0][0]) < len(everyone) or all(everyone))


@every_game
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_checks_these_tables_too(env_id):
    pettingzoo_tests.parallel_api_test(card_envs.make_parallel(env_id, uniform_seats=True), num_cycles=150)
    pettingzoo_tests.api_test(card_envs.make_aec(env_id, visits="attending"), num_cycles=80)
    pettingzoo_tests.api_test(
        card_envs.make_aec(env_id, visits="deciding", uniform_seats=True), num_cycles=80
    )


@every_game
def test_the_aec_table_is_what_pettingzoo_makes_of_the_parallel_one(env_id):
    options = {"max_flips": 30} if "Menagerie" in env_id else {}
    ours, theirs = (
        card_envs.make_aec(env_id, **options),
        parallel_to_aec(card_envs.make_parallel(env_id, **options)),
    )
    rng = np.random.default_rng(0)
    for seed in (SEED, None):
        ours.reset(seed=seed), theirs.reset(seed=seed)
        for agent in theirs.agent_iter():
            assert (ours.agent_selection, ours.agents, ours.rewards) == (agent, theirs.agents, theirs.rewards)
            observation, reward, *rest = theirs.last()
            ours.observe(agent)["observation"][:] = 0  # That is the caller's own copy.
            assert_same(ours.observe(agent), observation)
            assert ours.last()[1:] == (reward, *rest)
            action = None if any(rest[:2]) else random_legal(rng, observation["action_mask"])
            ours.step(action), theirs.step(action)
        assert not ours.agents and ours.observe(agent)["action_mask"].sum() == 1
        with pytest.raises(ResetNeeded):
            ours.step(None)


def test_wrong_table_options_are_refused_by_name():
    with pytest.raises(InputError, match="option visits got 'some'"):
        card_envs.make_aec("Lottery", visits="some")
    with pytest.raises(InputError, match="option uniform_seats got 1"):
        card_envs.make_parallel("Lottery", uniform_seats=1)
