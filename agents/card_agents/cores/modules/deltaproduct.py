"""`deltaproduct`: DeltaProduct (Siems et al., 2025), with negative eigenvalues and no forget gate."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from card_agents.cores.modules.parts import CHUNK, ShortConvolution, by_head, head_size, merged


class DeltaProduct(nn.Module):
    """Each step makes so many `writes` by the delta rule, `S += rate * key^T (value - key S)`.

    A rate lies between 0 and 2, so a write can reflect the state, and two can turn it.
    """

    def __init__(self, width: int, heads: int = 4, writes: int = 2) -> None:
        super().__init__()
        size = head_size(width, heads)
        self.heads, self.writes, self._sizes = heads, writes, (width, writes * width, writes * width)
        self.project = nn.Linear(width, sum(self._sizes), bias=False)
        self.convolution = ShortConvolution(sum(self._sizes), bias=False)
        self.rate = nn.Linear(width, writes * heads, bias=False)
        self.norm, self.output = nn.RMSNorm(size, eps=1e-5), nn.Linear(width, width, bias=False)
        for layer in (self.project, self.convolution.taps, self.rate, self.output):
            nn.init.normal_(layer.weight, std=0.02)
        self.state_size = heads * size * size + self.convolution.state_size

    def forward(self, x: Tensor) -> Tensor:
        query, *written = self.convolution(self.project(x)).split(self._sizes, -1)
        # A step's writes follow each other along the axis of time.
        key, value, rate = (
            by_head(each.reshape(len(x), x.shape[1] * self.writes, -1), self.heads)
            for each in (*written, 2 * self.rate(x).sigmoid())
        )
        query, key = (functional.normalize(each, dim=-1) for each in (by_head(query, self.heads), key))
        size, steps = key.shape[-1], max(1, CHUNK // self.writes)
        state, reads = x.new_zeros(len(x), self.heads, size, size), []
        places = torch.arange(steps * self.writes, device=x.device)
        is_written = places // self.writes <= places[:steps, None]
        parts = (each.contiguous().split(len(places), 2) for each in (key, value, rate))
        for q, k, v, r in zip(query.split(steps, 2), *parts, strict=True):
            # Each write corrects the old state, and also the writes before it in the chunk.
            errors, overlap = r * (v - k @ state), (r * k) @ k.mT
            changes = torch.linalg.solve_triangular(overlap, errors, upper=False, unitriangular=True)
            reads.append(q @ state + (q @ k.mT * is_written[: q.shape[2], : k.shape[2]]) @ changes)
            state = state + k.mT @ changes
        return self.output(merged(self.norm(torch.cat(reads, 2) * size**-0.5)))
