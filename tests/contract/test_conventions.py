"""What other libraries' wrappers rely on, and snapshots that hold the whole game."""

import copy

import gymnasium as gym
import minari
import numpy as np
import pytest
from pettingzoo.utils import AssertOutOfBoundsWrapper, OrderEnforcingWrapper, TerminateIllegalWrapper

import card_envs
from card_agents import load
from card_envs import InputError
from card_envs.registry import describe
from support.suite import assert_same, every_batched_id, every_id, make, play, random_legal

DUEL = "CardEnvs/ConcentrationDuel-v0"


def infos_of_every_adapter(env_id, steps, **options):
    """For each way in, the infos of a reset and of some steps. Illegal actions are replaced."""
    single, vector = gym.make(env_id, **options), gym.make_vec(env_id, 2, **options)
    sb3, table = card_envs.make_sb3(env_id, 2, **options), card_envs.make_parallel(env_id, **options)
    sb3.reset()
    yield [single.reset(seed=0)[1], *(single.step(0)[4] for _ in range(steps))]
    yield [vector.reset(seed=0)[1], *(vector.step(np.zeros(2, int))[4] for _ in range(steps))]
    yield [sb3.reset_infos[0], *(sb3.step(np.zeros(2, int))[3][0] for _ in range(steps))]
    first = table.reset(seed=0)[1]["player_0"]
    yield [first, *(table.step(dict.fromkeys(table.agents, 0))[4]["player_0"] for _ in range(steps))]


@every_batched_id
def test_metrics_come_with_a_truncation_too_or_at_every_step_if_asked(env_id):
    metrics = describe(env_id).game.metrics.keys()
    for *before, last in infos_of_every_adapter(env_id, 2, max_episode_steps=2):
        assert metrics <= last.keys() and not any(metrics & info.keys() for info in before)
    for first, *rest in infos_of_every_adapter(env_id, 2, metrics_every_step=True):
        assert metrics <= first.keys() and all(info.keys() == first.keys() for info in rest)


def test_minari_collects_infos_with_its_own_reset_options(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gym.make("CardEnvs/Lottery-v0", rounds=3), record_infos=True)
    for options in ({"minari_autoseed": False}, None):
        env.reset(seed=0, options=options)
        assert [env.step(0)[2] for _ in range(3)] == [False, False, True]
    assert [len(episode.infos["won"]) for episode in env.create_dataset("cards-v0")] == [4, 4]


@pytest.mark.parametrize("key", ["deck", "Decks", "first-seat", "ranks", "seed"])
def test_a_reset_option_that_looks_meant_for_us_is_still_refused(key):
    with pytest.raises(InputError, match="unknown reset option"):
        gym.make(DUEL).reset(options={key: 1, "theirs": 2})


@every_batched_id
def test_pettingzoos_wrappers_work_around_an_aec_table(env_id):
    wrapped = TerminateIllegalWrapper(card_envs.make_aec(env_id), illegal_reward=-1)
    env, rewards = OrderEnforcingWrapper(AssertOutOfBoundsWrapper(wrapped)), {}
    env.reset(seed=0)
    if env.last()[0]["action_mask"].all():
        pytest.skip("every action is legal")
    offender = env.agent_selection
    env.step(int(env.last()[0]["action_mask"].argmin()))
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    assert rewards == dict.fromkeys(env.possible_agents, 0) | {offender: -1}
    assert env.unwrapped.fields.size == env.observation_space(offender)["observation"].shape[0]


def aec_steps(env, count):
    rng, seen = np.random.default_rng(0), []
    for agent in env.agent_iter(count):
        seen.append((agent, copy.deepcopy(env.last())))
        env.step(None if any(env.last()[2:4]) else random_legal(rng, env.last()[0]["action_mask"]))
    return seen


@every_batched_id
def test_an_aec_snapshot_holds_whose_turn_it_is_and_the_choices_so_far(env_id):
    env, twin = card_envs.make_aec(env_id), card_envs.make_aec(env_id)
    env.reset(seed=0)
    aec_steps(env, 7)
    saved = env.unwrapped.get_state()
    first = aec_steps(env, 400)
    for each in (env, twin):
        each.unwrapped.set_state(saved)
        assert_same(aec_steps(each, 400), first)


@every_id
def test_a_snapshot_holds_the_count_of_a_time_limit(env_id):
    env = make(env_id, max_episode_steps=5)
    info = play(env, env.reset(seed=0)[1], np.random.default_rng(0), 2)[-1][-1]
    saved, first = env.unwrapped.get_state(), play(env, info, np.random.default_rng(1), 4)
    env.unwrapped.set_state(saved)
    assert first[2][3]
    assert_same(play(env, info, np.random.default_rng(1), 4), first)


def test_a_snapshot_fits_only_the_same_policy_opponents():
    def table(opponent):
        env = gym.make(DUEL, opponents=opponent).unwrapped
        env.reset(seed=0)
        return env

    changed = load("pretrained", DUEL)
    next(changed.parameters()).data += 1
    for name, other in (("greedy", load("expert", DUEL)), ("pretrained", changed)):
        saved = table(load(name, DUEL)).get_state()
        table(load(name, DUEL)).set_state(saved)
        with pytest.raises(InputError, match="another set of opponents"):
            table(other).set_state(saved)


class Interrupted:
    """The expert, stopped on every `period`th call."""

    def __init__(self, period):
        self.expert, self.period, self.calls = card_envs.scripted("expert", DUEL, ranks=3), period, 0
        self.expert.set_random_seed(0)

    def predict(self, observations, state, episode_start, deterministic, action_masks):
        self.calls += 1
        if self.calls % self.period == 0:
            raise KeyboardInterrupt
        return self.expert.predict(observations, state, episode_start, action_masks=action_masks)


def test_a_step_that_an_opponent_interrupts_is_undone_and_can_be_made_again():
    def game(period):
        opponent = Interrupted(period)
        env, seen = gym.make(DUEL, ranks=3, opponents=opponent), []
        step = env.reset(seed=0)
        while len(step) == 2 or not step[2]:
            try:
                seen.append(step := env.step(int(step[-1]["action_mask"].argmax())))
            except KeyboardInterrupt:
                opponent.calls = 0
        return seen

    assert_same(game(5), game(10**9))
