"""A core to copy: fast weights, a matrix memory that fades at a rate which the input chooses."""

import torch
from torch import nn
from torch.nn.functional import normalize


class Mine(nn.Module):
    def __init__(self, width, size=32):
        super().__init__()
        self.size = size
        self.project = nn.Linear(width, 3 * size, bias=False)
        self.fade = nn.Linear(width, 1)
        self.output = nn.Linear(size, width)

    def initial_state(self, n):
        return (torch.zeros(1, n, self.size, self.size),)  # Tables are on axis 1.

    def forward(self, x, state, episode_start):
        # x is [steps, tables, width]. Do all that you can for every step at once.
        query, key, value = self.project(x).unsqueeze(2).chunk(3, -1)
        query, key = normalize(query, dim=-1), normalize(key, dim=-1).mT
        keep = torch.sigmoid(self.fade(x) + 5) * ~episode_start[..., None]  # 0 clears the memory.
        memory, reads = state[0][0], []
        for q, k, v, kept in zip(query, key, value, keep.unsqueeze(-1), strict=True):
            memory = torch.addcmul(kept * memory, k, v)
            reads.append(q @ memory)
        return self.output(torch.stack(reads).squeeze(2)), (memory[None],)
