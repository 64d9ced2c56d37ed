"""`gru`: the gated recurrent unit (Cho et al., 2014), as torch implements it."""

import torch
from torch import Tensor, nn

from card_agents.cores.boundaries import unbroken_runs
from card_agents.cores.state import State


class GRU(nn.Module):
    """`units` is the size of the hidden state."""

    def __init__(self, width: int, units: int = 64) -> None:
        super().__init__()
        self.gru = nn.GRU(width, units)
        self.output = nn.Sequential(nn.LayerNorm(units), nn.Linear(units, width))
        # At torch's own scale the cell starts out almost linear, and so cannot bind one input to another.
        self.gru.get_parameter("weight_ih_l0").data *= 3
        # The second gate keeps the old state. Start its units with memories of many lengths.
        self.gru.get_parameter("bias_hh_l0").data[units : 2 * units] = torch.linspace(0, 5, units)

    def initial_state(self, n: int) -> State:
        return (self.gru.get_parameter("bias_hh_l0").new_zeros(1, n, self.gru.hidden_size),)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        (hidden,), outputs, runs = state, [], unbroken_runs(episode_start)
        for inputs, starts in zip(x.split(runs), episode_start.split(runs), strict=True):
            output, hidden = self.gru(inputs, hidden * ~starts[0, :, None])
            outputs.append(output)
        return self.output(torch.cat(outputs)), (hidden,)
