"""The batched step, for any game.

This file is a template: `loading.py` runs it once for each game, with that game's `rules` and `players`.
Arrays of results are indexed `[lane, table]`; a lane is a seat that is driven from outside.
"""

from typing import Any

import numpy as np

from card_envs.engine.claims import claim
from card_envs.engine.jit import compiled, inlined, spliced
from card_envs.engine.records import OUTSIDE, RANDOM, Array, Record
from card_envs.engine.rulebook import clear
from card_envs.engine.streams import FIRST_SEAT_STREAM, OWN, derive, random_legal

rules: Any = globals().get("rules")
players: Any = globals().get("players")
redeal_table: Any = globals().get("redeal_table")  # Set only when `redeal` is first wanted.
ONE_LANE = bool(globals().get("ONE_LANE"))
_REDEALT = 2**62  # The number of an episode that is never dealt.


@inlined
def _lanes(setup: Record) -> int:
    # Known at compile time in the usual case, which removes four loops from every table's step.
    return 1 if ONE_LANE else setup.lanes


@inlined
def _seat(setup: Record, lane: int) -> int:
    return np.int64(setup.seat_of_lane[lane])  # type: ignore[return-value]


@inlined
def _attends(table: Record, options: Record, seat: int) -> bool:
    if rules.finished(table, options, seat):
        return False
    return table.fresh or rules.attends(table, options, seat)


@inlined
def _look(table: Record, setup: Record, seat: int, attends: bool, seen: Array, mask: Array) -> None:
    clear(seen)
    rules.observe(table, setup.options, seat, seen)
    clear(mask)
    if attends:
        rules.legal(table, setup.options, seat, mask)
    else:
        mask[setup.wait[seat]] = 1


@inlined
def _show(table: Record, setup: Record, index: int, tokens: Array, masks: Array, reports: Array) -> None:
    for lane in range(_lanes(setup)):
        seat, report = _seat(setup, lane), reports[lane, index]
        report.terminated = rules.finished(table, setup.options, seat)
        report.attends = _attends(table, setup.options, seat)
        _look(table, setup, seat, report.attends, tokens[lane, index], masks[lane, index])


@inlined
def _clear(report: Record, wait: int) -> None:
    report.reward = 0.0
    report.executed = wait
    report.elapsed_ms = 0
    report.illegal = False
    report.truncated = False


@compiled
def _wake(minds: Array, place: int, setup: Record, seed: Any, episode: int, seat: int) -> None:
    minds[place] = setup.blank_mind
    minds[place].stream[OWN] = derive(seed, episode, FIRST_SEAT_STREAM + seat)


@compiled
def _deal(tables: Array, minds: Array, setup: Record, chosen: Record, index: int, reports: Array) -> None:
    table = tables[index]
    seed, episode = table.seed, table.episode
    tables[index] = setup.blank_table
    table.seed, table.episode, table.fresh = seed, episode + 1, True
    for stream in range(len(table.streams)):
        table.streams[stream] = derive(seed, episode, stream)
    for seat in range(setup.seats):
        _wake(minds[index], seat, setup, seed, episode, seat)
    for lane in range(_lanes(setup)):
        _clear(reports[lane, index], setup.wait[_seat(setup, lane)])
    rules.deal(table, setup.options, chosen)


@spliced
def _decide(mind: Record, setup: Record, knowledge: Array, seat: int, seen: Array, mask: Array) -> int:
    if setup.kind[seat] == RANDOM:
        return random_legal(mind.stream, OWN, mask)
    return players.act(mind, setup.kind[seat], setup.parameter[seat], setup.options, knowledge, seen, mask)


@spliced
def _ask_scripted(table: Record, minds: Array, setup: Record, knowledge: Array, scratch: Record) -> None:
    for seat in range(setup.seats):
        if setup.kind[seat] == OUTSIDE:
            continue
        scratch.actions[seat] = setup.wait[seat]
        if minds[seat].idle > 0:
            minds[seat].idle -= 1
        elif _attends(table, setup.options, seat):
            seen, mask = scratch.seen[: setup.tokens], scratch.mask[: setup.wait[seat] + 1]
            _look(table, setup, seat, True, seen, mask)
            scratch.actions[seat] = _decide(minds[seat], setup, knowledge, seat, seen, mask)


@spliced
def _play(
    table: Record, minds: Array, setup: Record, knowledge: Array, scratch: Record, index: int, reports: Array
) -> None:
    """Advance until an outside seat attends, or the learner is finished."""
    stop = False
    while not stop:
        _ask_scripted(table, minds, setup, knowledge, scratch)
        for seat in range(setup.seats):
            scratch.rewards[seat] = 0.0
        table.fresh = False
        before_ms = table.clock_ms
        rules.advance(table, setup.options, scratch.actions, scratch.rewards)
        stop = setup.every_tick or rules.finished(table, setup.options, _seat(setup, 0))
        for lane in range(_lanes(setup)):
            seat = _seat(setup, lane)
            reports[lane, index].reward += scratch.rewards[seat]
            reports[lane, index].elapsed_ms += table.clock_ms - before_ms
            scratch.actions[seat] = setup.wait[seat]
            stop = stop or _attends(table, setup.options, seat)


@spliced
def _first_refused(tables: Array, setup: Record, actions: Array, masks: Array) -> int:
    for lane in range(_lanes(setup)):
        wait = setup.wait[_seat(setup, lane)]
        strict = setup.refuse_illegal and (lane == 0 or setup.every_tick)
        for index in range(len(tables)):
            table, action = tables[index], actions[lane, index]
            refused = action < 0 or action > wait or (not setup.autoreset and table.ended)
            if refused or (strict and not (masks[lane, index, action] or table.ended)):
                return lane * len(tables) + index
    return -1


@spliced
def _take_actions(
    minds: Array,
    setup: Record,
    scratch: Record,
    actions: Array,
    masks: Array,
    index: int,
    reports: Array,
    resume: bool,
) -> None:
    for lane in range(_lanes(setup)):
        seat, action = _seat(setup, lane), actions[lane, index]
        illegal = not masks[lane, index, action]
        if illegal:
            # An outside seat has no script, so its stream is free for replaced actions.
            action = random_legal(minds[index, seat].stream, OWN, masks[lane, index])
        scratch.actions[seat] = action
        if not resume:
            _clear(reports[lane, index], action)
            reports[lane, index].illegal = illegal


@spliced
def _conclude(table: Record, setup: Record, index: int, reports: Array) -> None:
    learner = reports[0, index]
    table.paused = not (setup.every_tick or learner.attends or learner.terminated)
    truncated = not table.paused and 0 < setup.max_steps <= table.steps
    terminated = learner.terminated
    for lane in range(_lanes(setup)):
        reports[lane, index].truncated = truncated
        if setup.every_tick and not reports[lane, index].terminated:
            terminated = False
    table.ended = terminated or truncated


def step(
    tables: Array,
    minds: Array,
    setups: Array,
    knowledge: Array,
    scratches: Array,
    actions: Array,
    tokens: Array,
    masks: Array,
    reports: Array,
    claims: Array,
    thread: int,
    check: bool,
    resume: bool,
) -> int:
    """Step the tables that this thread can claim, or with `resume` carry on those that are paused.

    With `check`, first look at the actions of all tables. Returns -1, or the flat index of the first action
    that is refused; then nothing has changed.
    """
    setup, scratch = setups[0], scratches[0]
    if check:
        refused = _first_refused(tables, setup, actions, masks)
        if refused >= 0:
            return refused
    share, start, stop = claim(claims, len(tables), thread, 0, 0)
    while start < stop:
        for index in range(start, stop):
            table = tables[index]
            if resume and not table.paused:
                continue
            if table.ended:
                _deal(tables, minds, setup, setup.free_deal, index, reports)
            else:
                _take_actions(minds, setup, scratch, actions, masks, index, reports, resume)
                table.steps += not resume
                _play(table, minds[index], setup, knowledge, scratch, index, reports)
            _show(table, setup, index, tokens, masks, reports)
            _conclude(table, setup, index, reports)
        share, start, stop = claim(claims, len(tables), share, start, stop)
    return -1


def begin(
    tables: Array,
    minds: Array,
    setups: Array,
    chosen: Array,
    to_deal: Array,
    to_show: Array,
    tokens: Array,
    masks: Array,
    reports: Array,
) -> None:
    """Deal some tables, and observe some."""
    for index in range(len(tables)):
        if to_deal[index]:
            _deal(tables, minds, setups[0], chosen[0], index, reports)
        if to_show[index]:
            _show(tables[index], setups[0], index, tokens, masks, reports)


def redeal(tables: Array, minds: Array, setups: Array, seeds: Array) -> None:
    """Start every random stream afresh, then let the game redraw what is hidden."""
    for index in range(len(tables)):
        table = tables[index]
        # Not the streams that a reset with this seed would give, or the two would deal alike.
        table.seed = derive(seeds[index], _REDEALT, 0)
        for stream in range(len(table.streams)):
            table.streams[stream] = derive(table.seed, _REDEALT, stream)
        for seat in range(setups[0].seats):
            minds[index, seat].stream[OWN] = derive(table.seed, _REDEALT, FIRST_SEAT_STREAM + seat)
        redeal_table(table, setups[0].options)


def measure(tables: Array, setups: Array, seat: int, wanted: Array, metrics: Array) -> None:
    for index in range(len(tables)):
        if wanted[index]:
            rules.measure(tables[index], setups[0].options, seat, metrics[:, index])


def act(
    minds: Array,
    setups: Array,
    knowledge: Array,
    seat: int,
    starts: Array,
    seeds: Array,
    tokens: Array,
    masks: Array,
    actions: Array,
) -> None:
    """Play a scripted seat away from its table, on observations alone."""
    for index in range(len(minds)):
        if starts[index]:
            _wake(minds, index, setups[0], seeds[index], 0, seat)
        mind, mask = minds[index], masks[index]
        action = _decide(mind, setups[0], knowledge, seat, tokens[index], mask)
        # Here a player is also shown finished tables, which at its own table it never is.
        actions[index] = action if mask[action] else random_legal(mind.stream, OWN, mask)
