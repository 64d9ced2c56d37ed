"""Menagerie on an injected wall clock."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import card_envs
from card_envs import InputError, RealTime
from support.menagerie_table import ACTIONS

PASS, WAIT = ACTIONS.index("pass"), ACTIONS.index("wait")


class Clock:
    seconds = 1000.1

    def __call__(self):
        return self.seconds


def as_id(clock, **options):
    return gym.make("CardEnvs/MenagerieRealTime-v0", clock=lambda: clock(), encoding="tokens", **options)


def as_wrapper(clock, **options):
    return RealTime(gym.make("CardEnvs/Menagerie-v0", encoding="tokens", **options), clock)


@pytest.fixture(params=[as_id, as_wrapper])
def make(request):
    return request.param


def play(env, seed, clock=None, seconds=0.0, **options):
    """The expert's game: its observations, and the last info."""
    expert, state, seen, done = card_envs.scripted("expert", "Menagerie", **options), None, [], False
    expert.set_random_seed(seed)
    observation, info = env.reset(seed=seed)
    while not done:
        action, state = expert.predict(observation, state, action_masks=info["action_mask"])
        if clock is not None:
            clock.seconds += seconds
        observation, _, done, _, info = env.step(action)
        seen.append(observation.tolist())
    return seen, info


def answer(env, clock, seconds, action=WAIT):
    clock.seconds += seconds
    observation, *_, info = env.step(action)
    return {name: part.tolist() for name, part in env.unwrapped.decode(observation).items()} | info


def first_window(env, clock):
    env.reset(seed=0)
    while (view := answer(env, clock, 60))["phase"] != 2:
        pass
    return view


def test_naming_is_untimed(make):
    env = make(clock := Clock())
    view = first_window(env, clock)
    assert (view["tick"], view["flips_left"], view["dropped_action"]) == (0, 499, False)
    assert not any(env.get_wrapper_attr("latency_report")().values())


def test_each_whole_tick_of_thinking_is_a_wait(make):
    env = make(clock := Clock())
    first_window(env, clock)
    assert [answer(env, clock, seconds)["tick"] for seconds in (0.049, 0.049, 0.05, 0.149)] == [1, 2, 4, 7]


@pytest.mark.parametrize("seconds", [1, 1e9])
def test_an_action_after_its_window_is_dropped_and_the_next_window_is_whole(make, seconds):
    env = make(clock := Clock())
    first_window(env, clock)
    view = answer(env, clock, seconds, np.flatnonzero(env.unwrapped.action_masks())[0])
    assert (view["dropped_action"], view["tick"], view["flips_left"]) == (True, 0, 498)
    assert not env.unwrapped.batch.states["false_calls"][0, 0]
    view = answer(env, clock, 0)
    assert (view["dropped_action"], view["tick"]) == (False, 1)


def test_the_time_inside_step_is_not_the_agents():
    class Slow(gym.Wrapper):
        def step(self, action):
            clock.seconds += 5
            return super().step(action)

    env = RealTime(Slow(gym.make("CardEnvs/MenagerieRecall-v0", players=7)), clock := Clock())
    first_window(env, clock)
    assert answer(env, clock, 0)["tick"] == 1


@pytest.mark.parametrize(
    ("seconds", "options", "latency_ms"),
    [(0.001, {}, 0), (0.2, {}, 200), (2, {"time_scale": 20}, 100), (0.03, {"latency_ms": 30}, 60)],
)
def test_it_is_the_simulated_game_with_that_latency(make, seconds, options, latency_ms):
    simulated = gym.make("CardEnvs/Menagerie-v0", encoding="tokens", latency_ms=latency_ms, max_flips=30)
    real = make(clock := Clock(), max_flips=30, **options)
    assert play(real, 1, clock, seconds)[0] == play(simulated, 1)[0]


def test_the_wrappers_time_scale_overrides_the_option():
    env = RealTime(gym.make("CardEnvs/Menagerie-v0", time_scale=100), clock := Clock(), time_scale=2)
    first_window(env, clock)
    assert answer(env, clock, 0.2)["tick"] == 3


def test_each_episode_reports_its_own_latencies_and_dropped_actions(make):
    env = make(clock := Clock(), max_flips=101, opponents="random", window_ms=500, turning_ms=0, players=3)
    for _ in range(2):
        first_window(env, clock)
        latencies_ms = []
        for latency_ms in [700, 900, *range(99)]:
            latencies_ms.append(latency_ms)
            if "cards" in (info := answer(env, clock, latency_ms / 1000, PASS)):
                break
        assert info["dropped_actions"] == 2
        assert info["latency_median_ms"] == np.median(latencies_ms)
        assert 700 <= info["latency_p99_ms"] < 900


def test_the_same_policy_200_ms_slower_takes_clearly_fewer_cards():
    env = as_id(clock := Clock(), max_flips=100)
    quick, slow = (np.mean([play(env, seed, clock, s)[1]["cards"] for seed in range(6)]) for s in (0, 0.2))
    assert quick > 22 and slow < 9


def test_a_refused_action_changes_no_table(make):
    env = make(clock := Clock())
    first_window(env, clock)
    before = env.unwrapped.get_state()
    with pytest.raises(InputError):
        answer(env, clock, 0.3, 99)
    assert env.unwrapped.get_state() == before
    assert answer(env, clock, 0)["tick"] == 7


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_its_own_table_on_the_clock(duplicate):
    env = RealTime(gym.make("CardEnvs/Menagerie-v0"), clock := Clock())
    first_window(env, clock)
    other, copied_clock = duplicate((env, clock))
    assert (answer(other, copied_clock, 0.1)["tick"], answer(env, clock, 0)["tick"]) == (3, 1)


def test_a_snapshot_holds_the_latencies_so_far():
    env = as_id(clock := Clock())
    first_window(env, clock)
    answer(env, clock, 0.1)
    saved, report = env.unwrapped.get_state(), env.unwrapped.latency_report()
    answer(env, clock, 0.3)
    env.unwrapped.set_state(saved)
    assert env.unwrapped.latency_report() == report and report["latency_p99_ms"] > 90


def test_the_default_clock_passes_gymnasiums_checker_and_the_spec_remakes_the_wrapper():
    check_env(gym.make("CardEnvs/MenagerieRealTime-v0").unwrapped, skip_render_check=True)
    spec = RealTime(gym.make("CardEnvs/Menagerie-v0"), time_scale=3).spec
    assert isinstance(gym.make(type(spec).from_json(spec.to_json())), RealTime)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: RealTime(gym.make("CardEnvs/Concentration-v0")), "only Menagerie"),
        (lambda: RealTime(gym.make("CartPole-v1")), "wraps one Menagerie"),
        (lambda: RealTime(gym.make_vec("CardEnvs/Menagerie-v0", 2)), "wraps one Menagerie"),
        (lambda: RealTime(gym.make("CardEnvs/MenagerieRealTime-v0")), "already"),
        (lambda: RealTime(gym.make("CardEnvs/Menagerie-v0"), time_scale=0), "option time_scale"),
        (lambda: gym.make("CardEnvs/MenagerieRealTime-v0", clock=3), "option clock"),
        (lambda: gym.make_vec("CardEnvs/MenagerieRealTime-v0", 2), "no batch"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
