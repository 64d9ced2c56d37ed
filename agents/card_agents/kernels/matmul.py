"""Products of float32 matrices whose rows are whole vectors."""

from card_agents.kernels.vectors import LANES, filled, kernel, load, spread, store
from card_envs.engine.definition.records import Array

TILE_ROWS = 6  # A product of fewer rows takes as long as one of this many.
_DEPTH = 64  # Terms of a sum that are taken at once, so that their part of both matrices stays in the cache.


@kernel
def multiply(left: Array, is_transposed: bool, right: Array, start: Array, out: Array) -> None:
    """`out = start + left @ right`, six rows at a time. `start` is a single row, or `out` itself."""
    (rows, columns), terms = out.shape, len(right)
    down, along = (1, left.shape[1]) if is_transposed else (left.shape[1], 1)
    for first in range(0, max(terms, 1), _DEPTH):
        source = start if first == 0 else out
        pitch = columns if len(source) > 1 else 0
        for a in range(0, rows, TILE_ROWS):
            # The last tile repeats the last row, rather than running past it.
            b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)
            e, f = min(a + 4, rows - 1), min(a + 5, rows - 1)
            for column in range(0, columns, LANES):
                sum_a, sum_b = load(source, a * pitch + column), load(source, b * pitch + column)
                sum_c, sum_d = load(source, c * pitch + column), load(source, d * pitch + column)
                sum_e, sum_f = load(source, e * pitch + column), load(source, f * pitch + column)
                for term in range(first, min(first + _DEPTH, terms)):
                    factors, place = load(right, term * columns + column), term * along
                    sum_a += spread(left, a * down + place) * factors
                    sum_b += spread(left, b * down + place) * factors
                    sum_c += spread(left, c * down + place) * factors
                    sum_d += spread(left, d * down + place) * factors
                    sum_e += spread(left, e * down + place) * factors
                    sum_f += spread(left, f * down + place) * factors
                store(out, a * columns + column, sum_a)
                store(out, b * columns + column, sum_b)
                store(out, c * columns + column, sum_c)
                store(out, d * columns + column, sum_d)
                store(out, e * columns + column, sum_e)
                store(out, f * columns + column, sum_f)


@kernel
def sum_rows(rows: Array, out: Array) -> None:
    for column in range(0, len(out), LANES):
        sums = filled(0)
        for row in range(len(rows)):
            sums += load(rows, row * len(out) + column)
        store(out, column, sums)


@kernel
def transpose(matrix: Array, out: Array) -> None:
    for row in range(len(out)):
        for column in range(len(matrix)):
            out[row, column] = matrix[column, row]
