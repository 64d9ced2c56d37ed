"""Models as they are usually written, from [batch, time, width] to the same shape.

card-envs rank plain_models:gru "plain_models:DeltaRule(most=[1, 2])" --quick
"""

import torch
from torch import nn
from torch.nn import functional


def gru(width, layers=1):
    return nn.GRU(width, width, layers, batch_first=True)


class DeltaRule(nn.Module):
    """Each step moves what its key reads from a matrix towards its value, at a rate of up to `most`.

    Above 1, a step can reflect the state as well as overwrite it (Grazzi et al., 2024).
    """

    def __init__(self, width, heads=8, most=1.0):
        super().__init__()
        self.heads, self.most, self.state_size = heads, most, width**2 // heads
        self.project = nn.Linear(width, 3 * width)
        self.rate = nn.Linear(width, heads)
        self.output = nn.Linear(width, width)

    def forward(self, x):
        query, key, value = self.project(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        query, key = functional.normalize(query, dim=-1), functional.normalize(key, dim=-1)
        rate = self.most * self.rate(x).sigmoid().mT.unsqueeze(-1)
        memory, reads = x.new_zeros(*key.shape[:2], key.shape[-1], key.shape[-1]), []
        # The writes of 32 steps are solved for at once.
        for q, k, v, r in zip(*(each.split(32, 2) for each in (query, key, value, rate)), strict=True):
            errors = r * (v - k @ memory)
            writes = torch.linalg.solve_triangular(r * (k @ k.mT), errors, upper=False, unitriangular=True)
            reads.append(q @ memory + (q @ k.mT).tril() @ writes)
            memory = memory + k.mT @ writes
        return self.output(torch.cat(reads, 2).transpose(1, 2).flatten(2))
