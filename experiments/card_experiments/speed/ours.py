"""Our environments as subjects: recorded actions, replayed through each API."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np

import card_envs
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.batch import Snapshot
from card_envs.registry import describe
from card_experiments.speed.timing import Subject

PLAYS = ("expert", "random")
_FILLS = 50


@dataclass(frozen=True)
class _Recording:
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


def _subject(
    env_id: str, api: str, threads: int, play: str, env: Any, recording: _Recording, run: Any
) -> Subject:
    def prepare() -> None:
        env.unwrapped.set_state(recording.start)

    name = env_id.removeprefix("CardEnvs/")
    return Subject("card-envs", name, api, len(recording.actions[0]), threads, play, prepare, run)


def batched(env_id: str, tables: int, encoding: str, threads: int, play: str, sb3: bool = False) -> Subject:
    make: Any = card_envs.make_sb3 if sb3 else gym.make_vec
    envs = make(env_id, tables, encoding=encoding, threads=threads)
    recording = _record(env_id, tables, play, "SameStep" if sb3 else "NextStep")
    envs.reset()

    def run() -> int:
        for actions in recording.actions:
            envs.step(actions)
        return recording.steps

    return _subject(env_id, f"{make.__name__}, {encoding}", threads, play, envs, recording, run)


def filling(env_id: str, tables: int) -> Subject:
    """No game at all: the most that this machine can do of writing a batch's features into a new array."""
    size = describe(env_id).fields("features").size * np.dtype(np.float32).itemsize

    def run() -> int:
        for _ in range(_FILLS):
            np.empty((tables, size), np.uint8).fill(0)
        return _FILLS * tables

    name = env_id.removeprefix("CardEnvs/")
    return Subject("numpy", f"{name}'s features", "fill with zeros", tables, 1, "random", lambda: None, run)


def single(env_id: str, play: str) -> Subject:
    """Plain `gym.make`, with its default wrappers and encoding."""
    env, recording = gym.make(env_id), _record(env_id, 1, play, "SameStep")
    actions = [int(each[0]) for each in recording.actions]
    env.reset()
    return _subject(env_id, "gym.make, features", 1, play, env, recording, lambda: replay(env, actions))


def replay(env: Any, actions: list[int]) -> int:
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions)
