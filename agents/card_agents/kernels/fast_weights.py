"""Compiled versions of the cores whose state is a matrix: linear attention and the gated delta rule.

No state is kept for the way back, which makes them again. Sequences are `[steps, tables, heads, size]`.
"""

from typing import Any

import numpy as np

from card_agents.kernels.layers import Dense, at_choices
from card_agents.kernels.projections import Project
from card_agents.kernels.tape import Tape
from card_agents.kernels.vectors import LANES, filled, kernel, load, sigmoid, spread, store, total
from card_agents.kernels.weights import Weights
from card_envs.engine.compiler.decorators import inlined
from card_envs.engine.definition.records import Array


class LinearAttention:
    def __init__(self, weights: Weights, core: Any) -> None:
        self._project = Project(weights, core.project)

    def __call__(self, tape: Tape, x: Array) -> Array:
        query, key, value = self._project(tape, x)
        memory, reads = tape.memory.of(self, *query.shape[2:], query.shape[3]), tape.empty(*x.shape)
        _sweep(query, key, value, False, memory, reads)

        def backward(d_reads: Array) -> tuple[Array, ...]:
            # Each gradient is linear attention too, with the roles changed.
            d_reads, gradients = d_reads.reshape(query.shape), tape.empty(3, *x.shape)
            roles = (d_reads, value, key, False), (value, d_reads, query, True), (key, query, d_reads, True)
            for inputs, gradient in zip(roles, gradients, strict=True):
                _sweep(*inputs, tape.zeros(*memory.shape), gradient)
            return tuple(gradients)

        tape.record(backward, (query, key, value), reads)
        return self._project.merge(tape, at_choices(tape, reads))


class GatedDelta:
    def __init__(self, weights: Weights, core: Any) -> None:
        self._project, self._gates = Project(weights, core.project), Dense.of(weights, core.gates)

    def __call__(self, tape: Tape, x: Array) -> Array:
        (query, key, value), logits = self._project(tape, x), self._gates(tape, x)
        memory = tape.memory.of(self, *query.shape[2:], query.shape[3])
        gates, errors, reads = tape.empty(*logits.shape), tape.empty(*x.shape), tape.empty(*x.shape)
        _delta_forward(query, key, value, logits, memory, gates, errors, reads)

        def backward(d_reads: Array) -> tuple[Array, ...]:
            (d_query, d_key, d_value), d_logits = tape.empty(3, *x.shape), tape.zeros(*logits.shape)
            scratch = tape.empty(3, *memory.shape[2:])
            _delta_backward(
                query, key, value, gates, errors, reads, d_reads, scratch, d_query, d_key, d_value, d_logits
            )
            return d_query, d_key, d_value, d_logits

        tape.record(backward, (query, key, value, logits), reads)
        return self._project.merge(tape, at_choices(tape, reads))


@inlined
def _read(state: Array, column: int, query: Array, place: int) -> Any:
    """One vector of `query @ state`, from `column` on, for the query at `place`."""
    size, even, odd = len(state), filled(0), filled(0)
    for row in range(0, size, 2):
        even += spread(query, place + row) * load(state, row * size + column)
        odd += spread(query, place + row + 1) * load(state, (row + 1) * size + column)
    return even + odd


@inlined
def _write(
    state: Array, column: int, keep: Any, key: Array, at: int, value: Any, query: Array, place: int
) -> Any:
    """One column of vectors of `state = keep * state + key^T value`, for the key at `at`. Then `_read`."""
    size, even, odd = len(state), filled(0), filled(0)
    for row in range(0, size, 2):
        upper = keep * load(state, row * size + column) + spread(key, at + row) * value
        lower = keep * load(state, (row + 1) * size + column) + spread(key, at + row + 1) * value
        store(state, row * size + column, upper)
        store(state, (row + 1) * size + column, lower)
        even, odd = even + spread(query, place + row) * upper, odd + spread(query, place + row + 1) * lower
    return even + odd


@inlined
def _four_steps(state: Array, query: Array, key: Array, value: Array, reads: Array, a: int, hop: int) -> None:
    """Write and read at `a` and at three more places, `hop` apart, with one load and store of the state."""
    size, b, c, d = len(state), a + hop, a + 2 * hop, a + 3 * hop
    for column in range(0, size, LANES):
        value_a, value_b = load(value, a + column), load(value, b + column)
        value_c, value_d = load(value, c + column), load(value, d + column)
        read_a = read_b = read_c = read_d = filled(0)
        for row in range(size):
            held = load(state, row * size + column) + spread(key, a + row) * value_a
            read_a += spread(query, a + row) * held
            held += spread(key, b + row) * value_b
            read_b += spread(query, b + row) * held
            held += spread(key, c + row) * value_c
            read_c += spread(query, c + row) * held
            held += spread(key, d + row) * value_d
            read_d += spread(query, d + row) * held
            store(state, row * size + column, held)
        store(reads, a + column, read_a)
        store(reads, b + column, read_b)
        store(reads, c + column, read_c)
        store(reads, d + column, read_d)


@kernel
def _sweep(query: Array, key: Array, value: Array, backwards: bool, memory: Array, reads: Array) -> None:
    steps, tables, heads, size = query.shape
    hop = tables * heads * size
    first, hop = ((steps - 1) * hop, -hop) if backwards else (0, hop)
    count = 0
    while count < steps:
        is_block = count + 4 <= steps
        for table in range(tables):
            for head in range(heads):
                state, at = memory[table, head], first + count * hop + (table * heads + head) * size
                if is_block:
                    _four_steps(state, query, key, value, reads, at, hop)
                    continue
                for column in range(0, size, LANES):
                    read = _write(state, column, 1, key, at, load(value, at + column), query, at)
                    store(reads, at + column, read)
        count += 4 if is_block else 1


@kernel
def _delta_forward(
    query: Array,
    key: Array,
    value: Array,
    logits: Array,
    memory: Array,
    gates: Array,
    errors: Array,
    reads: Array,
) -> None:
    """A row of `gates` holds each head's decay, and then each head's rate."""
    steps, tables, heads, size = query.shape
    for place in range(0, gates.size, LANES):
        store(gates, place, sigmoid(load(logits, place)))
    for table in range(tables):
        for head in range(heads):
            state = memory[table, head]
            for row in range(table, steps * tables, tables):
                at, keep, rate = (row * heads + head) * size, gates[row, head], gates[row, heads + head]
                for column in range(0, size, LANES):
                    error = load(value, at + column) - keep * _read(state, column, key, at)
                    store(errors, at + column, error)
                    store(reads, at + column, _write(state, column, keep, key, at, rate * error, query, at))


@kernel
def _delta_backward(
    query: Array,
    key: Array,
    value: Array,
    gates: Array,
    errors: Array,
    reads: Array,
    d_reads: Array,
    scratch: Array,
    d_query: Array,
    d_key: Array,
    d_value: Array,
    d_logits: Array,
) -> None:
    steps, tables, heads, size = query.shape
    d_state, d_state_turned, state_turned = scratch[0], scratch[1], scratch[2]
    for table in range(tables):
        for head in range(heads):
            for place in range(0, scratch.size, LANES):
                store(scratch, place, filled(0))
            # Backwards, with the state's gradient and its transpose.
            d_log_decay, later_keep = 0.0, np.float32(0)
            for row in range((steps - 1) * tables + table, -1, -tables):
                at, keep, rate = (row * heads + head) * size, gates[row, head], gates[row, heads + head]
                of_rate, of_decay = filled(0), filled(0)
                for column in range(0, size, LANES):
                    d_read = load(d_reads, at + column)
                    d_write = _write(d_state, column, later_keep, query, at, d_read, key, at)
                    of_rate += d_write * load(errors, at + column)
                    of_decay += d_read * load(reads, at + column) - rate * d_write * load(value, at + column)
                    store(d_value, at + column, rate * d_write)
                    _write(d_state, column, 1, key, at, -rate * d_write, key, at)
                for column in range(0, size, LANES):
                    asked = load(query, at + column)
                    of_write = _write(d_state_turned, column, later_keep, d_reads, at, asked, errors, at)
                    store(d_key, at + column, rate * of_write)
                    _write(d_state_turned, column, 1, d_value, at, 0 - load(key, at + column), key, at)
                # A decay scales all later reads, less what later values add to them: hence a running sum.
                d_log_decay, later_keep = d_log_decay + total(of_decay), keep
                d_logits[row, head] = d_log_decay * (1 - keep)
                d_logits[row, heads + head] = total(of_rate) * rate * (1 - rate)
            # Forwards, with the state's transpose, for the gradients of each step's two reads.
            for row in range(table, steps * tables, tables):
                at, keep, rate = (row * heads + head) * size, gates[row, head], gates[row, heads + head]
                for column in range(0, size, LANES):
                    of_read = keep * _read(state_turned, column, d_value, at)
                    store(d_key, at + column, load(d_key, at + column) - of_read)
                    written = rate * load(key, at + column)
                    store(
                        d_query,
                        at + column,
                        _write(state_turned, column, keep, errors, at, written, d_reads, at),
                    )
