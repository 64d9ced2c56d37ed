"""What lies behind a race: another deal of it, and the exact value of each action."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from card_envs.authoring import CARDS, RANKS, Array, InputError, Record, cached_kernel, compiled, uniform
from card_envs.games.menagerie import race_rule
from card_envs.games.menagerie.glimpses import clarity, glimpse, weigh_window
from card_envs.games.menagerie.options import LEARNER, NAME_COUNT, PLAY, MenagerieOptions
from card_envs.games.menagerie.piles import uncover
from card_envs.games.menagerie.races import draw_rival


@compiled
def _weight(state: Record, options: Record, belief: Array, rank: int) -> float:
    """How likely the turning card is to have this rank. `belief` is from the glimpses before this tick."""
    clear, shown = clarity(options, state.tick), glimpse(state, options, LEARNER, state.tick)
    now = (1 - clear) / options.ranks + clear * (shown == 1 + rank)
    return belief[rank] * now * race_rule.prior(options, state.top, state.flipper, 1 + rank)


@compiled
def redraw_race(state: Record, options: Record) -> None:
    """The learner's glimpses must have been saved."""
    total = 0.0
    for rank in range(options.ranks):
        weight = _weight(state, options, state.evidence.belief, rank)
        total += weight
        if uniform(state.streams, CARDS) * total < weight:
            state.cards[state.flipper, 0] = rank
    uncover(state, state.flipper)
    draw_rival(state, options)


def _chances_of_match(states: Array, setups: Array, belief: Array, chances: Array) -> None:
    options = setups[0].options
    for index in range(len(states)):
        state = states[index]
        if state.phase == PLAY and not state.over:
            weigh_window(state, options, state.tick, belief)
            matching = state.top[1 - state.flipper] - 1
            weight = _weight(state, options, belief, matching)
            chances[index] = weight / (weight + _weight(state, options, belief, 1 - matching))


_chances_kernel = cached_kernel(_chances_of_match)


class Solution(NamedTuple):
    """Chances of winning one race under best play."""

    chances: Array  # Of a match, at which `waiting` is known.
    in_time: Array  # [tick]: that an answer is in time.
    waiting: Array  # [tick, chance]
    a_race: float


def solution(options: MenagerieOptions) -> Solution:
    """It is refused where it would not be exact."""
    if reason := options.why_unsolvable():
        raise InputError(reason)
    return _solved(replace(options, opponents="random"))  # Opponents play no part, and may not be hashable.


@lru_cache(maxsize=2)
def _solved(options: MenagerieOptions) -> Solution:
    chances = race_rule.chances(race_rule.grid(options))
    in_time, waiting = np.zeros(options.ticks), np.zeros((options.ticks, len(chances)))
    for tick, stage in race_rule.stages(options):
        in_time[tick], waiting[tick] = stage.calling[-1], stage.waiting
    return Solution(
        chances, in_time, waiting, float(np.interp(options.match_percent / 100, chances, stage.before))
    )


def action_values(states: Array, options: MenagerieOptions, setup: Array, seat: int) -> Array:
    """The return that is still to be expected."""
    best, match, ticks, rows = (
        solution(options),
        np.zeros(len(states)),
        states["tick"],
        np.arange(len(states)),
    )
    _chances_kernel(states, setup, np.zeros(RANKS), match)
    wins, in_time = np.full((len(states), len(options.action_names(seat))), np.nan), best.in_time[ticks]
    if options.calls == "reflex":
        wins[:, 0] = in_time * match
    else:
        wins[:, NAME_COUNT - options.animals : NAME_COUNT] = 0
        wins[rows, states["name"][:, 1] - 1] = in_time * match
        wins[rows, states["name"][:, LEARNER] - 1] = np.nan
    wins[:, -2] = in_time * (1 - match)
    wins[:, -1] = [np.interp(match[row], best.chances, best.waiting[ticks[row]]) for row in rows]
    is_idle = (states["phase"] != PLAY) | states["over"]
    wins[is_idle, :-1], wins[is_idle, -1] = np.nan, 0
    return (wins + best.a_race * (options.races - states["flips"][:, np.newaxis])) / options.races
