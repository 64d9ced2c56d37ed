"""`none`: no memory. The floor that every other core has to beat."""

import torch
from torch import Tensor, nn

from card_agents.cores.state import State


class NoMemory(nn.Module):
    """Adds nothing to the residual stream, so the agent acts on the present observation alone."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def initial_state(self, n: int) -> State:
        return ()

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        return torch.zeros_like(x), state
