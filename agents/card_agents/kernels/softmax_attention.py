"""The compiled `cores.transformer`. It attends only from the steps at which there is a choice.

A cache holds a sequence as `[tables, blocks, heads, size, LANES]`: a vector is one feature of `LANES` steps.
"""

from typing import Any

import numpy as np

from card_agents.kernels.projections import Project
from card_agents.kernels.tape import Tape, aligned_zeros
from card_agents.kernels.vectors import LANES, exp, filled, kernel, largest, load, spread, store, total
from card_agents.kernels.weights import Weights
from card_envs.engine.compiler.decorators import inlined
from card_envs.engine.definition.records import Array


class Transformer:
    def __init__(self, weights: Weights, core: Any) -> None:
        self._project, self._log_sharpness = Project(weights, core.project), weights.add(core.log_sharpness)

    def __call__(self, tape: Tape, x: Array) -> Array:
        query, key, value = self._project(tape, x)
        (heads, size), elapsed, wanted = query.shape[2:], tape.memory.elapsed, tape.wanted
        blocks = -(-(elapsed + tape.steps) // LANES)
        keys = self._cache(tape, "keys", blocks, heads, size, LANES)
        values = self._cache(tape, "values", blocks * LANES, heads, size)
        _turn_into(key, elapsed, keys)
        values[:, elapsed : elapsed + tape.steps] = value.swapaxes(0, 1)
        sharpness, scratch = np.exp(self._log_sharpness.value.reshape(-1)), tape.empty(2, blocks * LANES)
        reads, order = tape.empty(len(wanted), x.shape[1]), np.argsort(wanted % tape.tables, kind="stable")
        _attend(query, keys, values, sharpness, elapsed, wanted, order, scratch[0], reads)

        def backward(d_reads: Array) -> tuple[Array, ...]:
            turned, d_query, (d_keys, d_values) = (
                tape.zeros(*keys.shape),
                tape.zeros(*x.shape),
                tape.zeros(2, *values.shape),
            )
            _turn_into(value, 0, turned)
            by_table, d_log_sharpness = tape.empty(*values.shape), self._log_sharpness.gradient.reshape(-1)
            by_table[:, : tape.steps], d_log_sharpness[:] = key.swapaxes(0, 1), 0
            sources, gradients = (query, keys, by_table, turned), (d_query, d_keys, d_values, d_log_sharpness)
            _back_through_attention(
                *sources, sharpness, wanted, order, reads, d_reads, scratch[0], scratch[1], *gradients
            )
            by_step = tape.empty(2, *query.shape)
            by_step[0], by_step[1] = (each[:, : tape.steps].swapaxes(0, 1) for each in (d_keys, d_values))
            return d_query, *by_step.reshape(2, *x.shape)

        tape.record(backward, (query, key, value), reads)
        return self._project.merge(tape, reads)

    def _cache(self, tape: Tape, name: str, length: int, *rest: int) -> Array:
        """With at least `length` along axis 1."""
        if tape.is_learning:
            return tape.zeros(tape.tables, length, *rest)
        old = tape.memory.of(key := (self, name), length, *rest)
        if old.shape[1] < length:
            tape.memory.arrays[key] = aligned_zeros(tape.tables, length + length // 2, *rest)
            tape.memory.arrays[key][:, : old.shape[1]] = old
        return tape.memory.arrays[key]


@kernel
def _turn_into(sequence: Array, elapsed: int, cache: Array) -> None:
    steps, tables, heads, size = sequence.shape
    for table in range(tables):
        for step in range(steps):
            block, lane = divmod(elapsed + step, LANES)
            for head in range(heads):
                for feature in range(size):
                    cache[table, block, head, feature, lane] = sequence[step, table, head, feature]


@inlined
def _products(cache: Array, head: int, length: int, vector: Array, at: int, out: Array) -> None:
    """Of the vector at `at` with each of one table's first `length` steps, and some after them."""
    _, heads, size, _ = cache.shape
    for first in range(0, length, LANES):
        place, even, odd = (first * heads + head * LANES) * size, filled(0), filled(0)
        for feature in range(0, size, 2):
            even += spread(vector, at + feature) * load(cache, place + feature * LANES)
            odd += spread(vector, at + feature + 1) * load(cache, place + (feature + 1) * LANES)
        store(out, first, even + odd)


@inlined
def _softmax(scores: Array, length: int, sharpness: float) -> None:
    for unseen in range(length, length + -length % LANES):
        scores[unseen] = -1e9
    top, sums = np.float32(-1e9), filled(0)
    for first in range(0, length, LANES):
        top = max(top, largest(load(scores, first)))
    for first in range(0, length, LANES):
        store(scores, first, exp((load(scores, first) - top) * sharpness))
        sums += load(scores, first)
    scale = np.float32(1) / total(sums)
    for first in range(0, length, LANES):
        store(scores, first, load(scores, first) * scale)


@inlined
def _mixed(shares: Array, length: int, rows: Array, column: int) -> Any:
    """One vector of `shares @ rows`."""
    width, even, odd = rows.shape[1] * rows.shape[2], filled(0), filled(0)
    for step in range(0, length - 1, 2):
        even += spread(shares, step) * load(rows, step * width + column)
        odd += spread(shares, step + 1) * load(rows, (step + 1) * width + column)
    if length % 2:
        even += spread(shares, length - 1) * load(rows, (length - 1) * width + column)
    return even + odd


@kernel
def _attend(
    query: Array,
    keys: Array,
    values: Array,
    sharpness: Array,
    elapsed: int,
    wanted: Array,
    order: Array,
    shares: Array,
    reads: Array,
) -> None:
    _, tables, heads, size = query.shape
    for choice in order:
        step, table = divmod(wanted[choice], tables)
        length = elapsed + step + 1
        for head in range(heads):
            _products(keys[table], head, length, query, (wanted[choice] * heads + head) * size, shares)
            _softmax(shares, length, sharpness[head])
            for column in range(head * size, (head + 1) * size, LANES):
                store(reads, choice * heads * size + column, _mixed(shares, length, values[table], column))


@kernel
def _back_through_attention(
    query: Array,
    keys: Array,
    key_rows: Array,
    turned_values: Array,
    sharpness: Array,
    wanted: Array,
    order: Array,
    reads: Array,
    d_reads: Array,
    shares: Array,
    d_scores: Array,
    d_query: Array,
    d_keys: Array,
    d_values: Array,
    d_log_sharpness: Array,
) -> None:
    _, tables, heads, size = query.shape
    width = heads * size
    for choice in order:
        step, table = divmod(wanted[choice], tables)
        length, asking, reading = step + 1, wanted[choice] * width, choice * width
        own_d_keys, own_d_values = d_keys[table], d_values[table]
        for head in range(heads):
            _products(keys[table], head, length, query, asking + head * size, shares)
            _softmax(shares, length, sharpness[head])
            _products(turned_values[table], head, length, d_reads, reading + head * size, d_scores)
            means, of_sharpness = filled(0), filled(0)
            for column in range(head * size, (head + 1) * size, LANES):
                means += load(reads, reading + column) * load(d_reads, reading + column)
            mean = total(means)
            for first in range(0, length, LANES):
                store(d_scores, first, sharpness[head] * load(shares, first) * (load(d_scores, first) - mean))
            for column in range(head * size, (head + 1) * size, LANES):
                asked, d_read = load(query, asking + column), load(d_reads, reading + column)
                d_asked = _mixed(d_scores, length, key_rows[table], column)
                store(d_query, asking + column, d_asked)
                of_sharpness += asked * d_asked
                for seen in range(length):
                    place = seen * width + column
                    store(own_d_keys, place, load(own_d_keys, place) + spread(d_scores, seen) * asked)
                    store(own_d_values, place, load(own_d_values, place) + spread(shares, seen) * d_read)
            d_log_sharpness[head] += total(of_sharpness)
