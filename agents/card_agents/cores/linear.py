"""`linear`: linear attention (Katharopoulos et al., 2020). Its state is the sum of key-value products."""

import torch
from torch import Tensor, nn

from card_agents.cores.attention import Projections
from card_agents.cores.boundaries import positions, visibility
from card_agents.cores.state import State

CHUNK = 64  # Attention is quadratic within a chunk, and the state carries it between chunks.


class LinearAttention(nn.Module):
    """Queries and keys have unit length. Nothing decays, and nothing is gated."""

    def __init__(self, width: int, heads: int = 2) -> None:
        super().__init__()
        self.project = Projections(width, heads)

    def initial_state(self, n: int) -> State:
        heads, size, like = self.project.heads, self.project.size, self.project.value.weight
        return like.new_zeros(1, n, heads, size, size), like.new_zeros(1, n, dtype=torch.long)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        memory, position = state[0][0], positions(state[1], episode_start)
        queries, keys, values = self.project(x, position)
        if len(x) == 1:  # Acting: the plain recurrence.
            memory = torch.addcmul(memory * ~episode_start.view(-1, 1, 1, 1), keys.mT, values)
            return self.project.merge(queries @ memory), (memory.unsqueeze(0), position + 1)
        chunks = (part.split(CHUNK, 2) for part in (queries, keys, values))
        reads = []
        for query, key, value, place in zip(*chunks, position.split(CHUNK), strict=True):
            # Column 0 stands for all that came before the chunk.
            visible = visibility(place, earlier=1).to(x.dtype)
            past, within = visible[..., :1], visible[..., 1:]
            reads.append(past * (query @ memory) + (within * (query @ key.mT)) @ value)
            memory = torch.addcmul((key.mT * within[:, :, -1:]) @ value, past[:, :, -1:], memory)
        return self.project.merge(torch.cat(reads, 2)), (memory.unsqueeze(0), position[-1:] + 1)
