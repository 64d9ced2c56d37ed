"""`mingru`: a GRU whose gate reads the input alone (Feng et al., 2024), so that it runs as one scan."""

import torch
from torch import Tensor, nn

from card_agents.cores.scan import gated_memory
from card_agents.cores.state import State


class MinGRU(nn.Module):
    """Two layers of `units`. A layer never sees its own state, so only the second's gates can depend on the
    past. An output gate lets the input choose what to read from both."""

    def __init__(self, width: int, units: int = 64) -> None:
        super().__init__()
        self.first, self.second = _Layer(width, units), _Layer(width + units, units)
        self.output_gate = nn.Linear(width, 2 * units)
        self.output = nn.Linear(2 * units, width)
        self.output_gate.weight.data *= 2

    def initial_state(self, n: int) -> State:
        return (self.output.weight.new_zeros(2, n, self.output.in_features // 2),)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        lower, lower_state = self.first(x, state[0][0], episode_start)
        upper, upper_state = self.second(torch.cat([x, lower], -1), state[0][1], episode_start)
        y = self.output(torch.cat([lower, upper], -1) * self.output_gate(x))
        return y, (torch.stack([lower_state, upper_state]),)


class _Layer(nn.Module):
    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.gate_and_content = nn.Linear(inputs, 2 * units)
        self.norm = nn.LayerNorm(units)
        self.gate_and_content.weight.data *= 2
        self.gate_and_content.bias.data[:units] = torch.linspace(0, -4, units)  # Memories of many lengths.

    def forward(self, x: Tensor, before: Tensor, episode_start: Tensor) -> tuple[Tensor, Tensor]:
        gate, content = self.gate_and_content(x).chunk(2, -1)
        hidden = gated_memory(gate.sigmoid(), content, before, episode_start)
        return self.norm(hidden), hidden[-1]
