"""The batched step, for any game.

This file is a template: `game_kernels.py` runs it once for each game, with that game's `rules` and `players`.
Arrays of results are indexed `[agent, table]`; an agent is a seat that is driven from outside.
"""

from typing import Any

import numpy as np

from card_envs.engine.compiler.decorators import compiled, inlined, spliced
from card_envs.engine.definition import defaults
from card_envs.engine.definition.layout import (
    AGENT,
    CHECK_ONLY,
    ELAPSED_ROW,
    EXECUTED_ROW,
    FIRST_METRIC_ROW,
    FIRST_TRUE_ROW,
    ILLEGAL_ROW,
    RANDOM,
    RESUME_PAUSED,
    REWARD_ROW,
    STEP_ONLY,
    TERMINATED_ROW,
    TRUNCATED_ROW,
    BatchArrays,
    Results,
)
from card_envs.engine.definition.records import Array, Record
from card_envs.engine.helpers.arrays import clear, clear_rows, clear_start, copy_rows, fill
from card_envs.engine.helpers.streams import FIRST_SEAT_STREAM, OWN, derive, random_legal
from card_envs.engine.runtime.prefetch import TABLES_AHEAD, prefetch
from card_envs.engine.runtime.work_queue import next_chunk

rules: Any = globals().get("rules")
players: Any = globals().get("players")
redeal_state: Any = globals().get("redeal_state")  # Set only when `redeal` is first wanted.
# The usual seatings are known at compile time, which removes several loops from every table's step.
ONE_AGENT, ONE_SEAT = bool(globals().get("ONE_AGENT")), bool(globals().get("ONE_SEAT"))
CAN_SKIP = getattr(rules, "skip_waits", defaults.skip_waits) is not defaults.skip_waits
_REDEALT = 2**62  # The number of an episode that is never dealt.


@inlined
def _agents(setup: Record) -> int:
    return 1 if ONE_AGENT else setup.agents


@inlined
def _seats(setup: Record) -> int:
    return 1 if ONE_SEAT else setup.seats


@inlined
def _seat(setup: Record, agent: int) -> int:
    return 0 if ONE_SEAT else np.int64(setup.seat_of_agent[agent])  # type: ignore[return-value]


@inlined
def _attends(state: Record, options: Record, seat: int) -> bool:
    if rules.finished(state, options, seat):
        return False
    return state.fresh or rules.attends(state, options, seat)


@inlined
def _observe_agents(
    state: Record, setup: Record, index: int, tokens: Array, masks: Array, reports: Array
) -> None:
    """The table's rows of `tokens` and `masks` must be zeros."""
    for agent in range(_agents(setup)):
        seat, report = _seat(setup, agent), reports[agent, index]
        report.terminated = rules.finished(state, setup.options, seat)
        report.attends = _attends(state, setup.options, seat)
        rules.observe(state, setup.options, seat, tokens[agent, index])
        if report.attends:
            rules.legal(state, setup.options, seat, masks[agent, index])
        else:
            masks[agent, index, setup.wait[seat]] = 1


@inlined
def _clear_views(setup: Record, start: Any, stop: Any, tokens: Array, masks: Array) -> None:
    for agent in range(_agents(setup)):
        clear_rows(tokens[agent], start, stop)
        clear_rows(masks[agent], start, stop)


@inlined
def _prefetch_table(states: Array, memories: Array, setup: Record, index: Any) -> None:
    prefetch(states, index)
    if not ONE_SEAT:
        for seat in range(setup.seats):
            if setup.kind[seat] != AGENT:
                prefetch(memories, index * setup.seats + seat)


@inlined
def _clear(report: Record, wait: int) -> None:
    report.reward = 0.0
    report.executed = wait
    report.elapsed_ms = 0
    report.illegal = False
    report.truncated = False


@compiled
def _reset_memory(memories: Array, place: int, setup: Record, seed: Any, episode: int, seat: int) -> None:
    memories[place] = setup.blank_memory
    memories[place].stream[OWN] = derive(seed, episode, FIRST_SEAT_STREAM + seat)


@compiled
def _deal(states: Array, memories: Array, setup: Record, chosen: Record, index: int, reports: Array) -> None:
    state = states[index]
    seed, episode = state.seed, state.episode
    states[index] = setup.blank_state
    state.seed, state.episode, state.fresh = seed, episode + 1, True
    for stream in range(len(state.streams)):
        state.streams[stream] = derive(seed, episode, stream)
    for seat in range(setup.seats):
        _reset_memory(memories[index], seat, setup, seed, episode, seat)
    for agent in range(_agents(setup)):
        _clear(reports[agent, index], setup.wait[_seat(setup, agent)])
    rules.deal(state, setup.options, chosen)


@spliced
def _decide(
    memory: Record, setup: Record, knowledge: Array, seat: int, observation: Array, mask: Array
) -> int:
    if setup.kind[seat] == RANDOM:
        return random_legal(memory.stream, OWN, mask)
    if setup.is_blind[seat]:  # Otherwise it would find there what another seat saw.
        observation = setup.no_observation[: len(observation)]
    return players.act(
        memory, setup.kind[seat], setup.parameter[seat], setup.options, knowledge, observation, mask
    )


@spliced
def _ask_scripted(state: Record, memories: Array, setup: Record, knowledge: Array, scratch: Record) -> None:
    for seat in range(setup.seats):
        if setup.kind[seat] == AGENT:
            continue
        scratch.actions[seat] = setup.wait[seat]
        attends, is_idle = _attends(state, setup.options, seat), memories[seat].idle > 0
        memories[seat].idle -= attends & is_idle
        if attends & (not is_idle):
            observation, mask = scratch.observation[: setup.tokens], scratch.mask[: setup.wait[seat] + 1]
            if not setup.is_blind[seat]:
                clear_start(scratch.observation, len(observation))
                rules.observe(state, setup.options, seat, observation)
            clear_start(scratch.mask, len(mask))
            rules.legal(state, setup.options, seat, mask)
            scratch.actions[seat] = _decide(memories[seat], setup, knowledge, seat, observation, mask)


@spliced
def _skip_waits(state: Record, memories: Array, setup: Record) -> None:
    for seat in range(setup.seats):
        memories[seat].idle -= rules.skip_waits(state, setup.options, seat, memories[seat].idle)


@spliced
def _play(
    state: Record,
    memories: Array,
    setup: Record,
    knowledge: Array,
    scratch: Record,
    index: int,
    reports: Array,
) -> None:
    """Advance until an agent attends, or the learner is finished."""
    stop, before_ms = False, state.clock_ms
    while not stop:
        if not ONE_SEAT:
            _ask_scripted(state, memories, setup, knowledge, scratch)
        clear_start(scratch.rewards, _seats(setup))
        state.fresh = False
        rules.advance(state, setup.options, scratch.actions, scratch.rewards)
        stop = setup.single_advance or rules.finished(state, setup.options, _seat(setup, 0))
        for agent in range(_agents(setup)):
            seat = _seat(setup, agent)
            reports[agent, index].reward += scratch.rewards[seat]
            scratch.actions[seat] = setup.wait[seat]
            stop = stop or _attends(state, setup.options, seat)
        if CAN_SKIP and not stop:
            _skip_waits(state, memories, setup)
    for agent in range(_agents(setup)):
        reports[agent, index].elapsed_ms += state.clock_ms - before_ms


@compiled
def _all_within(actions: Array, highest: int) -> bool:
    signs = 0
    for index in range(len(actions)):  # With no exit, so that it is vectorised.
        signs |= actions[index] | (highest - actions[index])
    return signs >= 0


@spliced
def _first_refused(states: Array, setup: Record, actions: Array, masks: Array) -> int:
    for agent in range(_agents(setup)):
        wait = setup.wait[_seat(setup, agent)]
        strict = setup.refuse_illegal and (agent == 0 or setup.single_advance)
        if setup.autoreset and not strict and _all_within(actions[agent], wait):
            continue
        for index in range(len(states)):
            state, action = states[index], actions[agent, index]
            refused = action < 0 or action > wait or (not setup.autoreset and state.ended)
            if refused or (strict and not (masks[agent, index, action] or state.ended)):
                return agent * len(states) + index
    return -1


@spliced
def _take_actions(
    memories: Array,
    setup: Record,
    scratch: Record,
    actions: Array,
    masks: Array,
    index: int,
    reports: Array,
    resume: bool,
) -> None:
    for agent in range(_agents(setup)):
        seat, action = _seat(setup, agent), actions[agent, index]
        illegal = not masks[agent, index, np.uint64(action)]
        if illegal:
            # An agent's seat has no scripted player, so its stream is free for replaced actions.
            action = random_legal(memories[index, seat].stream, OWN, masks[agent, index])
        scratch.actions[seat] = action
        if not resume:
            _clear(reports[agent, index], action)
            reports[agent, index].illegal = illegal


@spliced
def _conclude(state: Record, setup: Record, index: int, reports: Array) -> None:
    learner = reports[0, index]
    state.paused = not (setup.single_advance or learner.attends or learner.terminated)
    truncated = not state.paused and 0 < setup.max_steps <= state.steps
    terminated = learner.terminated
    for agent in range(_agents(setup)):
        reports[agent, index].truncated = truncated
        if setup.single_advance and not reports[agent, index].terminated:
            terminated = False
    state.ended = terminated or truncated


@inlined
def _copy_results(
    states: Array, setup: Record, masks: Array, reports: Array, start: int, stop: int, results: Results
) -> None:
    own_masks, numbers, integers, flags = results
    copy_rows(own_masks, masks[0], start, stop)
    first_ended = len(flags) - (len(numbers) - FIRST_METRIC_ROW)
    for row in range(FIRST_TRUE_ROW, len(flags)):
        fill(flags[row, start:stop], row < first_ended)
    for row in range(FIRST_METRIC_ROW, len(numbers)):
        clear(numbers[row, start:stop])
    for index in range(np.uint64(start), np.uint64(stop)):
        report = reports[0, index]
        numbers[REWARD_ROW, index] = report.reward
        integers[EXECUTED_ROW, index], integers[ELAPSED_ROW, index] = report.executed, report.elapsed_ms
        flags[TERMINATED_ROW, index], flags[TRUNCATED_ROW, index] = report.terminated, report.truncated
        flags[ILLEGAL_ROW, index] = report.illegal
        if report.terminated | report.truncated:
            rules.measure(states[index], setup.options, _seat(setup, 0), numbers[FIRST_METRIC_ROW:, index])
            for row in range(first_ended, len(flags)):
                flags[row, index] = True


def step(arrays: BatchArrays, tokens: Array, mode: int, results: Results) -> int:
    """Do what `mode` says at the tables that this thread takes, and write their observations to `tokens`.

    Returns -1, or the flat index of the first action that is refused; then nothing has changed.
    """
    setups, knowledge, states, memories, actions, masks, reports, scratches, queue = arrays
    setup, scratch, resume = setups[0], scratches[0], mode == RESUME_PAUSED
    if mode != STEP_ONLY and not resume:
        refused = _first_refused(states, setup, actions, masks)
        if refused >= 0 or mode == CHECK_ONLY:
            return refused
    share, start, stop = next_chunk(queue, len(states), scratch.thread, 0, 0)
    while start < stop:
        # A chunk stays in the cache, and three short loops over it run faster than one long one.
        for index in range(np.uint64(start), np.uint64(stop)):
            _prefetch_table(states, memories, setup, np.int64(index) + TABLES_AHEAD)
            state = states[index]
            if resume and not state.paused:
                continue
            if state.ended:
                _deal(states, memories, setup, setup.free_deal, index, reports)
            else:
                _take_actions(memories, setup, scratch, actions, masks, index, reports, resume)
                state.steps += not resume
                _play(state, memories[index], setup, knowledge, scratch, index, reports)
        _clear_views(setup, start, stop, tokens, masks)
        for index in range(np.uint64(start), np.uint64(stop)):
            _observe_agents(states[index], setup, index, tokens, masks, reports)
            _conclude(states[index], setup, index, reports)
        if len(results.masks):
            _copy_results(states, setup, masks, reports, start, stop, results)
        share, start, stop = next_chunk(queue, len(states), share, start, stop)
    return -1


def begin(arrays: BatchArrays, tokens: Array, chosen: Array, to_deal: Array, to_observe: Array) -> None:
    """Deal some tables, and observe some."""
    setups, _, states, memories, _, masks, reports, _, _ = arrays
    for index in range(np.uint64(len(states))):
        if to_deal[index]:
            _deal(states, memories, setups[0], chosen[0], index, reports)
        if to_observe[index]:
            _clear_views(setups[0], np.int64(index), np.int64(index) + 1, tokens, masks)
            _observe_agents(states[index], setups[0], index, tokens, masks, reports)


def redeal(states: Array, memories: Array, setups: Array, seeds: Array) -> None:
    """Start every random stream afresh, then let the game redraw what is hidden."""
    for index in range(len(states)):
        state = states[index]
        # Not the streams that a reset with this seed would give, or the two would deal alike.
        state.seed = derive(seeds[index], _REDEALT, 0)
        for stream in range(len(state.streams)):
            state.streams[stream] = derive(state.seed, _REDEALT, stream)
        for seat in range(setups[0].seats):
            memories[index, seat].stream[OWN] = derive(state.seed, _REDEALT, FIRST_SEAT_STREAM + seat)
        redeal_state(state, setups[0].options)


def measure(states: Array, setups: Array, seat: int, wanted: Array, metrics: Array) -> None:
    for index in range(len(states)):
        if wanted[index]:
            # A game may leave a metric unwritten, and the memory that JAX lends is not cleared.
            for kind in range(len(metrics)):
                metrics[kind, index] = 0
            rules.measure(states[index], setups[0].options, seat, metrics[:, index])


def act(
    memories: Array,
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
    for index in range(len(memories)):
        if starts[index]:
            _reset_memory(memories, index, setups[0], seeds[index], 0, seat)
        memory, mask = memories[index], masks[index]
        action = _decide(memory, setups[0], knowledge, seat, tokens[index], mask)
        # Here a player is also shown finished tables, which at its own table it never is.
        actions[index] = action if mask[action] else random_legal(memory.stream, OWN, mask)
