"""A copy of a network's weights in one flat array, and Adam on that array."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from card_agents.kernels.tape import aligned_zeros
from card_agents.kernels.vectors import LANES, filled, kernel, load, sqrt, store, total
from card_envs.engine.definition.records import Array

_MOMENTS = ("exp_avg", "exp_avg_sq")
_ROOM_TO_PAD = 2**16


class Weight(NamedTuple):
    value: Array
    gradient: Array


class Weights:
    """Layers lay their weights out here as suits them. `pull` and `push` copy from and to torch's own."""

    def __init__(self, most: int) -> None:
        # Values, gradients and Adam's two moments.
        self._flat, self._used = aligned_zeros(4, (most + _ROOM_TO_PAD) // LANES * LANES), 0
        self._views: list[tuple[Tensor, Array]] = []
        self._steps, self._has_gradients = 0, False

    def add(self, *parameters: Tensor, is_turned: bool = False, pad: bool = False) -> Weight:
        """One weight from parameters joined along their first axis, which `pad` fills up to whole vectors.
        `is_turned` transposes the result."""
        rows, rest = sum(map(_rows, parameters)), tuple(parameters[0].shape[1:])
        rows += pad * (-rows % LANES)
        size, first = rows * math.prod(rest), 0
        laid = self._flat[:, self._used : self._used + size].reshape(
            4, *((*rest, rows) if is_turned else (rows, *rest))
        )
        self._used += size + -size % LANES
        for parameter in parameters:
            as_torch = laid.swapaxes(1, -1) if is_turned else laid
            self._views.append(
                (parameter, as_torch[:, first : first + _rows(parameter)].reshape(4, *parameter.shape))
            )
            first += _rows(parameter)
        return Weight(laid[0], laid[1])

    def pull(self) -> None:
        for parameter, view in self._views:
            view[0] = parameter.numpy(force=True)

    def pull_moments(self, optimizer: torch.optim.Optimizer) -> None:
        for parameter, view in self._views:
            if state := optimizer.state.get(parameter):
                view[2:], self._steps = [state[name].numpy() for name in _MOMENTS], int(state["step"])

    def push(self, optimizer: torch.optim.Optimizer) -> None:
        """Bring torch's weights and its Adam up to date, so that they can play, be saved and go on."""
        step = torch.tensor(float(self._steps))
        for parameter, view in self._views:
            parameter.numpy(force=True)[...] = view[0]
            moments = torch.tensor(view[2:])
            optimizer.state[parameter] = {"step": step.clone(), **dict(zip(_MOMENTS, moments, strict=True))}

    @contextmanager
    def adding_gradients(self) -> Iterator[None]:
        """Layers write their gradients. This adds those of any earlier passes since `descend`."""
        gradients = self._flat[1, : self._used]
        earlier = gradients.copy() if self._has_gradients else None
        yield
        if earlier is not None:
            gradients += earlier
        self._has_gradients = True

    def descend(self, optimizer: torch.optim.Optimizer, max_grad_norm: float) -> None:
        """One step of Adam at the optimizer's settings, on gradients clipped as `clip_grad_norm_` clips."""
        (group,) = optimizer.param_groups
        first, second = group["betas"]
        self._steps, self._has_gradients = self._steps + 1, False
        _adam(
            self._flat,
            self._used,
            self._steps,
            float(group["lr"]),
            first,
            second,
            group["eps"],
            max_grad_norm,
        )


def _rows(parameter: Tensor) -> int:
    return len(parameter) if parameter.dim() else 1


@kernel
def _adam(
    flat: Array,
    size: int,
    step: int,
    rate: float,
    first: float,
    second: float,
    epsilon: float,
    max_norm: float,
) -> None:
    values, gradients, means, squares = flat[0], flat[1], flat[2], flat[3]
    sums = filled(0)
    for place in range(0, size, LANES):
        sums += load(gradients, place) * load(gradients, place)
    scale = min(max_norm / (np.sqrt(total(sums)) + 1e-6), 1.0)
    stride, correction = rate / (1 - first**step), 1 / np.sqrt(1 - second**step)
    for place in range(0, size, LANES):
        gradient = scale * load(gradients, place)
        mean = first * load(means, place) + (1 - first) * gradient
        square = second * load(squares, place) + (1 - second) * gradient * gradient
        store(means, place, mean)
        store(squares, place, square)
        store(values, place, load(values, place) - stride * mean / (sqrt(square) * correction + epsilon))
