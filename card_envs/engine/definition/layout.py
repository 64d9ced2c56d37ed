"""The records that the engine shares with its kernels, besides a game's own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from card_envs.engine.definition.records import (
    MAX_ACTIONS,
    MAX_DECK_SIZE,
    MAX_DECKS,
    MAX_SEATS,
    MAX_TOKENS,
    Array,
    record,
)


def integers_record(values: Mapping[str, Any]) -> np.dtype:
    return record(
        *((k, integers_record(v) if isinstance(v, Mapping) else np.int64) for k, v in values.items())
    )


CHOSEN_DEAL = record(
    ("first_seat", np.int64),  # Negative to draw it by lot.
    ("counts", np.int64, (MAX_DECKS,)),
    ("cards", np.int8, (MAX_DECKS, MAX_DECK_SIZE)),
)


def setup_record(options: np.dtype, state: np.dtype, memory: np.dtype) -> np.dtype:
    """What all tables of a batch share."""
    return record(
        ("options", options),
        ("seats", np.int64),
        ("agents", np.int64),
        ("tokens", np.int64),
        ("max_steps", np.int64),  # 0 for no limit.
        ("autoreset", np.bool_),
        ("refuse_illegal", np.bool_),
        ("single_advance", np.bool_),  # See `Seating`.
        ("seat_of_agent", np.uint8, (MAX_SEATS,)),  # Unsigned, so that indexing with it needs no sign test.
        ("kind", np.int64, (MAX_SEATS,)),
        ("parameter", np.int64, (MAX_SEATS,)),
        ("is_blind", np.uint8, (MAX_SEATS,)),
        ("wait", np.int64, (MAX_SEATS,)),
        ("free_deal", CHOSEN_DEAL),
        ("blank_state", state),
        ("blank_memory", memory),
        ("no_observation", np.int16, (MAX_TOKENS,)),
    )


# Kinds of player. An agent is any seat that is driven from outside. A game numbers its own kinds from 1.
AGENT = -1
RANDOM = 0

REPORT = record(
    ("reward", np.float64),
    ("executed", np.int64),
    ("elapsed_ms", np.int64),
    ("illegal", np.bool_),
    ("attends", np.bool_),
    ("terminated", np.bool_),
    ("truncated", np.bool_),
)

SCRATCH = record(
    ("thread", np.int64),
    ("actions", np.int64, (MAX_SEATS,)),
    ("rewards", np.float64, (MAX_SEATS,)),
    ("observation", np.int16, (MAX_TOKENS,)),
    ("mask", np.int8, (MAX_ACTIONS,)),
)


class BatchArrays(NamedTuple):
    """What a step works on. Agents are counted from the learner, who is agent 0."""

    setup: Array  # One record.
    knowledge: Array
    states: Array  # [tables]
    memories: Array  # [tables, seats]
    actions: Array  # [agents, tables]
    masks: Array  # [agents, tables, actions]
    reports: Array  # [agents, tables]
    scratch: Array  # One record, which each thread has to itself.
    queue: Array  # The tables that threads have yet to take: see `work_queue`.


class Results(NamedTuple):
    """The learner's results of one step as new arrays, which a vector API hands out row by row."""

    masks: Array  # [tables, actions]
    numbers: Array  # [row, tables]: the reward, then each metric where the episode ended.
    integers: Array  # The executed action, and the elapsed time.
    flags: Array  # The rows named below, then rows of True, then for each metric whether it ended.


REWARD_ROW, FIRST_METRIC_ROW = range(2)
EXECUTED_ROW, ELAPSED_ROW = range(2)
TERMINATED_ROW, TRUNCATED_ROW, ILLEGAL_ROW, FIRST_TRUE_ROW = range(4)
_MASK, _INTEGER, _FLAG = map(np.dtype, (np.int8, np.int64, np.bool_))


def new_results(tables: int, actions: int, metrics: int, true_rows: int) -> Results:
    """Arrays for a step to fill."""
    numbers = np.empty((FIRST_METRIC_ROW + metrics, tables))
    flags = np.empty((FIRST_TRUE_ROW + true_rows + metrics, tables), _FLAG)
    return Results(np.empty((tables, actions), _MASK), numbers, np.empty((2, tables), _INTEGER), flags)


NO_RESULTS = new_results(0, 0, 0, 0)

# What a call of the step does. Checking comes first, so that a refused action changes no table.
CHECK_AND_STEP, CHECK_ONLY, STEP_ONLY, RESUME_PAUSED = range(4)
