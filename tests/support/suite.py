"""The catalogue as test parameters, and small ways to drive any id."""

from importlib import import_module

import gymnasium as gym
import numpy as np
import pytest

from card_envs.catalogue import CATALOGUE
from card_envs.registry import describe

IDS = [entry.id for entry in CATALOGUE]
BATCHED_IDS = [entry.id for entry in CATALOGUE if entry.wall_clock_entry_point is None]


def over(ids):
    return pytest.mark.parametrize("env_id", ids, ids=[id.partition("/")[2] for id in ids])


every_id, every_batched_id = over(IDS), over(BATCHED_IDS)


def stopped_clock():
    return 0.0


def make(env_id, **options):
    """`gym.make`, with the wall clock stopped so that every id is reproducible."""
    clock = {} if env_id in BATCHED_IDS else {"clock": stopped_clock}
    return gym.make(env_id, **clock, **options)


def hooks(env_id):
    """The game's module in `support/games`: `VARIANTS`, `redeal` and `check`."""
    return import_module("support.games." + describe(env_id).game.package.rpartition(".")[2])


def random_legal(rng, masks):
    return (rng.random(masks.shape) + masks).argmax(axis=-1)


def play(env, info, rng, steps):
    """Random legal play, across episodes. Returns all that the steps and resets gave."""
    seen = []
    for _ in range(steps):
        *step, info = env.step(random_legal(rng, info["action_mask"]))
        seen.append((*step, info))
        if step[2] or step[3]:
            seen.append(env.reset())
            info = seen[-1][1]
    return seen


def assert_same(ours, theirs, where="result"):
    """Equal in structure, type and value."""
    assert type(ours) is type(theirs), where
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), where
        for key in ours:
            assert_same(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(ours, list | tuple) or (isinstance(ours, np.ndarray) and ours.dtype == object):
        for place, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{place}]")
    elif isinstance(ours, np.ndarray):
        assert ours.dtype == theirs.dtype and np.array_equal(ours, theirs), where
    else:
        assert ours == theirs, where


class Player:
    """A policy at one table, with its state."""

    def __init__(self, policy):
        self.policy, self.state = policy, None

    def __call__(self, observation, mask):
        action, self.state = self.policy.predict(observation, self.state, action_masks=mask)
        return int(action)


def chosen_deal(env_id):
    """Options for `reset`, with a stacked deck if the id has one."""
    return {"first_seat": 0, "decks": [["2C"]] if describe(env_id).options.deck_cards() else []}
