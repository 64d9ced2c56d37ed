"""The race drill: separate races against the clock, which only seat 0 plays. No cards change hands."""

import math

from card_envs.authoring import (
    CARDS,
    LOTS,
    PERCEPTION,
    Array,
    Record,
    below,
    compiled,
    copy_into,
    next_word,
    uniform,
)
from card_envs.games.menagerie.calls import is_right, nearest_match, owner_of
from card_envs.games.menagerie.options import LEARNER, NOBODY, PASS, WAIT
from card_envs.games.menagerie.piles import uncover


@compiled
def draw_rival(state: Record, options: Record) -> None:
    """Its time is exponential, so that its answer is as far off on any tick as on the first."""
    ticks = -options.rival_ms * math.log(1 - uniform(state.streams, LOTS)) / options.tick_ms
    state.closes_at = min(state.tick + 1 + int(ticks), options.ticks)


@compiled
def open_race(state: Record, options: Record, flipper: int) -> None:
    own = state.cards[LEARNER, 0] = below(state.streams, CARDS, options.ranks)
    for seat in range(1, options.players):
        state.cards[seat, 0] = (own + 1 + below(state.streams, CARDS, options.ranks - 1)) % options.ranks
    if below(state.streams, CARDS, 100) < options.match_percent:
        state.cards[1 + below(state.streams, CARDS, options.players - 1), 0] = own
    for seat in range(options.players):
        uncover(state, seat)
    state.flipper, state.glimpse_key = flipper, next_word(state.streams, PERCEPTION)
    state.flips += 1
    state.flips_survived[LEARNER] = state.flips
    state.looks_at[LEARNER] = state.saved_tick = 0
    draw_rival(state, options)


@compiled
def _settle(state: Record, options: Record, action: int, tick: int) -> bool:
    """Count an answer that came in time, and say whether it was right."""
    copy_into(state.turned_top, 0, state.top, options.players)
    match = nearest_match(state, options.players, LEARNER)
    if action == PASS:
        return match == NOBODY
    named = match if options.reflex else owner_of(state, options.players, 1 + action)
    right = is_right(state, LEARNER, named)
    state.calls_made[LEARNER] += 1
    state.calling_ms[LEARNER] += tick * options.tick_ms
    state.calls_right[LEARNER] += right
    state.false_calls[LEARNER] += match == NOBODY
    state.wrong_names[LEARNER] += match != NOBODY and not right
    return right


@compiled
def answer_race(state: Record, options: Record, action: int, tick: int, rewards: Array) -> None:
    """The answer lands on `tick`. From `closes_at` on it is too late, for the rival or for the window."""
    ends = min(tick + 1, int(state.closes_at))
    state.clock_ms += min(ends * options.tick_ms, options.window_ms) - state.tick * options.tick_ms
    state.dropped += tick >= state.closes_at
    if action == WAIT and ends < state.closes_at:
        state.tick = ends
        return
    if action == WAIT or tick >= state.closes_at:
        state.races_lost[LEARNER] += 1
        tick = ends
    elif _settle(state, options, action, tick):
        state.races_won[LEARNER] += 1
        rewards[LEARNER] = 1 / options.races
    state.windows[LEARNER] += 1
    state.deciding_ms[LEARNER] += min(tick * options.tick_ms, options.window_ms)
    state.tick, state.over = 0, state.flips == options.races
    if not state.over:
        open_race(state, options, below(state.streams, LOTS, options.players))
