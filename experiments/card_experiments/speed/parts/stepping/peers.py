"""Other suites as subjects, each if it is installed. Only POPGym's game is the same as one of ours."""

import random
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from card_experiments.speed.parts.stepping.ours import PLAYS, Entry, Subject, replay
from card_experiments.speed.turns import Contestant

_STEPS = 2000


def _flawless_flip(seen: dict[int, int], others: list[int], first: int | None) -> int:
    """Take a known pair, or else look at a new card."""
    known = [slot for slot in others if slot in seen]
    faces = [seen[slot] for slot in known]
    for slot in known:
        if faces.count(seen[slot]) > 1 if first is None else seen[slot] == seen[first]:
            return slot
    return next(slot for slot in others if slot not in seen)


def _record_popgym(env: Any, play: str) -> list[int]:
    """Legal flips, as our own players make them."""
    actions: list[int] = []
    choose = random.Random(0).choice
    env.reset(seed=0)
    while len(actions) < _STEPS:
        seen: dict[int, int] = {}
        left, first, ended = list(range(env.action_space.n)), None, False
        while not ended:
            others = [slot for slot in left if slot != first]
            slot = _flawless_flip(seen, others, first) if play == "expert" else choose(others)
            observation, reward, terminated, truncated, _ = env.step(slot)
            actions.append(slot)
            seen[slot], ended = observation[slot], terminated or truncated
            left = [other for other in left if reward <= 0 or other not in (first, slot)]
            first = slot if first is None else None
        env.reset()
    return actions


def _popgym(play: str) -> Entry:
    from popgym.envs.concentration import ConcentrationHard

    env = ConcentrationHard()
    actions = _record_popgym(env, play)
    contestant = Contestant(lambda: replay(env, actions), lambda: env.reset(seed=0))
    return Subject("POPGym", "ConcentrationHard", "Env", play=play), contestant


def _envpool(batch: int, threads: int) -> Entry:
    import envpool

    envs = envpool.make("Blackjack-v1", env_type="gymnasium", num_envs=batch, num_threads=threads, seed=0)
    actions = np.random.default_rng(0).integers(2, size=(max(10, _STEPS // batch), batch), dtype=np.int32)

    def run() -> int:
        for row in actions:
            envs.step(row)
        # Its reset steps, over a third of all, are counted in its favour: its games are so short.
        return actions.size

    return Subject("EnvPool", "Blackjack-v1", "gymnasium", batch, threads), Contestant(run, envs.reset)


def _rlcard() -> Entry:
    import rlcard

    env = rlcard.make("blackjack", config={"seed": 0})
    actions = random.Random(0).choices((0, 1), k=_STEPS // 4)

    def run() -> int:
        for action in actions:
            env.step(action)
            if env.is_over():
                env.reset()
        return len(actions)

    return Subject("RLCard", "blackjack", "Env"), Contestant(run, env.reset)


def _open_spiel() -> Entry:
    """Its own C++ API, with the observation that an agent would need. Chance moves are not counted."""
    import pyspiel

    game, choose = pyspiel.load_game("blackjack"), random.Random(0).choice
    games, steps = [], 0
    while steps < _STEPS:
        state, moves = game.new_initial_state(), []
        while not state.is_terminal():
            is_chance = state.is_chance_node()
            moves.append((choose(state.chance_outcomes())[0] if is_chance else choose((0, 1)), is_chance))
            state.apply_action(moves[-1][0])
            steps += not is_chance
        games.append(moves)

    def run() -> int:
        for moves in games:
            state = game.new_initial_state()
            for action, is_chance in moves:
                if not is_chance:
                    state.observation_tensor(0)
                state.apply_action(action)
        return steps

    return Subject("OpenSpiel", "blackjack", "pyspiel"), Contestant(run)


def installed(batches: Sequence[int], threads: Sequence[int]) -> Iterator[Entry]:
    if find_spec("popgym"):
        yield from map(_popgym, PLAYS)
    if find_spec("rlcard"):
        yield _rlcard()
    if find_spec("open_spiel"):
        yield _open_spiel()
    if find_spec("envpool"):
        yield from (_envpool(batch, count) for batch in batches for count in threads)
