"""The scripted players: their habits, and that they know only what they were shown."""

import math
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.registry import describe
from support.games.menagerie import redeal
from support.menagerie_table import ACTIONS

PASS, WAIT = ACTIONS.index("pass"), ACTIONS.index("wait")
LION, BEAR, TIGER, CAMEL = 1, 2, 3, 4
PLAYERS = ["adult", "child", "expert", "planner"]


class Crowd:
    """Many copies of one player, shown observations that come from no table. They are lion."""

    def __init__(self, name, size=1, names=(LION, BEAR, TIGER, CAMEL)):
        self.policy, self.size, self.state = card_envs.scripted(name, "Menagerie"), size, None
        self.policy.set_random_seed(0)
        self.show([WAIT], phase=1, name=np.add(names, 1))

    def show(self, legal, **view):
        fields = describe("Menagerie").fields("tokens")
        seen, masks = np.zeros((self.size, fields.size), np.int16), np.zeros((self.size, len(ACTIONS)), bool)
        for name, value in view.items():
            seen[:, fields[name].slice] = value
        masks[:, legal] = True
        actions, self.state = self.policy.predict(seen, self.state, action_masks=masks)
        return actions

    def watch(self, tops, flipper):
        """Show `tops` tick by tick, the last for the rest of the window. Returns decisions and ticks."""
        actions, ticks = np.full(self.size, WAIT), np.full(self.size, -1)
        for tick in range(20):
            top = tops[min(tick, len(tops) - 1)]
            legal = [action for action in range(len(ACTIONS)) if action != LION]
            now = self.show(legal, phase=2, name=[1 + LION, 0, 0, 0], top=top, flipper=flipper, tick=tick)
            decides = (actions == WAIT) & (now != WAIT)
            actions[decides], ticks[decides] = now[decides], tick
        return actions, ticks


@pytest.mark.parametrize("name", ["adult", "expert"])
def test_it_takes_the_longest_free_name_with_ties_by_lot(name):
    crowd = Crowd(name, 1000)
    assert {ACTIONS[pick] for pick in crowd.show(range(12))} == {"hippopotamus"}
    picks = Counter(ACTIONS[pick] for pick in crowd.show(range(10)))
    assert picks.keys() == {"rhinoceros", "chimpanzee"} and 440 < picks["rhinoceros"] < 560


def test_a_child_takes_any_name():
    assert set(Crowd("child", 500).show(range(1, 12))) == set(range(1, 12))


@pytest.mark.parametrize(
    ("name", "delay_ms", "misses", "misnames", "falsely"),
    [("adult", 50, 0.05, 0.05, 0.005), ("child", 200, 0.2, 0.15, 0.02)],
)
def test_habits(name, delay_ms, misses, misnames, falsely):
    crowd = Crowd(name, 20_000)
    actions, ticks = crowd.watch([[5, 1, 5, 2]], flipper=2)
    for tick in range(6, 12):
        in_time = 1 - math.exp(-(50 * tick - 300) / delay_ms)
        assert ((ticks >= 0) & (ticks <= tick)).mean() == pytest.approx(in_time, abs=0.012)
    actions = actions[ticks >= 0]
    assert (actions == PASS).mean() == pytest.approx(misses, rel=0.1)
    assert (actions[actions != PASS] != TIGER).mean() == pytest.approx(misnames, rel=0.1)
    actions, ticks = crowd.watch([[5, 1, 2, 2]], flipper=2)
    assert (actions[ticks >= 0] != PASS).mean() == pytest.approx(falsely, rel=0.3)


def chance_of(rank, glimpses):
    likelihoods = np.ones(13)
    for tick, glimpse in enumerate(glimpses):
        clarity = min((tick + 1) / 7, 1)
        likelihoods *= (1 - clarity) / 13 + clarity * (np.arange(1, 14) == glimpse)
    return likelihoods[rank - 1] / likelihoods.sum()


@pytest.mark.parametrize(("name", "confidence"), [("expert", 0.9), ("expert-40", 0.4), ("expert-100", 1)])
@pytest.mark.parametrize("flipper", [0, 3])
def test_the_expert_calls_once_bayes_rule_makes_a_match_likely_enough(name, confidence, flipper):
    rng, crowd = np.random.default_rng(0), Crowd(name)
    for _ in range(25):
        glimpses = rng.choice([5, 5, 9, 10], 7)
        tops = [[glimpse, 1, 0, 5] if flipper == 0 else [5, 1, 0, glimpse] for glimpse in glimpses]
        sure = [tick for tick in range(7) if chance_of(5, glimpses[: tick + 1]) >= confidence]
        assert np.ravel(crowd.watch(tops, flipper)).tolist() == ([CAMEL, sure[0]] if sure else [PASS, 6])


def test_the_expert_calls_an_older_match_at_once_and_the_shorter_of_two_names():
    crowd = Crowd("expert", names=(LION, TIGER, BEAR, CAMEL))
    assert np.ravel(crowd.watch([[5, 5, 5, 9]], flipper=3)).tolist() == [BEAR, 0]


@pytest.mark.parametrize("name", PLAYERS)
def test_away_from_the_table_it_plays_the_same_game_on_observations_alone(name):
    """A policy is handed nothing but observations and masks, so it has no way to know more."""
    variant = describe("Menagerie", max_flips=60)
    seated = Batch(
        variant,
        16,
        seating=Seating.every_seat({seat: variant.scripted_player(name, seat, "") for seat in (1, 2, 3)}),
    )
    apart = Batch(variant, 16, seating=Seating.every_seat())
    policies = [card_envs.scripted(name, "Menagerie", seat=seat, max_flips=60) for seat in range(4)]
    states = [None] * 4
    for batch in (seated, apart):
        batch.reset(7)
    for policy in policies:
        policy.play_as_dealt(range(7, 23))
    while not seated.states["ended"].any():
        for seat, policy in enumerate(policies):
            apart.actions[seat], states[seat] = policy.predict(
                apart.tokens[seat], states[seat], action_masks=apart.masks[seat]
            )
        seated.actions[0] = apart.actions[0]
        seated.step()
        apart.step()
        assert (seated.tokens[0] == apart.tokens[0]).all()
    assert seated.states["races_won"].sum() > 16


@pytest.mark.parametrize("name", PLAYERS)
def test_changing_what_is_hidden_changes_no_decision_in_the_window(name):
    env = gym.make("CardEnvs/Menagerie-v0", opponents=name).unwrapped
    rng, calls = np.random.default_rng(0), 0
    env.reset(seed=3)
    table = env.batch.states[0]
    while table.flips < 10:
        env.step(PASS)
    while table.flips < 40:
        before, outcomes = env.get_state(), []
        for changed in (True, False):
            env.set_state(before)
            if changed:
                redeal(table, env.variant.options, 0, rng)
            for _ in range(19):  # One tick short of settling.
                env.step(WAIT)
            outcomes.append((table.called.tolist(), table.deciding_ms.tolist()))
        assert outcomes[0] == outcomes[1]
        calls += table.calls
        env.step(WAIT)
    assert calls > 3
