"""`lstm`: long short-term memory (Hochreiter and Schmidhuber, 1997), as torch implements it."""

import torch
from torch import Tensor, nn

from card_agents.cores.boundaries import unbroken_runs
from card_agents.cores.state import State


class LSTM(nn.Module):
    """`units` is the size of the hidden state, and of the cell."""

    def __init__(self, width: int, units: int = 64) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, units)
        self.output = nn.Sequential(nn.LayerNorm(units), nn.Linear(units, width))
        # At torch's own scale the cell starts out almost linear, and so cannot bind one input to another.
        self.lstm.get_parameter("weight_ih_l0").data *= 3
        # The first two gates write and keep. Start the units with memories of many lengths.
        keep = torch.linspace(0, 5, units)
        self.lstm.get_parameter("bias_hh_l0").data[: 2 * units] = torch.cat([-keep / 2, keep])

    def initial_state(self, n: int) -> State:
        return tuple(
            self.lstm.get_parameter("bias_hh_l0").new_zeros(1, n, self.lstm.hidden_size) for _ in range(2)
        )

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        outputs, runs = [], unbroken_runs(episode_start)
        for inputs, starts in zip(x.split(runs), episode_start.split(runs), strict=True):
            output, state = self.lstm(inputs, tuple(part * ~starts[0, :, None] for part in state))
            outputs.append(output)
        return self.output(torch.cat(outputs)), state
