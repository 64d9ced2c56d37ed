"""`mamba2`: the block of Mamba-2 (Dao and Gu, 2024)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from card_agents.cores.modules.parts import ShortConvolution, by_head, fading_attention, head_size, merged


class Mamba2(nn.Module):
    """Each of twice `width` channels holds `state` numbers. A time step sets decay and writing."""

    def __init__(self, width: int, state: int = 16, heads: int = 2) -> None:
        super().__init__()
        inner = heads * head_size(2 * width, heads)
        self.heads, self._sizes = heads, (inner, state, state)
        self.project = nn.Linear(width, sum(self._sizes), bias=False)
        self.convolution = ShortConvolution(sum(self._sizes))
        self.gate, self.time_step = nn.Linear(width, inner, bias=False), nn.Linear(width, heads)
        self.log_rate = nn.Parameter(torch.empty(heads, 1, 1).uniform_(1, 16).log())
        self.skip = nn.Parameter(torch.ones(heads, 1, 1))
        self.output = nn.Sequential(nn.RMSNorm(inner, eps=1e-5), nn.Linear(inner, width, bias=False))
        first_steps = torch.empty(heads).uniform_(math.log(1e-3), math.log(0.1)).exp()
        self.time_step.bias.data = first_steps.expm1().log()
        self.state_size = inner * state + self.convolution.state_size

    def forward(self, x: Tensor) -> Tensor:
        value, key, query = self.convolution(self.project(x)).split(self._sizes, -1)
        value, step = by_head(value, self.heads), by_head(functional.softplus(self.time_step(x)), self.heads)
        # All heads share the keys and the queries.
        reads = fading_attention(query[:, None], key[:, None], value * step, -self.log_rate.exp() * step)
        return self.output(merged(reads + self.skip * value) * functional.silu(self.gate(x)))
