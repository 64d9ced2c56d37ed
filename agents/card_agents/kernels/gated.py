"""The compiled GRU and LSTM. `history` holds the state before the first step, and after each."""

from typing import Any

from card_agents.kernels.layers import Dense, Norm, at_choices
from card_agents.kernels.matmul import multiply
from card_agents.kernels.tape import Tape
from card_agents.kernels.vectors import LANES, filled, kernel, load, sigmoid, store, tanh
from card_agents.kernels.weights import Weights
from card_envs.engine.definition.records import Array


class _Gated:
    def __init__(self, weights: Weights, cell: Any, output: Any) -> None:
        self._of_input = Dense(weights, [cell.weight_ih_l0], [cell.bias_ih_l0])
        self._of_state = Dense(weights, [cell.weight_hh_l0], [cell.bias_hh_l0])
        self._norm, self._output = Norm(weights, output[0]), Dense.of(weights, output[1])
        self._units = cell.hidden_size

    def __call__(self, tape: Tape, x: Array) -> Array:
        states = self._recur(tape, self._of_input(tape, x))
        return self._output(tape, self._norm(tape, at_choices(tape, states)))

    def _recur(self, tape: Tape, gates: Array) -> Array:
        raise NotImplementedError


class GRU(_Gated):
    def __init__(self, weights: Weights, core: Any) -> None:
        super().__init__(weights, core.gru, core.output)

    def _recur(self, tape: Tape, gates: Array) -> Array:
        tables, of_state = tape.tables, tape.empty(*gates.shape)
        with tape.history(self, self._units) as history:
            _gru_forward(gates, self._of_state.weight, self._of_state.start, of_state, history)

        def backward(d_states: Array) -> tuple[Array]:
            weight, carried = self._of_state.turned(tape), tape.zeros(tables, self._units)
            _gru_backward(gates, of_state, history, weight, d_states, carried)
            self._of_state.learn_from(history[:-tables], of_state)
            return (gates,)

        tape.record(backward, (gates,), states := history[tables:])
        return states


class LSTM(_Gated):
    def __init__(self, weights: Weights, core: Any) -> None:
        super().__init__(weights, core.lstm, core.output)

    def _recur(self, tape: Tape, gates: Array) -> Array:
        tables, of_state = tape.tables, tape.empty(tape.tables, gates.shape[1])
        with tape.history(self, self._units) as history, tape.history((self, "cells"), self._units) as cells:
            _lstm_forward(gates, self._of_state.weight, self._of_state.start, of_state, history, cells)

        def backward(d_states: Array) -> tuple[Array]:
            _lstm_backward(
                gates, cells, self._of_state.turned(tape), d_states, *tape.zeros(2, tables, self._units)
            )
            self._of_state.learn_from(history[:-tables], gates)
            return (gates,)

        tape.record(backward, (gates,), states := history[tables:])
        return states


@kernel
def _gru_forward(gates: Array, weight: Array, bias: Array, of_state: Array, history: Array) -> None:
    """`gates` comes in as the input's part of each gate, and is left holding the gates."""
    tables, units = len(history) - len(gates), len(weight)
    for first in range(0, len(gates), tables):
        multiply(history[first : first + tables], False, weight, bias, of_state[first : first + tables])
        for row in range(first, first + tables):
            for unit in range(0, units, LANES):
                place, r = row * units + unit, 3 * row * units + unit
                z, n = r + units, r + 2 * units
                reset = sigmoid(load(gates, r) + load(of_state, r))
                update = sigmoid(load(gates, z) + load(of_state, z))
                new = tanh(load(gates, n) + reset * load(of_state, n))
                store(gates, r, reset)
                store(gates, z, update)
                store(gates, n, new)
                store(history, place + tables * units, new + update * (load(history, place) - new))


@kernel
def _gru_backward(
    gates: Array, of_state: Array, history: Array, weight: Array, d_states: Array, carried: Array
) -> None:
    """Leaves the gradients of the input's part and of the state's in `gates` and `of_state`."""
    tables, units = carried.shape
    for first in range(len(gates) - tables, -1, -tables):
        for row in range(first, first + tables):
            for unit in range(0, units, LANES):
                place, r = row * units + unit, 3 * row * units + unit
                z, n, own = r + units, r + 2 * units, place - first * units
                reset, update, new = load(gates, r), load(gates, z), load(gates, n)
                d_state = load(carried, own) + load(d_states, place)
                d_new = d_state * (1 - update) * (1 - new * new)
                d_update = d_state * (load(history, place) - new) * update * (1 - update)
                d_reset = d_new * load(of_state, n) * reset * (1 - reset)
                store(gates, r, d_reset)
                store(gates, z, d_update)
                store(gates, n, d_new)
                store(of_state, r, d_reset)
                store(of_state, z, d_update)
                store(of_state, n, d_new * reset)
                store(carried, own, d_state * update)
        multiply(of_state[first : first + tables], False, weight, carried, carried)


@kernel
def _lstm_forward(
    gates: Array, weight: Array, bias: Array, of_state: Array, history: Array, cells: Array
) -> None:
    """`gates` comes in as the input's part of each gate, and is left holding the gates."""
    tables, units = len(of_state), len(weight)
    for first in range(0, len(gates), tables):
        multiply(history[first : first + tables], False, weight, bias, of_state)
        for row in range(first, first + tables):
            for unit in range(0, units, LANES):
                place, i, own = row * units + unit, 4 * row * units + unit, 4 * (row - first) * units + unit
                f, g, o = i + units, i + 2 * units, i + 3 * units
                write = sigmoid(load(gates, i) + load(of_state, own))
                forget = sigmoid(load(gates, f) + load(of_state, own + units))
                new = tanh(load(gates, g) + load(of_state, own + 2 * units))
                show = sigmoid(load(gates, o) + load(of_state, own + 3 * units))
                store(gates, i, write)
                store(gates, f, forget)
                store(gates, g, new)
                store(gates, o, show)
                cell = forget * load(cells, place) + write * new
                store(cells, place + tables * units, cell)
                store(history, place + tables * units, show * tanh(cell))


@kernel
def _lstm_backward(
    gates: Array, cells: Array, weight: Array, d_states: Array, carried: Array, d_cells: Array
) -> None:
    """Leaves the gates' gradients in `gates`."""
    tables, units = carried.shape
    for first in range(len(gates) - tables, -1, -tables):
        for row in range(first, first + tables):
            for unit in range(0, units, LANES):
                place, i = row * units + unit, 4 * row * units + unit
                f, g, o, own = i + units, i + 2 * units, i + 3 * units, place - first * units
                write, forget, new, show = load(gates, i), load(gates, f), load(gates, g), load(gates, o)
                d_state, squashed = (
                    load(carried, own) + load(d_states, place),
                    tanh(load(cells, place + tables * units)),
                )
                d_cell = load(d_cells, own) + d_state * show * (1 - squashed * squashed)
                store(gates, i, d_cell * new * write * (1 - write))
                store(gates, f, d_cell * load(cells, place) * forget * (1 - forget))
                store(gates, g, d_cell * write * (1 - new * new))
                store(gates, o, d_state * squashed * show * (1 - show))
                store(d_cells, own, d_cell * forget)
                store(carried, own, filled(0))
        multiply(gates[first : first + tables], False, weight, carried, carried)
