"""`gru` and `lstm`: generic recurrent networks, which know nothing of what their inputs mean."""

import torch
from gymnasium import spaces
from torch import Tensor, nn

from card_agents.cores.state import State
from card_agents.networks.inputs import Features
from card_agents.networks.layers import Heads, linear, stack
from card_envs.engine.definition.fields import Fields


class Recurrent(nn.Module):
    """Encoder, cell, heads. All but the cell's own recurrence is computed for every step at once."""

    gates: int
    state_parts: int

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        fields: Fields | None,
        width: int = 128,
        depth: int = 1,
    ) -> None:
        super().__init__()
        self.width = width
        self.features = Features(observation_space, fields)
        self.encoder = stack(self.features.size, width, depth)
        self.from_input = linear(width, self.gates * width, 1.0)
        self.from_hidden = nn.Parameter(nn.init.orthogonal_(torch.empty(width, self.gates * width)))
        with torch.no_grad():
            self.from_input.bias[:width] = 1.0  # The first gate keeps the old state: start by remembering.
        self.heads = Heads(width, width, int(action_space.n))

    def initial_state(self, n: int) -> State:
        return tuple(self.from_hidden.new_zeros(1, n, self.width) for _ in range(self.state_parts))

    def cell(self, drive: Tensor, state: State) -> State:
        raise NotImplementedError

    def forward(self, obs: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, Tensor, State]:
        seen = self.encoder(self.features(obs))
        going_on = (~episode_start).unsqueeze(-1).float()
        state = tuple(part[0] for part in state)
        outputs = []
        for drive, keep, any_start in zip(
            self.from_input(seen), going_on, episode_start.any(1).tolist(), strict=True
        ):
            if any_start:
                state = tuple(part * keep for part in state)
            state = self.cell(drive, state)
            outputs.append(state[0])
        # The heads also get the present directly, so that the cell is free for the past.
        logits, value = self.heads(torch.stack(outputs) + seen)
        return logits, value, tuple(part.unsqueeze(0) for part in state)


class GRU(Recurrent):
    gates = 3
    state_parts = 1

    def cell(self, drive: Tensor, state: State) -> State:
        (hidden,) = state
        sizes = [2 * self.width, self.width]
        gate_drive, new_drive = drive.split(sizes, 1)
        gate_echo, new_echo = (hidden @ self.from_hidden).split(sizes, 1)
        keep, reset = torch.sigmoid(gate_drive + gate_echo).chunk(2, 1)
        return (torch.lerp(torch.tanh(torch.addcmul(new_drive, reset, new_echo)), hidden, keep),)


class LSTM(Recurrent):
    gates = 4
    state_parts = 2

    def cell(self, drive: Tensor, state: State) -> State:
        hidden, memory = state
        gates, new = torch.addmm(drive, hidden, self.from_hidden).split([3 * self.width, self.width], 1)
        keep, write, show = torch.sigmoid(gates).chunk(3, 1)
        memory = torch.addcmul(keep * memory, write, torch.tanh(new))
        return show * torch.tanh(memory), memory
