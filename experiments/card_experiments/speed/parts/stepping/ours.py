"""Our environments as subjects: recorded actions, replayed through each API."""

from functools import cache
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import card_envs
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.snapshots import Snapshot
from card_envs.registry import describe
from card_experiments.speed.turns import Contestant

PLAYS = ("expert", "random")
_FILLS = 50


class Subject(NamedTuple):
    """What a row of results is about."""

    suite: str
    env: str
    api: str
    batch: int = 1
    threads: int = 1
    play: str = "random"


Entry = tuple[Subject, Contestant]


class _Recording(NamedTuple):
    start: Snapshot
    actions: list[Array]
    steps: int  # Without the steps that only reset a table, although their time counts.


@cache
def _record(env_id: str, tables: int, play: str, autoreset_mode: str) -> _Recording:
    """The second half of a stretch of play, by when the tables have drifted out of step."""
    envs: Any = gym.make_vec(env_id, tables, encoding="tokens", autoreset_mode=autoreset_mode)
    policy, state = card_envs.scripted(play, env_id), None
    policy.set_random_seed(0)
    observations, info = envs.reset(seed=0)
    starts, ended = np.ones(tables, bool), np.zeros(tables, bool)
    length, steps = int(np.clip(250_000 // tables, 90, 2000)), 0
    recorded: list[Array] = []
    for step in range(2 * length):
        if step == length:
            start, recorded, steps = envs.get_state(), [], 0
        actions, state = policy.predict(observations, state, starts, action_masks=info["action_mask"])
        recorded.append(actions)
        steps += tables - int(ended.sum())
        observations, _, terminated, _, info = envs.step(actions)
        starts, ended = (ended, terminated) if autoreset_mode == "NextStep" else (terminated, ended)
    return _Recording(start, recorded, steps)


def _name(env_id: str) -> str:
    return env_id.removeprefix("CardEnvs/")


def batched(env_id: str, encoding: str, tables: int, threads: int, play: str, sb3: bool = False) -> Entry:
    make: Any = card_envs.make_sb3 if sb3 else gym.make_vec
    envs = make(env_id, tables, encoding=encoding, threads=threads)
    recording = _record(env_id, tables, play, "SameStep" if sb3 else "NextStep")
    envs.reset()

    def run() -> int:
        for actions in recording.actions:
            envs.step(actions)
        return recording.steps

    subject = Subject("card-envs", _name(env_id), f"{make.__name__}, {encoding}", tables, threads, play)
    return subject, Contestant(run, lambda: envs.unwrapped.set_state(recording.start))


def filling(env_id: str, tables: int) -> Entry:
    """No game at all: the most that this machine can do of writing a batch's features into a new array."""
    size = describe(env_id).fields("features").size * np.dtype(np.float32).itemsize

    def run() -> int:
        for _ in range(_FILLS):
            np.empty((tables, size), np.uint8).fill(0)
        return _FILLS * tables

    return Subject("numpy", f"{_name(env_id)}'s features", "fill with zeros", tables), Contestant(run)


def single(env_id: str, play: str) -> Entry:
    """Plain `gym.make`, with its default wrappers and encoding."""
    env: Any = gym.make(env_id)
    recording = _record(env_id, 1, play, "SameStep")
    actions = [int(each[0]) for each in recording.actions]
    env.reset()
    subject = Subject("card-envs", _name(env_id), "gym.make, features", play=play)
    return subject, Contestant(lambda: replay(env, actions), lambda: env.unwrapped.set_state(recording.start))


def replay(env: Any, actions: list[int]) -> int:
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions)
