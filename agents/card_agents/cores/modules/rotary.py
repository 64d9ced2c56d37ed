"""`rotary`: a transformer with rotary positions (Su et al., 2021), as most language models are built."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from card_agents.cores.modules.parts import by_head, head_size, merged


class Rotary(nn.Sequential):
    """Pre-norm layers, at torch's own initialisation."""

    def __init__(self, width: int, layers: int = 2, heads: int = 2) -> None:
        super().__init__(*(RotaryLayer(width, heads) for _ in range(layers)))
        self.state_growth = 2 * layers * width


class RotaryLayer(nn.Module):
    """Causal attention, and then a feed-forward layer."""

    speeds: Tensor

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, pairs = heads, head_size(width, heads, multiple=2) // 2
        speeds = 10_000 ** (-torch.arange(pairs) / pairs)
        self.register_buffer("speeds", speeds.repeat(heads), persistent=False)
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).chunk(3, -1)
        angles = torch.arange(x.shape[1]).to(x)[:, None] * self.speeds
        turns = torch.polar(torch.ones_like(angles), angles)
        heads = (by_head(each, self.heads) for each in (_turned(query, turns), _turned(key, turns), value))
        x = x + self.output(merged(self._attend(*heads)))
        return x + self.feed_forward(x)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(query, key, value, is_causal=True)


def _turned(x: Tensor, turns: Tensor) -> Tensor:
    return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns).flatten(-2)
