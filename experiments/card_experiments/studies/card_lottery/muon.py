"""The Muon optimizer (Jordan et al., 2024) in float32. Torch's uses bfloat16, which many CPUs lack."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _ITERATIONS = 0.95, 5
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315  # The paper's Newton-Schulz coefficients.
_ADAM_RMS = 0.2  # The usual size of AdamW's updates (Liu et al., 2025), so that one rate serves both.


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with each of its singular values brought near to 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    result = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = result @ result.T
        result = _LINEAR * result + (_CUBIC * gram + _QUINTIC * gram @ gram) @ result
    return result


class Muon(torch.optim.Optimizer):
    """Nesterov momentum with orthogonalised updates. It takes only matrices."""

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                mean = self.state[matrix].setdefault("mean", torch.zeros_like(matrix))
                update = orthogonalised(matrix.grad.lerp(mean.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(update, alpha=-group["lr"] * _ADAM_RMS * math.sqrt(max(matrix.shape)))
