"""Compiled versions of the cores that are linear in their state, unit by unit: minGRU and the LRU."""

from typing import Any

import numpy as np

from card_agents.kernels.layers import Dense, Norm, at_choices, halves_multiplied, joined, times
from card_agents.kernels.tape import Tape
from card_agents.kernels.vectors import LANES, kernel, load, sigmoid, store, swapped_pairs
from card_agents.kernels.weights import Weights
from card_envs.engine.definition.records import Array


class MinGRU:
    def __init__(self, weights: Weights, core: Any) -> None:
        self._first, self._second = (_GatedLayer(weights, layer) for layer in (core.first, core.second))
        self._output_gate, self._output = Dense.of(weights, core.output_gate), Dense.of(weights, core.output)

    def __call__(self, tape: Tape, x: Array) -> Array:
        lower = self._first(tape, x)
        both = at_choices(tape, joined(tape, lower, self._second(tape, joined(tape, x, lower))))
        return self._output(tape, times(tape, both, self._output_gate(tape, at_choices(tape, x))))


class _GatedLayer:
    def __init__(self, weights: Weights, layer: Any) -> None:
        self._gate_and_content, self._norm = (
            Dense.of(weights, layer.gate_and_content),
            Norm(weights, layer.norm),
        )

    def __call__(self, tape: Tape, x: Array) -> Array:
        inputs = self._gate_and_content(tape, x)
        with tape.history(self, inputs.shape[1] // 2) as history:
            _gated_forward(inputs, history)

        def backward(d_states: Array) -> tuple[Array]:
            _gated_backward(inputs, history, d_states, tape.zeros(tape.tables, history.shape[1]))
            return (inputs,)

        tape.record(backward, (inputs,), states := history[tape.tables :])
        return self._norm(tape, states)


class LRU:
    """Complex numbers lie as pairs of a real and an imaginary part."""

    def __init__(self, weights: Weights, core: Any) -> None:
        self._log_decay, self._log_phase = weights.add(core.log_decay), weights.add(core.log_phase)
        layers = core.input_gate, core.input, core.output_gate, core.output
        self._input_gate, self._input, self._output_gate, self._output = (
            Dense.of(weights, each) for each in layers
        )
        self._norm = Norm(weights, core.norm)

    def __call__(self, tape: Tape, x: Array) -> Array:
        states = self._oscillate(tape, self._input(tape, halves_multiplied(tape, self._input_gate(tape, x))))
        gate = self._output_gate(tape, at_choices(tape, x))
        return self._output(tape, times(tape, self._norm(tape, at_choices(tape, states)), gate))

    def _oscillate(self, tape: Tape, drive: Array) -> Array:
        decay, phase = np.exp(self._log_decay.value), np.exp(self._log_phase.value)
        factor, gain = np.exp(-decay + 1j * phase), np.sqrt(-np.expm1(-2 * decay))
        # What multiplies a number, the other of its pair, and its drive.
        terms = np.array([factor.real, factor.imag, gain]).repeat(2, 1)
        terms[1, ::2] *= -1
        with tape.history(self, drive.shape[1]) as history:
            _turn_forward(terms, drive, history)

        def backward(d_states: Array) -> tuple[Array]:
            d_terms = tape.zeros(*terms.shape)
            _turn_backward(terms, drive, history, d_states, tape.zeros(tape.tables, drive.shape[1]), d_terms)
            d_terms[1, ::2] *= -1
            d_real, d_imaginary, d_gain = d_terms[:, ::2] + d_terms[:, 1::2]
            d_exponent = (d_real - 1j * d_imaginary) * factor
            self._log_decay.gradient[:] = (d_gain * (1 - gain * gain) / gain - d_exponent.real) * decay
            self._log_phase.gradient[:] = -d_exponent.imag * phase
            return (drive,)

        tape.record(backward, (drive,), states := history[tape.tables :])
        return states


@kernel
def _gated_forward(inputs: Array, history: Array) -> None:
    """`inputs` holds the gates' logits and the contents, and is left holding the gates."""
    tables, units = len(history) - len(inputs), history.shape[1]
    for row in range(len(inputs)):
        for unit in range(0, units, LANES):
            place, old = 2 * row * units + unit, load(history, row * units + unit)
            gate = sigmoid(load(inputs, place))
            store(inputs, place, gate)
            store(history, (row + tables) * units + unit, old + gate * (load(inputs, place + units) - old))


@kernel
def _gated_backward(inputs: Array, history: Array, d_states: Array, carried: Array) -> None:
    """Leaves the gradients in `inputs`."""
    tables, units = carried.shape
    for row in range(len(inputs) - 1, -1, -1):
        for unit in range(0, units, LANES):
            place, own = 2 * row * units + unit, row % tables * units + unit
            gate, change = (
                load(inputs, place),
                load(inputs, place + units) - load(history, row * units + unit),
            )
            d_state = load(carried, own) + load(d_states, row * units + unit)
            store(inputs, place, d_state * change * gate * (1 - gate))
            store(inputs, place + units, d_state * gate)
            store(carried, own, d_state * (1 - gate))


@kernel
def _turn_forward(terms: Array, drive: Array, history: Array) -> None:
    tables, size = len(history) - len(drive), drive.shape[1]
    for row in range(len(drive)):
        for unit in range(0, size, LANES):
            place, old = row * size + unit, load(history, row * size + unit)
            turned = load(terms, unit) * old + load(terms, size + unit) * swapped_pairs(old)
            store(history, place + tables * size, turned + load(terms, 2 * size + unit) * load(drive, place))


@kernel
def _turn_backward(
    terms: Array, drive: Array, history: Array, d_states: Array, carried: Array, d_terms: Array
) -> None:
    """Leaves the drive's gradient in `drive`."""
    tables, size = carried.shape
    for row in range(len(drive) - 1, -1, -1):
        for unit in range(0, size, LANES):
            place, own, across, gain = (
                row * size + unit,
                row % tables * size + unit,
                size + unit,
                2 * size + unit,
            )
            old, d_state = load(history, place), load(carried, own) + load(d_states, place)
            store(d_terms, unit, load(d_terms, unit) + d_state * old)
            store(d_terms, across, load(d_terms, across) + d_state * swapped_pairs(old))
            store(d_terms, gain, load(d_terms, gain) + d_state * load(drive, place))
            store(drive, place, d_state * load(terms, gain))
            store(carried, own, d_state * load(terms, unit) + swapped_pairs(d_state * load(terms, across)))
