"""What one call of the handler takes and gives, in order. The state comes first in both."""

from typing import Any, NamedTuple

import numpy as np

from card_envs.adapters.jax.xla import ARGUMENTS, RESULTS, array_at, data, size
from card_envs.engine.compiler.decorators import compiled
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.encoding import PLAN, write_row

STATE_BUFFERS = 3


class Arguments(NamedTuple):
    tables: Any
    memories: Any
    masks: Any
    actions: Any
    # The same for all tables.
    setup: Any
    free_deal: Any
    knowledge: Any
    plan: Any
    always_measures: Any


class Results(NamedTuple):
    """A buffer that is not wanted, such as `features` where the encoding is tokens, has no elements."""

    tables: Any
    memories: Any
    masks: Any
    tokens: Any
    features: Any
    final_tokens: Any
    final_features: Any
    final_masks: Any
    reward: Any
    executed: Any
    elapsed_ms: Any
    illegal: Any
    terminated: Any
    truncated: Any
    metrics: Any
    # Working space, since compiled code cannot allocate.
    wide_actions: Any
    wide_metrics: Any
    reports: Any
    scratch: Any
    marked: Any


# The place of each buffer.
IN, OUT = Arguments(*range(len(Arguments._fields))), Results(*range(len(Results._fields)))
_PLAN_BYTES = PLAN.itemsize


@compiled
def write_reports(frame: int, reports: Array) -> None:
    """Spread the records of a step over one result for each of their members."""
    count = reports.shape[1]
    reward = array_at(data(frame, RESULTS, OUT.reward), count, np.float32)
    executed = array_at(data(frame, RESULTS, OUT.executed), count, np.int32)
    elapsed_ms = array_at(data(frame, RESULTS, OUT.elapsed_ms), count, np.int32)
    illegal = array_at(data(frame, RESULTS, OUT.illegal), count, np.bool_)
    terminated = array_at(data(frame, RESULTS, OUT.terminated), count, np.bool_)
    truncated = array_at(data(frame, RESULTS, OUT.truncated), count, np.bool_)
    for index in range(count):
        report = reports[0, index]
        reward[index], executed[index], elapsed_ms[index] = report.reward, report.executed, report.elapsed_ms
        illegal[index] |= report.illegal
        terminated[index], truncated[index] = report.terminated, report.truncated


@compiled
def copy_result(frame: int, source: int, target: int, element_bytes: int) -> None:
    """Copy one result into another, if that is wanted."""
    count = size(frame, RESULTS, target) * element_bytes
    old, new = (
        array_at(data(frame, RESULTS, source), count, np.uint8),
        array_at(data(frame, RESULTS, target), count, np.uint8),
    )
    for place in range(count):
        new[place] = old[place]


@compiled
def write_features(frame: int, tokens: Array, target: int) -> None:
    """Encode the tokens into a result, if that is wanted."""
    count = tokens.shape[1]
    width = size(frame, RESULTS, target) // count
    plan = array_at(data(frame, ARGUMENTS, IN.plan), size(frame, ARGUMENTS, IN.plan) // _PLAN_BYTES, PLAN)
    features = array_at(data(frame, RESULTS, target), (count, width), np.float32)
    for index in range(count if width else 0):
        write_row(tokens[0, index], plan, features[index])
