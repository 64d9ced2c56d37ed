"""Exact values for one and two players with flawless memory and no turn limit.

All that matters about a class of matching cards is how many of them are unseen and how many known: its
*stage*. A position is the sorted list of all classes' stages. Stages are numbered so that every move lowers
one, and positions by the combinatorial number system, so that one ascending pass values them all.

A value is for the player about to move, who maximises it: alone, minus the turns still to play; for two,
the lead in pairs still to gain. A known card turned first is never better than the same card turned second,
so the moves are: take a known pair; turn an unseen card, then its known match, another unseen card, or a
known card that gives nothing away; or pass by turning two known cards (Zwick and Paterson, 1993).
"""

import math
from functools import lru_cache

import numpy as np

from card_envs.authoring import Array, Record, cached_kernel, compiled, inlined, record
from card_envs.games.concentration.constants import MAX_CLASSES, MAX_SLOTS

MAX_POSITIONS = 1_000_000
MATCH_KNOWN, TURN_UNSEEN, TURN_KNOWN, PASS = range(4)
NO_CLASS = -1

# The classes may be in any order in `stages`; `ordered` is working space.
POSITION = record(
    ("classes", np.int64),
    ("alone", np.bool_),
    ("stages", np.int16, (MAX_CLASSES,)),
    ("ordered", np.int16, (MAX_CLASSES,)),
)

# With p pairs of a class on the table and u of those cards unseen, its stage is p * p + u.
_STAGES = [
    (unseen, 2 * pairs - unseen) for pairs in range(MAX_SLOTS // 4 + 1) for unseen in range(2 * pairs + 1)
]
_UNSEEN, _KNOWN = np.array(_STAGES, np.int64).T.copy()
_PLACE_VALUE = np.array(
    [
        [min(math.comb(s + place, place + 1), MAX_POSITIONS) for s in range(len(_STAGES))]
        for place in range(MAX_CLASSES)
    ],
    np.int32,
)
# Differences smaller than this are rounding, and the earlier move keeps its place.
_TIE = 1e-12


@inlined
def stage_of(unseen: int, known: int) -> int:
    return ((unseen + known) // 2) ** 2 + unseen


@compiled
def _value(position: Record, values: Array) -> float:
    ordered = position.ordered
    for count in range(position.classes):
        place = count
        while place > 0 and ordered[place - 1] > position.stages[count]:
            ordered[place] = ordered[place - 1]
            place -= 1
        ordered[place] = position.stages[count]
    number = 0
    for place in range(position.classes):
        number += _PLACE_VALUE[place, ordered[place]]
    return values[number]


@compiled
def _after_pair(position: Record, values: Array, taken: int, were_unseen: int) -> float:
    stage = position.stages[taken]
    position.stages[taken] = stage_of(_UNSEEN[stage] - were_unseen, _KNOWN[stage] - (2 - were_unseen))
    value = _value(position, values)
    position.stages[taken] = stage
    return value - 1 if position.alone else value + 1


@compiled
def _after_miss(position: Record, values: Array) -> float:
    return _value(position, values) - 1 if position.alone else -_value(position, values)


@compiled
def _totals(position: Record) -> tuple[int, int]:
    unseen, known = 0, 0
    for each in range(position.classes):
        unseen += _UNSEEN[position.stages[each]]
        known += _KNOWN[position.stages[each]]
    return unseen, known


@compiled
def unseen_second_card(position: Record, values: Array, first: int) -> float:
    """The value of turning an unseen card when one of class `first` is up, already counted as known."""
    unseen, _ = _totals(position)
    stage = position.stages[first]
    total, last_stage, last_value = 0.0, -1, 0.0
    for second in range(position.classes):
        second_stage = position.stages[second]
        if _UNSEEN[second_stage] == 0:
            continue
        if second == first:
            total += _UNSEEN[stage] * _after_pair(position, values, first, 1)
            continue
        if second_stage != last_stage:
            position.stages[second] -= 1
            last_stage, last_value = second_stage, _after_miss(position, values)
            position.stages[second] += 1
        total += _UNSEEN[second_stage] * last_value
    return total / unseen if unseen > 0 else -np.inf


@compiled
def known_second_card(position: Record, values: Array, first: int, second: int) -> float:
    return _after_pair(position, values, first, 0) if second == first else _after_miss(position, values)


@compiled
def best_second_card(position: Record, values: Array, first: int) -> tuple[float, int]:
    """The value and the move when a card of class `first` is up, already counted as known."""
    _, known = _totals(position)
    stage = position.stages[first]
    best, move = -np.inf, TURN_UNSEEN
    if _KNOWN[stage] >= 2:
        best, move = _after_pair(position, values, first, 0), MATCH_KNOWN
    exploring = unseen_second_card(position, values, first)
    if exploring > best + _TIE:
        best, move = exploring, TURN_UNSEEN
    if known > _KNOWN[stage] and _after_miss(position, values) > best + _TIE:
        best, move = _after_miss(position, values), TURN_KNOWN
    return best, move


@compiled
def unseen_first_card(position: Record, values: Array) -> float:
    unseen, _ = _totals(position)
    total, last_stage, last_value = 0.0, -1, 0.0
    for first in range(position.classes):
        stage = position.stages[first]
        if stage != last_stage and _UNSEEN[stage] > 0:
            position.stages[first] -= 1
            last_stage, (last_value, _) = stage, best_second_card(position, values, first)
            position.stages[first] += 1
        total += _UNSEEN[stage] * last_value
    return total / unseen if unseen > 0 else -np.inf


@compiled
def best_first_card(position: Record, values: Array) -> tuple[float, int, int]:
    """The value, the move, and the class of the known pair if the move takes one."""
    best, move, pair = -np.inf, TURN_UNSEEN, NO_CLASS
    classes_known, last_stage = 0, -1
    for first in range(position.classes):
        stage = position.stages[first]
        classes_known += 1 if _KNOWN[stage] > 0 else 0
        if (
            stage != last_stage
            and _KNOWN[stage] >= 2
            and _after_pair(position, values, first, 0) > best + _TIE
        ):
            best, move, pair = _after_pair(position, values, first, 0), MATCH_KNOWN, first
        last_stage = stage
    exploring = unseen_first_card(position, values)
    if exploring > best + _TIE:
        best, move, pair = exploring, TURN_UNSEEN, NO_CLASS
    # If passing is best it is best for the other player too, and nobody gains anything more.
    if not position.alone and classes_known >= 2 and best < -_TIE:
        return 0.0, PASS, NO_CLASS
    return best, move, pair


def _value_all(positions: Array, values: Array) -> None:
    position = positions[0]
    stages = position.stages
    for number in range(1, len(values)):
        place = 0
        while place + 1 < position.classes and stages[place] == stages[place + 1]:
            place += 1
        stages[place] += 1
        stages[:place] = 0
        values[number], _, _ = best_first_card(position, values)


_value_all_kernel = cached_kernel(_value_all, "Concentration's solver")


def count_positions(classes: int, copies: int) -> int:
    return math.comb((copies // 2 + 1) ** 2 + classes - 1, classes)


@lru_cache(maxsize=8)
def solve(classes: int, copies: int, players: int) -> Array:
    """The value of every position, for a board of at most `MAX_POSITIONS`. The last is the fresh board."""
    positions, values = np.zeros(1, POSITION), np.zeros(count_positions(classes, copies))
    positions["classes"], positions["alone"] = classes, players == 1
    _value_all_kernel(positions, values)
    return values
