"""`mingru`: a GRU whose gate reads the input alone (Feng et al., 2024), so that it runs as one scan."""

import torch
from torch import Tensor, nn

from card_agents.networks.inputs import State
from card_agents.networks.scan import gated_memory


class MinGRU(nn.Module):
    """`units` is the size of the hidden state. The recurrence never sees that state, so an output gate lets
    the input choose what to read from it."""

    def __init__(self, width: int, units: int = 128) -> None:
        super().__init__()
        self.gate = nn.Linear(width, units)
        self.content = nn.Linear(width, units)
        self.norm = nn.LayerNorm(units)
        self.output_gate = nn.Linear(width, units)
        self.output = nn.Linear(units, width)
        self.gate.weight.data *= 2
        self.output_gate.weight.data *= 2
        self.gate.bias.data = torch.linspace(0, -4, units)  # Memories of many lengths.

    def initial_state(self, n: int) -> State:
        return (self.output.weight.new_zeros(1, n, self.output.in_features),)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        hidden = gated_memory(self.gate(x).sigmoid(), self.content(x), state[0][0], episode_start)
        return self.output(self.norm(hidden) * self.output_gate(x)), (hidden[-1:],)
