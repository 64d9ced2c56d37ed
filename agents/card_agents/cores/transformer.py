"""`transformer`: one layer of causal softmax attention (Vaswani et al., 2017) over the whole episode."""

import math

import torch
from torch import Tensor, nn

from card_agents.cores.attention import Projections
from card_agents.cores.boundaries import positions, visibility
from card_agents.cores.state import State


class Transformer(nn.Module):
    """Its state is the keys and values so far, one row a step, and so grows with the episode.

    Queries and keys have unit length. Their product is multiplied by a learned factor, at first `sharpness`.
    """

    def __init__(self, width: int, heads: int = 2, sharpness: float = 8.0) -> None:
        super().__init__()
        self.project = Projections(width, heads)
        self.log_sharpness = nn.Parameter(torch.full((heads, 1, 1), math.log(sharpness)))
        # Queries start equal to keys, so that a step attends to those like it (Trockman and Kolter, 2023).
        # Without this, attention stays blurred from about half of all seeds.
        self.project.query_key.weight.data[width:] = self.project.query_key.weight.data[:width]

    def initial_state(self, n: int) -> State:
        like = self.project.value.weight
        empty = like.new_zeros(0, n, self.project.heads, self.project.size)
        return empty, empty, like.new_zeros(1, n, dtype=torch.long)

    def forward(self, x: Tensor, state: State, episode_start: Tensor) -> tuple[Tensor, State]:
        old_keys, old_values, elapsed = state
        position = positions(elapsed, episode_start)
        query, key, value = self.project(x, position)
        keys = torch.cat([old_keys, key.permute(2, 0, 1, 3)])
        values = torch.cat([old_values, value.permute(2, 0, 1, 3)])
        # Whole episodes need no mask of T x T, which lets torch use its fused kernel.
        is_causal = len(old_keys) == 0 and not episode_start[1:].any()
        reads = nn.functional.scaled_dot_product_attention(
            query * self.log_sharpness.exp(),
            keys.permute(1, 2, 0, 3),
            values.permute(1, 2, 0, 3),
            attn_mask=None if is_causal else visibility(position, len(old_keys)),
            is_causal=is_causal,
            scale=1.0,
        )
        longest = int(position[-1].max()) + 1
        return self.project.merge(reads), (keys[-longest:], values[-longest:], position[-1:] + 1)
