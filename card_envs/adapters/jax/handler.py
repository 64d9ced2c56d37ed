"""What XLA calls: one game's compiled step on XLA's own buffers, with a new deal wherever a game ends.

Like `engine/runtime/kernels.py`, this file is a template that is run once for each game.
"""

from typing import Any

import numpy as np

from card_envs.adapters.jax.buffers import IN, OUT, copy_result, write_features, write_reports
from card_envs.adapters.jax.xla import ARGUMENTS, RESULTS, answered_handshake, array_at, data, size
from card_envs.engine.compiler.decorators import compiled, spliced
from card_envs.engine.definition.layout import CHOSEN_DEAL, REPORT, SCRATCH, STEP_ONLY, BatchArrays, Results
from card_envs.engine.definition.records import Array, Record
from card_envs.engine.helpers.streams import OWN, random_legal

step: Any = globals().get("step")
begin: Any = globals().get("begin")
measure: Any = globals().get("measure")
SETUP: Any = globals().get("SETUP")
STATE: Any = globals().get("STATE")
MEMORY: Any = globals().get("MEMORY")
MINOR_VERSION: Any = globals().get("MINOR_VERSION")


@compiled
def _take_actions(
    frame: int, setup: Record, states: Array, memories: Array, masks: Array, wide: Array
) -> None:
    given = array_at(data(frame, ARGUMENTS, IN.actions), len(states), np.int32)
    is_outside = array_at(data(frame, RESULTS, OUT.illegal), len(states), np.bool_)
    for index in range(len(states)):
        # A table that was never dealt is dealt by this step. That is all that a reset is.
        states[index].ended = states[index].episode == 0
        wide[0, index] = given[index]
        is_outside[index] = not 0 <= given[index] < masks.shape[2]
        if is_outside[index]:  # Nothing can be raised from here, so it is replaced like an illegal action.
            wide[0, index] = random_legal(
                memories[index, setup.seat_of_agent[0]].stream, OWN, masks[0, index]
            )


@spliced
def _measure(frame: int, setups: Array, states: Array, marked: Array) -> None:
    count = len(states)
    kinds = size(frame, RESULTS, OUT.metrics) // count
    wide = array_at(data(frame, RESULTS, OUT.wide_metrics), (kinds, count), np.float64)
    metrics = array_at(data(frame, RESULTS, OUT.metrics), (count, kinds), np.float32)
    always = array_at(data(frame, ARGUMENTS, IN.always_measures), 1, np.bool_)[0]
    for index in range(count):
        marked[index] = always or states[index].ended
    measure(states, setups, np.int64(setups[0].seat_of_agent[0]), marked, wide)
    for index in range(count):
        for kind in range(kinds):
            metrics[index, kind] = wide[kind, index] if marked[index] else 0.0


@compiled
def _no_results(frame: int) -> Results:
    anywhere = data(frame, RESULTS, OUT.scratch)
    return Results(
        array_at(anywhere, (0, 0), np.int8),
        array_at(anywhere, (0, 0), np.float64),
        array_at(anywhere, (0, 0), np.int64),
        array_at(anywhere, (0, 0), np.bool_),
    )


def handle(frame: int) -> int:
    """XLA has already put the state among the results, where it is changed in place."""
    if answered_handshake(frame, MINOR_VERSION):
        return 0
    count = size(frame, ARGUMENTS, IN.actions)
    if count == 0:
        return 0
    setups = array_at(data(frame, ARGUMENTS, IN.setup), 1, SETUP)
    setup = setups[0]
    states = array_at(data(frame, RESULTS, OUT.tables), count, STATE)
    memories = array_at(data(frame, RESULTS, OUT.memories), (count, setup.seats), MEMORY)
    masks = array_at(
        data(frame, RESULTS, OUT.masks), (1, count, size(frame, RESULTS, OUT.masks) // count), np.int8
    )
    tokens = array_at(data(frame, RESULTS, OUT.tokens), (1, count, setup.tokens), np.int16)
    actions = array_at(data(frame, RESULTS, OUT.wide_actions), (1, count), np.int64)
    reports = array_at(data(frame, RESULTS, OUT.reports), (1, count), REPORT)
    marked = array_at(data(frame, RESULTS, OUT.marked), count, np.bool_)
    scratch = array_at(data(frame, RESULTS, OUT.scratch), 1, SCRATCH)
    knowledge = array_at(
        data(frame, ARGUMENTS, IN.knowledge), size(frame, ARGUMENTS, IN.knowledge) // 8, np.float64
    )
    alone = array_at(data(frame, RESULTS, OUT.scratch), (0, 8), np.int64)
    free_deal = array_at(data(frame, ARGUMENTS, IN.free_deal), 1, CHOSEN_DEAL)

    arrays = BatchArrays(setups, knowledge, states, memories, actions, masks, reports, scratch, alone)
    scratch[0].thread = 0

    _take_actions(frame, setup, states, memories, masks, actions)
    # For a literal constant Numba would compile the step again.
    step(arrays, tokens, np.int64(STEP_ONLY), _no_results(frame))
    write_reports(frame, reports)
    _measure(frame, setups, states, marked)
    copy_result(frame, OUT.tokens, OUT.final_tokens, 2)
    copy_result(frame, OUT.masks, OUT.final_masks, 1)
    write_features(frame, tokens, OUT.final_features)
    for index in range(count):
        marked[index] = states[index].ended
    begin(arrays, tokens, free_deal, marked, marked)
    write_features(frame, tokens, OUT.features)
    return 0
