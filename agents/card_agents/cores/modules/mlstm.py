"""`mlstm`: the block with a matrix memory from xLSTM (Beck et al., 2024)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from card_agents.cores.modules.parts import ShortConvolution, by_head, fading_attention, head_size, merged

_BLOCK = 4  # Queries, keys and values come from matrices that are block-diagonal.


class MatrixLSTM(nn.Module):
    """A sigmoid gate forgets, an exponential one writes, and a read is divided by its total weight."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        inner, small = 2 * width, (2 / (5 * width)) ** 0.5
        self.heads, size = heads, head_size(inner, heads, multiple=_BLOCK)
        self.project, self.output = (
            nn.Linear(width, 2 * inner, bias=False),
            nn.Linear(inner, width, bias=False),
        )
        self.convolution = ShortConvolution(inner)
        self.blocks = nn.Parameter(small * torch.randn(3, inner // _BLOCK, _BLOCK, _BLOCK))
        self.gates = nn.Linear(3 * inner, 2 * heads)
        self.gain, self.skip = (nn.Parameter(torch.ones(inner)) for _ in range(2))
        nn.init.normal_(self.project.weight, std=small)
        nn.init.normal_(self.output.weight, std=2 / width**0.5)
        nn.init.zeros_(self.gates.weight)
        self.gates.bias.data = torch.cat([0.1 * torch.randn(heads), torch.linspace(3, 6, heads)])
        self.state_size = heads * (size * size + size + 1) + self.convolution.state_size

    def forward(self, x: Tensor) -> Tensor:
        inner, gate = self.project(x).chunk(2, -1)
        mixed = self.convolution(inner)
        spread = self.blocks.unsqueeze(3) * torch.eye(self.blocks.shape[1]).to(x)[:, None, :, None]
        matrices = spread.reshape(3, inner.shape[-1], -1)
        parts = [source @ matrix for source, matrix in zip((mixed, mixed, inner), matrices, strict=True)]
        write, forget = by_head(self.gates(torch.cat(parts, -1)), 2 * self.heads).chunk(2, 1)
        query, key, value = (by_head(part, self.heads) for part in parts)
        log_decay = functional.logsigmoid(forget)
        with torch.no_grad():  # The log of the largest weight in the state. Dividing by it changes no output.
            faded = log_decay.cumsum(2)
            peak = faded + (write - faded).cummax(2).values
        log_decay = log_decay - peak.diff(dim=2, prepend=peak[:, :, :1])
        key = key * ((write - peak).exp() * key.shape[-1] ** -0.5)
        # One more entry of the value, always 1, sums the weights.
        reads = fading_attention(query, key, functional.pad(value, (0, 1), value=1.0), log_decay)
        reads, weight = reads.split(value.shape[-1], -1)
        reads = reads / (torch.maximum(weight.abs(), (-peak).clamp(max=80).exp()) + 1e-6)
        normed = merged(functional.layer_norm(reads, reads.shape[-1:]))
        return self.output((self.gain * normed + self.skip * mixed) * functional.silu(gate))
