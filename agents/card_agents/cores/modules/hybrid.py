"""`hybrid`: a recurrent layer and then attention over a sliding window, as in Samba (Ren et al., 2024)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from card_agents.cores.modules.mamba2 import Mamba2
from card_agents.cores.modules.rotary import RotaryLayer


class Hybrid(nn.Module):
    """`mamba2`, and a layer of `rotary` in which a step sees only `window` steps, itself included."""

    def __init__(self, width: int, state: int = 16, window: int = 16, heads: int = 2) -> None:
        super().__init__()
        self.recurrent, self.attention = Mamba2(width, state, heads), _WindowLayer(width, heads, window)
        self.state_size = self.recurrent.state_size + 2 * width * (window - 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.attention(x + self.recurrent(x))


class _WindowLayer(RotaryLayer):
    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__(width, heads)
        self.window = window

    def _attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        steps, window = query.shape[2], self.window
        if steps <= window:
            return super()._attend(query, key, value)
        # Each block of `window` steps reads itself and the block before, so the cost is linear in the length.
        query, key, value = (
            functional.pad(each, (0, 0, window, -steps % window)).flatten(0, 1).unflatten(1, (-1, window))
            for each in (query, key, value)
        )
        key, value = (torch.cat([each[:, :-1], each[:, 1:]], 2) for each in (key, value))
        places = torch.arange(2 * window, device=query.device)
        ages = places[window:, None] - places
        is_seen = ((ages >= 0) & (ages < window)).repeat(1, key.shape[1], 1, 1)
        is_seen[:, 0, :, :window] = False
        reads = functional.scaled_dot_product_attention(query[:, 1:], key, value, is_seen)
        return reads.flatten(1, 2).unflatten(0, (-1, self.heads))[:, :, :steps]
