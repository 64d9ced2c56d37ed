"""The compiled version of `cores.attention.Projections`."""

import numpy as np

from card_agents.cores.attention import Projections
from card_agents.kernels.layers import Dense
from card_agents.kernels.tape import Tape
from card_agents.kernels.vectors import LANES, filled, kernel, load, store, total
from card_agents.kernels.weights import Weights
from card_envs.engine.definition.records import Array


class Project:
    """To queries, keys and values `[steps, tables, heads, size]`. `merge` is the way back."""

    def __init__(self, weights: Weights, layer: Projections) -> None:
        self.heads, self.size = layer.heads, layer.size
        self._dense, self._codes = (
            Dense.of(weights, layer.query_key, layer.value),
            weights.add(layer.position.weight),
        )
        self.merge = Dense.of(weights, layer.output)

    def __call__(self, tape: Tape, x: Array) -> tuple[Array, ...]:
        raw, parts = self._dense(tape, x), tape.empty(3, tape.steps, tape.tables, self.heads, self.size)
        inverse_lengths = tape.empty(len(x), 2, self.heads)
        _split(raw, self._codes.value, tape.memory.elapsed, inverse_lengths, parts)

        def backward(*gradients: Array) -> tuple[Array]:
            d_raw = tape.empty(*raw.shape)
            self._codes.gradient.fill(0)
            _back_through_split(parts, gradients, inverse_lengths, d_raw, self._codes.gradient)
            return (d_raw,)

        outputs = tuple(parts)
        tape.record(backward, (raw,), *outputs)
        return outputs


@kernel
def _split(raw: Array, codes: Array, elapsed: int, inverse_lengths: Array, parts: Array) -> None:
    rows, (tables, heads, size) = len(raw), parts.shape[2:]
    width = heads * size
    for row in range(rows):
        position = (elapsed + row // tables) % len(codes)
        for part in range(2):
            for head in range(heads):
                column, squares = part * width + head * size, filled(0)
                source, code = row * 3 * width + column, position * 2 * width + column
                for lane in range(0, size, LANES):
                    coded = load(raw, source + lane) + load(codes, code + lane)
                    squares += coded * coded
                inverse = np.float32(1) / np.sqrt(total(squares) + np.float32(1e-6))
                inverse_lengths[row, part, head], target = inverse, (part * rows + row) * width + head * size
                for lane in range(0, size, LANES):
                    store(
                        parts, target + lane, (load(raw, source + lane) + load(codes, code + lane)) * inverse
                    )
        for lane in range(0, width, LANES):
            store(parts, (2 * rows + row) * width + lane, load(raw, (3 * row + 2) * width + lane))


@kernel
def _back_through_split(
    parts: Array, gradients: tuple[Array, ...], inverse_lengths: Array, d_raw: Array, d_codes: Array
) -> None:
    tables, heads, size = parts.shape[2:]
    width = heads * size
    for row in range(len(d_raw)):
        position = row // tables % len(d_codes)
        for part in range(2):
            units, d_units = parts[part], gradients[part]
            for head in range(heads):
                source, column, products = row * width + head * size, part * width + head * size, filled(0)
                for lane in range(0, size, LANES):
                    products += load(units, source + lane) * load(d_units, source + lane)
                radial, code = total(products), position * 2 * width + column
                for lane in range(0, size, LANES):
                    gradient = load(d_units, source + lane) - radial * load(units, source + lane)
                    gradient *= inverse_lengths[row, part, head]
                    store(d_raw, row * 3 * width + column + lane, gradient)
                    store(d_codes, code + lane, load(d_codes, code + lane) + gradient)
        for lane in range(0, width, LANES):
            store(d_raw, (3 * row + 2) * width + lane, load(gradients[2], row * width + lane))
