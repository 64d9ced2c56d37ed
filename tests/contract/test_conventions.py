"""What other libraries' wrappers rely on, and snapshots that hold the whole game."""

import copy

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.utils import AssertOutOfBoundsWrapper, OrderEnforcingWrapper, TerminateIllegalWrapper

import card_envs
from card_agents import load
from card_envs import InputError
from card_envs.registry import describe
from support.suite import assert_same, every_batched_id, every_id, make, play, random_legal

DUEL, SMALL = "CardEnvs/ConcentrationDuel-v0", "CardEnvs/ConcentrationSmall-v0"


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
        assert metrics <= first.keys()
        assert all(info.keys() - {"TimeLimit.truncated"} == first.keys() for info in rest)


def test_minari_collects_infos_with_its_own_reset_options(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(
        gym.make("CardEnvs/Lottery-v0", rounds=3, metrics_every_step=True), record_infos=True
    )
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
    env, other = card_envs.make_aec(env_id), card_envs.make_aec(env_id)
    env.reset(seed=0)
    aec_steps(env, 7)
    saved = env.unwrapped.get_state()
    first = aec_steps(env, 400)
    for each in (env, other):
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


def test_a_time_limit_stays_in_the_spec_and_no_wrapper_of_ours_does():
    plain, limited = gym.make(DUEL), gym.make(DUEL, max_episode_steps=2)
    assert type(plain) is gym.wrappers.OrderEnforcing and isinstance(limited, gym.wrappers.TimeLimit)
    assert (limited.spec.max_episode_steps, limited.spec.additional_wrappers) == (2, ())
    envs = gym.make_vec(limited.spec, 2)
    envs.reset(seed=0)
    assert [envs.step(np.zeros(2, int))[3].all() for _ in range(2)] == [False, True]


def finish(envs):
    """The last info of table 0's game, when every table plays its lowest legal action."""
    while not (step := envs.step(envs.action_masks().argmax(1)))[2][0]:
        pass
    return step[3][0]


@pytest.mark.parametrize("source", ["make_sb3", "make", "make_vec"])
def test_a_snapshot_holds_the_return_so_far_or_no_return_is_reported(source):
    single, envs = gym.make(SMALL).unwrapped, card_envs.make_sb3(SMALL, 2)
    origin = {"make_sb3": card_envs.make_sb3(SMALL), "make": single, "make_vec": gym.make_vec(SMALL)}[source]
    origin.batch.reset(0, {"decks": [["2S", "2H"]]})
    early = sum(origin.step(slot if origin is single else np.array([slot]))[1] for slot in (0, 1))
    assert early > 0
    saved = origin.get_state()
    envs.reset()
    for _ in range(6):
        envs.step(envs.action_masks().argmax(1))
    envs.set_state(saved)
    last = finish(envs)
    if source == "make_vec":
        assert "episode" not in last and "episode" in finish(envs)
        return
    single.set_state(saved)
    rewards = []
    while not single.batch.states["ended"][0]:
        rewards.append(single.step(single.action_masks().argmax())[1])
    assert (last["episode"]["r"], last["episode"]["l"]) == (
        pytest.approx(early + sum(rewards)),
        2 + len(rewards),
    )


WAYS_IN = {
    "make": lambda: gym.make(SMALL).unwrapped,
    "make_vec": lambda: gym.make_vec(SMALL, 2),
    "make_sb3": lambda: card_envs.make_sb3(SMALL, 2),
    "make_parallel": lambda: card_envs.make_parallel(SMALL),
    "make_aec": lambda: card_envs.make_aec(SMALL),
    "wall clock": lambda: make("CardEnvs/MenagerieRealTime-v0").unwrapped,
}
every_way_in = pytest.mark.parametrize("way", WAYS_IN)


@every_way_in
@pytest.mark.parametrize("asks_first", [False, True])
def test_the_reported_seed_repeats_the_deal(way, asks_first):
    env, again, other = (WAYS_IN[way]() for _ in range(3))
    promised = env.np_random_seed if asks_first else None
    env.reset(), other.reset()
    assert promised in (None, env.np_random_seed) and env.np_random_seed != other.np_random_seed
    if way == "make_sb3":
        again._seeds = env.get_attr("np_random_seed")
        again.reset()
    else:
        again.reset(seed=env.np_random_seed)
    assert_same(again.true_state(), env.true_state())
    if hasattr(env, "np_random"):  # Wrappers draw from it.
        assert again.np_random.random() == env.np_random.random()


def test_copies_of_an_unseeded_environment_differ_but_one_generator_gives_one_series_of_deals():
    def deals(env):
        return [(env.reset(), env.unwrapped.true_state()["cards"].tolist())[1] for _ in range(2)]

    first = gym.make(SMALL)
    second = copy.deepcopy(first)
    assert deals(first) != deals(second)
    first.np_random, second.np_random = np.random.default_rng(3), np.random.default_rng(3)
    assert (series := deals(first)) == deals(second) and series[0] != series[1]


@every_way_in
def test_whatever_needs_a_game_asks_for_a_reset(way):
    env = WAYS_IN[way]()
    action = {"make_vec": np.zeros(2, int), "make_sb3": np.zeros(2, int), "make_parallel": {}}.get(way, 0)
    calls = [lambda: env.step(action), env.get_state, env.true_state, env.redeal]
    calls += [getattr(env, name) for name in ("action_masks", "state", "last") if hasattr(env, name)]
    calls += [env.get_images if way == "make_sb3" else env.render]
    if way == "make_aec":
        calls += [lambda: env.observe("player_0"), lambda: list(env.agent_iter()), lambda: env.num_agents]
    for call in calls:
        with pytest.raises((ResetNeeded, AttributeError), match="reset"):
            call()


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
