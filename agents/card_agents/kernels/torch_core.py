"""A core that has no compiled version, run by torch between the compiled layers."""

from typing import Any

import torch

from card_agents.kernels.layers import at_choices
from card_agents.kernels.tape import Tape
from card_agents.kernels.weights import Weights
from card_envs.engine.definition.records import Array


class TorchCore:
    def __init__(self, weights: Weights, core: Any) -> None:
        self._core, self._parameters = core, [each for each in core.parameters() if each.requires_grad]
        self._weights = [weights.add(each) for each in self._parameters]

    def __call__(self, tape: Tape, x: Array) -> Array:
        memory = tape.memory
        if tape.is_learning:  # Adam has moved the copies since the last pass.
            with torch.no_grad():
                for parameter, weight in zip(self._parameters, self._weights, strict=True):
                    parameter.copy_(torch.from_numpy(weight.value).view(parameter.shape))
        # A copy, since the core may keep its input in its state.
        inputs = torch.from_numpy(x.reshape(tape.steps, tape.tables, -1).copy()).requires_grad_(
            tape.is_learning
        )
        starts = torch.zeros(tape.steps, tape.tables, dtype=torch.bool)
        starts[0] = memory.elapsed == 0
        with torch.set_grad_enabled(tape.is_learning):
            state = tuple(self._core.initial_state(tape.tables)) if memory.state is None else memory.state
            outputs, memory.state = self._core(inputs.clone(), state, starts)
            outputs = outputs.float()

        def backward(d_y: Array) -> tuple[Array]:
            sources, d_outputs = [inputs, *self._parameters], torch.from_numpy(d_y).view(outputs.shape)
            d_inputs, *gradients = (
                torch.autograd.grad(outputs, sources, d_outputs, materialize_grads=True)
                if outputs.requires_grad
                else map(torch.zeros_like, sources)
            )
            for weight, gradient in zip(self._weights, gradients, strict=True):
                weight.gradient[...] = gradient.numpy()
            return (d_inputs.numpy().reshape(x.shape).copy(),)

        y = outputs.contiguous().numpy(force=True).reshape(x.shape)
        tape.record(backward, (x,), y)
        return at_choices(tape, y)
