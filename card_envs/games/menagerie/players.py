"""Menagerie's scripted players. Each has only its seat's observations to go on."""

import math
from typing import NamedTuple

import numpy as np

from card_envs.engine.cards import RANKS
from card_envs.engine.game import Script
from card_envs.engine.jit import compiled, inlined
from card_envs.engine.records import Array, Record, mind_record
from card_envs.engine.streams import OWN, below, random_legal, uniform
from card_envs.games.menagerie.calls import NOBODY
from card_envs.games.menagerie.options import (
    INTRODUCTION,
    MAX_PLAYERS,
    NAME_COUNT,
    PASS,
    PLAY,
    REFLEX_CALL,
    REFLEX_PASS,
    REFLEX_WAIT,
    SAYING_MS,
    WAIT,
    MenagerieOptions,
)
from card_envs.games.menagerie.piles import NO_CARD

ADULT, CHILD, EXPERT = 1, 2, 3
EXPERT_PERCENT = 90


class Habits(NamedTuple):
    delay_ms: float  # The mean of an exponential delay after the card is plain.
    misses: float
    misnames: float
    calls_falsely: float

    def __str__(self) -> str:
        return (
            f"Acts once the card is plain, after an exponential delay of mean {self.delay_ms:g} ms. "
            f"Misses {self.misses:.0%} of its matches, misnames {self.misnames:.0%} of its calls, "
            f"and calls falsely on {100 * self.calls_falsely:g}% of unmatched cards."
        )


ADULT_HABITS = Habits(50.0, 0.05, 0.05, 0.005)
CHILD_HABITS = Habits(200.0, 0.2, 0.15, 0.02)

MIND = mind_record(
    ("belief", np.float32, (RANKS,)),  # The chance of each rank for the turning card.
    ("acts_at", np.int32),
    ("names", np.int8, (MAX_PLAYERS,)),  # As actions, from the introduction.
)


def roster(options: MenagerieOptions, seat: int) -> dict[str, Script]:
    expert = f"Takes the longest free name. Calls once the glimpses make a match {EXPERT_PERCENT}% likely."
    family = "Plays like `expert`, but calls at K% (1..100). `expert-100` waits until the card is plain."
    return {
        "adult": Script(ADULT, f"Takes the longest free name. {ADULT_HABITS}"),
        "child": Script(CHILD, f"Takes any name. {CHILD_HABITS}"),
        "expert": Script(EXPERT, expert, EXPERT_PERCENT),
        **{f"expert-{k}": Script(EXPERT, family, k, listed_as="expert-K") for k in range(1, 101)},
    }


@compiled
def longest_free_name(mind: Record, mask: Array) -> int:
    longest, tied = 0, 0
    for name in range(NAME_COUNT - 1, -1, -1):
        if mask[name] and (tied == 0 or SAYING_MS[name] == SAYING_MS[longest]):
            tied += 1
            if below(mind.stream, OWN, tied) == 0:
                longest = name
    return longest


@compiled
def meet(mind: Record, kind: int, options: Record, seen: Array, mask: Array) -> int:
    if seen[options.at.phase] == INTRODUCTION:
        for seat in range(options.players):
            mind.names[seat] = max(seen[options.at.name + seat] - 1, 0)
    if mask[WAIT]:
        return WAIT
    return random_legal(mind.stream, OWN, mask) if kind == CHILD else longest_free_name(mind, mask)


@inlined
def quicker_to_call(mind: Record, seat: int, other: int) -> bool:
    return other == NOBODY or SAYING_MS[mind.names[seat]] < SAYING_MS[mind.names[other]]


@compiled
def wrong_name(mind: Record, top: Array, mask: Array) -> int:
    """A random name that belongs to no matching opponent."""
    right = 0
    for seat in range(1, len(top)):
        if top[seat] == top[0]:
            right |= 1 << int(mind.names[seat])
    name, count = PASS, 0
    for each in range(NAME_COUNT):
        if mask[each] and not right >> each & 1:
            count += 1
            if below(mind.stream, OWN, count) == 0:
                name = each
    return name


@compiled
def react(mind: Record, habits: Habits, options: Record, top: Array, mask: Array) -> int:
    if top[0] == NO_CARD:
        return PASS
    rival = NOBODY
    for seat in range(1, len(top)):
        if top[seat] == top[0] and quicker_to_call(mind, seat, rival):
            rival = seat
    if rival == NOBODY:
        if uniform(mind.stream, OWN) < habits.calls_falsely:
            return mind.names[1 + below(mind.stream, OWN, len(top) - 1)]
        return PASS
    if uniform(mind.stream, OWN) < habits.misses:
        return PASS
    if not options.reflex and uniform(mind.stream, OWN) < habits.misnames:
        return wrong_name(mind, top, mask)
    return mind.names[rival]


@inlined
def play_by_habit(mind: Record, habits: Habits, options: Record, seen: Array, mask: Array) -> int:
    tick = seen[options.at.tick]
    if tick == 0:
        delay_ms = -habits.delay_ms * math.log(1 - uniform(mind.stream, OWN))
        mind.acts_at = math.ceil((options.turning_ms + delay_ms) / options.tick_ms)
    if tick < mind.acts_at:
        mind.idle = min(mind.acts_at, options.ticks) - tick - 1
        return WAIT
    return react(mind, habits, options, seen[options.at.top : options.at.top + options.players], mask)


@compiled
def weigh_glimpse(mind: Record, options: Record, tick: int, glimpsed: int) -> None:
    """Bayes' rule, from a uniform prior."""
    if tick == 0:
        mind.belief[:] = 1 / RANKS
    if tick * options.tick_ms >= options.turning_ms:
        mind.belief[:] = 0
        mind.belief[glimpsed - 1] = 1
        return
    clarity = (tick + 1) * options.tick_ms / (options.turning_ms + options.tick_ms)
    gain = mind.belief[glimpsed - 1] * RANKS * clarity / (1 - clarity)
    mind.belief[glimpsed - 1] += gain
    for rank in range(RANKS):
        mind.belief[rank] /= 1 + gain


@compiled
def play_on_evidence(mind: Record, percent: int, options: Record, seen: Array) -> int:
    at = options.at
    top, flipper, tick = seen[at.top : at.top + options.players], seen[at.flipper], int(seen[at.tick])
    if top[0] == NO_CARD or top[flipper] == NO_CARD:
        return PASS
    weigh_glimpse(mind, options, tick, top[flipper])
    plain = tick * options.tick_ms >= options.turning_ms
    if percent == 100 and not plain:
        return WAIT
    rival, best = NOBODY, 0.0
    for seat in range(1, options.players):
        if top[seat] == NO_CARD:
            continue
        if flipper == 0 or flipper == seat:
            chance = float(mind.belief[top[seat if flipper == 0 else 0] - 1])
        else:
            chance = 1.0 if top[seat] == top[0] else 0.0
        if chance > best or (chance == best and quicker_to_call(mind, seat, rival)):
            rival, best = seat, chance
    if 100 * best >= percent:
        return mind.names[rival]
    return PASS if plain else WAIT


@inlined
def act(mind: Record, kind: int, percent: int, options: Record, _: Array, seen: Array, mask: Array) -> int:
    if options.reflex:
        if not mask[REFLEX_PASS]:
            return REFLEX_WAIT
    elif seen[options.at.phase] != PLAY:
        return meet(mind, kind, options, seen, mask)
    elif not mask[PASS]:
        return WAIT
    if kind == EXPERT:
        action = play_on_evidence(mind, percent, options, seen)
    else:
        action = play_by_habit(mind, ADULT_HABITS if kind == ADULT else CHILD_HABITS, options, seen, mask)
    if options.reflex:
        return REFLEX_WAIT if action == WAIT else REFLEX_PASS if action == PASS else REFLEX_CALL
    # Only a player that missed the introduction can think of its own name.
    return action if mask[action] else PASS
