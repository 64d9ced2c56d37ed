"""`lru`: the linear recurrent unit (Orvieto et al., 2023), a bank of damped complex oscillators."""

import math

import torch
from torch import Tensor, nn

from card_agents.cores.scan import linear_scan
from card_agents.cores.state import State


class LRU(nn.Module):
    """`units` is the number of oscillators, each of which holds two real numbers.

    A linear recurrence can neither bind two inputs nor look one up, so its input and output are gated.
    """

    def __init__(self, width: int, units: int = 64) -> None:
        super().__init__()
        self.log_decay = nn.Parameter(torch.linspace(math.log(1e-3), math.log(0.5), units))
        # Slow decays get slow turns, so that some units start out holding their contents still.
        self.log_phase = nn.Parameter(self.log_decay.data + (2 * math.pi * torch.rand(units)).log())
        self.input_gate = nn.Linear(width, 2 * width)
        self.input = nn.Linear(width, 2 * units, bias=False)
        self.norm = nn.LayerNorm(2 * units)
        self.output_gate = nn.Linear(width, 2 * units)
        self.output = nn.Linear(2 * units, width)
        self.input_gate.weight.data *= 2
        self.output_gate.weight.data *= 2

    def initial_state(self, n: int) -> State:
        return (self.log_decay.new_zeros(1, n, len(self.log_decay), 2),)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        decay = self.log_decay.exp()
        keep = torch.complex(-decay, self.log_phase.exp()).exp() * ~episode_start.unsqueeze(-1)
        gain = (-torch.expm1(-2 * decay)).sqrt()  # Gives every unit the same variance under noise.
        gated = torch.mul(*self.input_gate(x).chunk(2, -1))
        drive = torch.view_as_complex(self.input(gated).unflatten(-1, (-1, 2)) * gain.unsqueeze(-1))
        hidden = torch.view_as_real(linear_scan(keep, drive, torch.view_as_complex(state[0][0].contiguous())))
        return self.output(self.norm(hidden.flatten(-2)) * self.output_gate(x)), (hidden[-1:],)
