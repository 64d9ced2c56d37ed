"""`delta`: the gated delta rule (Yang, Kautz and Hatamizadeh, 2024).

Each step decays the state, then moves what the key reads from it towards the value:
`S = decay * S`, then `S += rate * key^T (value - key S)`.
"""

import torch
from torch import Tensor, nn

from card_agents.cores.attention import Projections
from card_agents.cores.boundaries import positions, visibility
from card_agents.cores.state import State

CHUNK = 32  # The writes within a chunk are solved for at once, and the state carries them between chunks.


class GatedDelta(nn.Module):
    """Each head has a decay and a rate of writing, which it computes from the input."""

    def __init__(self, width: int, heads: int = 2) -> None:
        super().__init__()
        self.project = Projections(width, heads)
        self.gates = nn.Linear(width, 2 * heads)
        self.gates.bias.data[:heads] = 6.0  # Start by remembering for hundreds of steps.

    def initial_state(self, n: int) -> State:
        heads, size, like = self.project.heads, self.project.size, self.gates.weight
        return like.new_zeros(1, n, heads, size, size), like.new_zeros(1, n, dtype=torch.long)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        memory, position = state[0][0], positions(state[1], episode_start)
        queries, keys, values = self.project(x, position)
        decays, rates = self.gates(x).permute(1, 2, 0).unsqueeze(-1).chunk(2, 1)
        if len(x) == 1:  # Acting: the plain recurrence.
            memory = memory * (decays.sigmoid() * ~episode_start.view(-1, 1, 1, 1))
            memory = torch.addcmul(memory, keys.mT, rates.sigmoid() * (values - keys @ memory))
            return self.project.merge(queries @ memory), (memory.unsqueeze(0), position + 1)
        parts = queries, keys, values, nn.functional.logsigmoid(decays), rates.sigmoid()
        reads = []
        for query, key, value, log_decay, rate, place in zip(
            *(part.split(CHUNK, 2) for part in parts), position.split(CHUNK), strict=True
        ):
            # What is left at each step of the state before the chunk, and of each write within it.
            visible, faded = visibility(place, earlier=1), log_decay.cumsum(2)
            past = visible[..., :1] * faded.exp()
            within = visible[..., 1:] * (faded - faded.mT).clamp(max=0).exp()
            # Each write corrects the old state, and also the writes before it in the chunk.
            errors, overlap = rate * (value - past * (key @ memory)), rate * within * (key @ key.mT)
            writes = torch.linalg.solve_triangular(overlap, errors, upper=False, unitriangular=True)
            reads.append(past * (query @ memory) + (within * (query @ key.mT)) @ writes)
            memory = torch.addcmul((key.mT * within[:, :, -1:]) @ writes, past[:, :, -1:], memory)
        return self.project.merge(torch.cat(reads, 2)), (memory.unsqueeze(0), position[-1:] + 1)
