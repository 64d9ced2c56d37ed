"""Dense layers, layer norms, the embedding, and the small operations between them."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from card_agents.kernels.matmul import multiply, sum_rows, transpose
from card_agents.kernels.tape import Tape
from card_agents.kernels.vectors import LANES, filled, is_positive, kernel, load, store, total
from card_agents.kernels.weights import Weights
from card_agents.networks.inputs import Features
from card_envs.engine.compiler.decorators import inlined
from card_envs.engine.definition.records import Array

_ZEROS = np.zeros((1, 2**14), np.float32)


class Dense:
    """One or more of torch's `Linear` side by side, with zeros after them up to whole vectors."""

    def __init__(self, weights: Weights, matrices: list[Tensor], biases: list[Tensor]) -> None:
        self.weight, self._d_weight = weights.add(*matrices, is_turned=True, pad=True)
        self._bias = weights.add(*biases, pad=True) if biases else None
        self.start = _ZEROS if self._bias is None else self._bias.value[None]

    @classmethod
    def of(cls, weights: Weights, *layers: Any) -> "Dense":
        return cls(
            weights, [each.weight for each in layers], [each.bias for each in layers if each.bias is not None]
        )

    def __call__(self, tape: Tape, x: Array) -> Array:
        y = tape.empty(len(x), self.weight.shape[1])
        multiply(x, False, self.weight, self.start, y)

        def backward(d_y: Array) -> tuple[Array]:
            self.learn_from(x, d_y)
            d_x = tape.empty(*x.shape)
            multiply(d_y, False, self.turned(tape), _ZEROS, d_x)
            return (d_x,)

        tape.record(backward, (x,), y)
        return y

    def learn_from(self, x: Array, d_y: Array) -> None:
        multiply(x, True, d_y, _ZEROS, self._d_weight)
        if self._bias is not None:
            sum_rows(d_y, self._bias.gradient)

    def turned(self, tape: Tape) -> Array:
        turned = tape.empty(*self.weight.shape[::-1])
        transpose(self.weight, turned)
        return turned


class Norm:
    """torch's `LayerNorm`."""

    def __init__(self, weights: Weights, layer: Any) -> None:
        self._gain, self._bias, self._epsilon = weights.add(layer.weight), weights.add(layer.bias), layer.eps

    def __call__(self, tape: Tape, x: Array) -> Array:
        y, moments, gain = tape.empty(*x.shape), tape.empty(len(x), 2), self._gain
        _normalise(x, gain.value, self._bias.value, self._epsilon, moments, y)

        def backward(gradient: Array) -> tuple[Array]:
            _back_through_norm(x, gain.value, moments, gradient, gain.gradient, self._bias.gradient)
            return (gradient,)

        tape.record(backward, (x,), y)
        return y


class Embedding:
    """`Features` and the `Linear` after it, as a sum of rows."""

    def __init__(self, weights: Weights, features: Features, layer: nn.Linear) -> None:
        self._table = weights.add(layer.weight, is_turned=True)
        self._layout = features.offset.numpy(), features.is_category.numpy(), 1 / features.scale.numpy()

    def __call__(self, tape: Tape, tokens: Array) -> Array:
        """The tokens must come from the engine: nothing here checks that they are in their space."""
        embedded = tape.empty(len(tokens), self._table.value.shape[1])
        _gather(self._table.value, tokens, *self._layout, embedded)

        def backward(gradient: Array) -> tuple[()]:
            self._table.gradient.fill(0)
            _scatter(gradient, tokens, *self._layout, self._table.gradient)
            return ()

        tape.record(backward, (), embedded)
        return embedded


def at_choices(tape: Tape, x: Array) -> Array:
    """The rows that are wanted."""
    if len(wanted := tape.wanted) == len(x):
        return x
    chosen = x.take(wanted, 0, tape.empty(len(wanted), x.shape[1]), "clip")

    def backward(gradient: Array) -> tuple[Array]:
        d_x = tape.zeros(*x.shape)
        d_x[wanted] = gradient
        return (d_x,)

    tape.record(backward, (x,), chosen)
    return chosen


def add(tape: Tape, one: Array, other: Array) -> Array:
    def backward(gradient: Array) -> tuple[Array, Array]:
        copy = tape.empty(*one.shape)
        copy[...] = gradient
        return gradient, copy

    both = np.add(one, other, tape.empty(*one.shape))
    tape.record(backward, (one, other), both)
    return both


def times(tape: Tape, one: Array, other: Array) -> Array:
    def backward(gradient: Array) -> tuple[Array, Array]:
        return np.multiply(gradient, other, tape.empty(*one.shape)), np.multiply(gradient, one, gradient)

    product = np.multiply(one, other, tape.empty(*one.shape))
    tape.record(backward, (one, other), product)
    return product


def joined(tape: Tape, left: Array, right: Array) -> Array:
    both, cut = tape.empty(len(left), left.shape[1] + right.shape[1]), left.shape[1]
    both[:, :cut], both[:, cut:] = left, right
    tape.record(lambda gradient: (gradient[:, :cut].copy(), gradient[:, cut:].copy()), (left, right), both)
    return both


def halves_multiplied(tape: Tape, x: Array) -> Array:
    left, right = x[:, : x.shape[1] // 2], x[:, x.shape[1] // 2 :]

    def backward(gradient: Array) -> tuple[Array]:
        d_x = tape.empty(len(x), 2, left.shape[1])
        np.multiply(gradient[:, None], x.reshape(d_x.shape)[:, ::-1], d_x)
        return (d_x.reshape(x.shape),)

    product = np.multiply(left, right, tape.empty(*left.shape))
    tape.record(backward, (x,), product)
    return product


def relu(tape: Tape, x: Array) -> Array:
    """In place, so `x` must have no other use."""
    y = x.view()
    _where_positive(x, y)

    def backward(gradient: Array) -> tuple[Array]:
        _where_positive(y, gradient)
        return (gradient,)

    tape.record(backward, (x,), y)
    return y


@kernel
def _where_positive(x: Array, values: Array) -> None:
    for place in range(0, x.size, LANES):
        # A product, since choosing the value itself compiles to a masked store, which is slow with AVX2.
        store(values, place, load(values, place) * is_positive(load(x, place)))


@kernel
def _normalise(x: Array, gain: Array, bias: Array, epsilon: float, moments: Array, y: Array) -> None:
    rows, width = x.shape
    share = np.float32(1 / width)
    # Three short loops, since a row's sums would otherwise wait for each other.
    for row in range(rows):
        sums = filled(0)
        for column in range(0, width, LANES):
            sums += load(x, row * width + column)
        moments[row, 0] = total(sums) * share
    for row in range(rows):
        squares = filled(0)
        for column in range(0, width, LANES):
            deviation = load(x, row * width + column) - moments[row, 0]
            squares += deviation * deviation
        moments[row, 1] = np.float32(1) / np.sqrt(total(squares) * share + np.float32(epsilon))
    for row in range(rows):
        for column in range(0, width, LANES):
            normal = (load(x, row * width + column) - moments[row, 0]) * moments[row, 1]
            store(y, row * width + column, normal * load(gain, column) + load(bias, column))


@kernel
def _back_through_norm(
    x: Array, gain: Array, moments: Array, gradients: Array, d_gain: Array, d_bias: Array
) -> None:
    rows, width = x.shape
    share = np.float32(1 / width)
    for column in range(width):
        d_gain[column] = d_bias[column] = 0
    for row in range(rows):
        mean, inverse, sums, products = moments[row, 0], moments[row, 1], filled(0), filled(0)
        for column in range(0, width, LANES):
            place = row * width + column
            normal, gradient = (load(x, place) - mean) * inverse, load(gradients, place)
            store(d_gain, column, load(d_gain, column) + gradient * normal)
            store(d_bias, column, load(d_bias, column) + gradient)
            gradient *= load(gain, column)
            sums, products = sums + gradient, products + gradient * normal
        shift, stretch = total(sums) * share, total(products) * share
        for column in range(0, width, LANES):
            place = row * width + column
            normal, gradient = (load(x, place) - mean) * inverse, load(gradients, place) * load(gain, column)
            store(gradients, place, (gradient - shift - normal * stretch) * inverse)


@inlined
def _feature(token: int, offset: int, is_category: bool, unit: float) -> tuple[int, Any]:
    """Which feature a token sets, and to what."""
    return (offset + token, np.float32(1)) if is_category else (offset, np.float32(token) * unit)


@kernel
def _gather(table: Array, tokens: Array, offset: Array, is_category: Array, unit: Array, out: Array) -> None:
    rows, width = out.shape
    for row in range(rows):
        for column in range(0, width, LANES):
            sums = filled(0)
            for entry in range(len(offset)):
                feature, amount = _feature(tokens[row, entry], offset[entry], is_category[entry], unit[entry])
                sums += amount * load(table, feature * width + column)
            store(out, row * width + column, sums)


@kernel
def _scatter(
    gradients: Array, tokens: Array, offset: Array, is_category: Array, unit: Array, d_table: Array
) -> None:
    rows, width = gradients.shape
    for row in range(rows):
        for column in range(0, width, LANES):
            gradient = load(gradients, row * width + column)
            for entry in range(len(offset)):
                feature, amount = _feature(tokens[row, entry], offset[entry], is_category[entry], unit[entry])
                place = feature * width + column
                store(d_table, place, load(d_table, place) + amount * gradient)
