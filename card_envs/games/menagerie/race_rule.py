"""When to answer in a race: backward induction over the tick and the log-odds of a match.

With two players, two ranks and a `clarity`, each glimpse moves the log-odds by one fixed step, the grid here
holds every value that they can take, and the rule is exactly the best. Otherwise it is an approximation, in
which a glimpse to come counts only as the matching rank or another.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from card_envs.authoring import Array, Record, compiled
from card_envs.games.menagerie.options import MenagerieOptions

_SURE, _WIDEST_STEP = 20.0, 0.1  # In log-odds. The grid's ends stand for certainty.


class Stage(NamedTuple):
    """At each log-odds of the grid, the chance of winning the race by each kind of action on one tick."""

    calling: Array
    passing: Array
    waiting: Array
    before: Array  # By the best action, before the tick's glimpse.


@compiled
def prior(options: Record, top: Array, flipper: int, rank: int) -> float:
    """How likely the races' dealing makes the cards at rest, if the turning one shows as `rank` in `top`."""
    own, matches = rank if flipper == 0 else top[0], 0
    for seat in range(1, options.players):
        matches += (rank if seat == flipper else top[seat]) == own
    if matches == 1:
        return options.match_percent * (options.ranks - 1) / (options.players - 1)
    return 100.0 - options.match_percent if matches == 0 else 0.0


def _shifts(options: MenagerieOptions, tick: int) -> Iterator[tuple[float, float]]:
    """For a glimpse of the matching rank and for one of another: its chance with a match, and without."""
    clear = options.clarity_at(tick)
    by_noise = (1 - clear) / options.ranks
    yield from ((clear + by_noise, by_noise), (1 - clear - by_noise, 1 - by_noise))


def glimpse_weight(options: MenagerieOptions) -> float:
    """What a first glimpse of the matching rank adds to the log-odds."""
    with_match, without = next(_shifts(options, 0))
    return math.log(with_match / without) if without else _SURE


def first_log_odds(options: MenagerieOptions) -> float:
    """Before any glimpse. A race that is certain lies at an end of the grid, wherever its middle is."""
    percent = options.match_percent
    return math.log(percent / (100 - percent)) if 0 < percent < 100 else 0.0


def grid(options: MenagerieOptions) -> Array:
    """The log-odds at which the rule is solved."""
    step = glimpse_weight(options) / math.ceil(glimpse_weight(options) / _WIDEST_STEP)
    count = math.ceil(_SURE / step)
    return first_log_odds(options) + step * np.arange(-count, count + 1)


def chances(log_odds: Array) -> Array:
    """The chance of a match at each point of a grid."""
    return np.r_[0, 1 / (1 + np.exp(-log_odds[1:-1])), 1]


def stages(options: MenagerieOptions) -> Iterator[tuple[int, Stage]]:
    """From the window's last tick back to its first."""
    log_odds, late = grid(options), options.latency_ms // options.tick_ms
    match, lasts = chances(log_odds), math.exp(-options.tick_ms / options.rival_ms)
    ahead: dict[int, Array] = {}
    for tick in reversed(range(options.ticks)):
        in_time = lasts**late * (tick + late < options.ticks)
        waiting = lasts ** (late + 1) * ahead.pop(tick + late + 1, 0 * match)
        best, before = np.maximum(in_time * np.maximum(match, 1 - match), waiting), 0 * match
        for with_match, without in _shifts(options, tick):
            shift = math.log(max(with_match, 1e-300) / max(without, 1e-300))
            before += (match * with_match + (1 - match) * without) * np.interp(
                log_odds + shift, log_odds, best
            )
        before[[0, -1]] = best[[0, -1]]
        ahead[tick] = before
        yield tick, Stage(in_time * match, in_time * (1 - match), waiting, before)


def bounds(options: MenagerieOptions) -> Array:
    """`[tick, 2]`: it is best to wait while the chance of a match lies between the two."""
    return _bounds(replace(options, opponents="random")).copy()  # Opponents may not be hashable.


@lru_cache(maxsize=32)
def _bounds(options: MenagerieOptions) -> Array:
    match, found = chances(grid(options)), np.full((options.ticks, 2), 0.5)
    for tick, stage in stages(options):
        if len(waits := np.flatnonzero(stage.waiting > np.maximum(stage.calling, stage.passing) + 1e-12)):
            # Halfway between two points of the grid, so that no rounding can matter.
            found[tick] = match[waits[0] - 1 : waits[0] + 1].mean(), match[waits[-1] : waits[-1] + 2].mean()
    return found
