"""A transformer with rotary positions (Su et al., 2021), as most language models are built."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Rotary(nn.Sequential):
    """A plain module of pre-norm layers, at torch's own initialisation."""

    def __init__(self, width: int, layers: int = 2, heads: int = 2) -> None:
        super().__init__(*(_RotaryLayer(width, heads) for _ in range(layers)))


class _RotaryLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        pairs = query.shape[-1] // 2
        angles = torch.outer(torch.arange(x.shape[1]), 10_000 ** (-torch.arange(pairs) / pairs)).to(x.device)
        turn = torch.polar(torch.ones_like(angles), angles)
        query, key = (
            torch.view_as_real(torch.view_as_complex(each.unflatten(-1, (-1, 2))) * turn).flatten(-2)
            for each in (query, key)
        )
        reads = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.output(reads.transpose(1, 2).flatten(2))
        return x + self.feed_forward(x)
