"""A linear recurrence over a whole sequence, as one node of the graph."""

import math
from typing import Any

import torch
from torch import Tensor

_LONGEST_LOOP = 64  # Above this, the calls of a plain loop cost more than a second pass over the data.


def gated_memory(gate: Tensor, content: Tensor, before: Tensor, episode_start: Tensor) -> Tensor:
    """Every step of `memory += gate * (content - memory)`, from `before`, emptied where an episode starts."""
    going_on = (~episode_start).reshape(*episode_start.shape, *[1] * (gate.dim() - 2))
    return linear_scan((1 - gate) * going_on, gate * content, before)


def linear_scan(keep: Tensor, add: Tensor, before: Tensor) -> Tensor:
    """Every step of `out[t] = keep[t] * out[t - 1] + add[t]`, from `before`. Real or complex."""
    return torch.addcmul(add, keep, before) if len(add) == 1 else _Scan.apply(keep, add, before)


def _accumulate(keep: Tensor, history: Tensor) -> None:
    """`history[t + 1] += keep[t] * history[t]`, in place. A long one runs its blocks side by side."""
    done = 0
    if len(keep) > _LONGEST_LOOP:
        size = math.isqrt(len(keep))
        done = len(keep) // size * size
        kept, blocks = keep[:done].unflatten(0, (-1, size)), history[1 : done + 1].unflatten(0, (-1, size))
        # First the state at each block's end, which is a shorter scan of its own. Then all that lies between.
        totals, decays = blocks[:, 0].clone(), kept[:, 0].clone()
        for place in range(1, size):
            totals = torch.addcmul(blocks[:, place], kept[:, place], totals)
            decays *= kept[:, place]
        edges = torch.cat([history[:1], totals])
        _accumulate(decays, edges)
        earlier = edges[:-1]
        for place in range(size):
            earlier = blocks[:, place].addcmul_(kept[:, place], earlier)
    steps = history[done:].unbind()
    for earlier, later, factor in zip(steps, steps[1:], keep[done:].unbind(), strict=False):
        later.addcmul_(factor, earlier)


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, keep: Tensor, add: Tensor, before: Tensor) -> Tensor:
        history = torch.cat([before.unsqueeze(0), add])
        _accumulate(keep, history)
        ctx.save_for_backward(keep, history)
        return history[1:]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        keep, history = ctx.saved_tensors
        keep, total = keep.conj().resolve_conj(), gradient.flip(0).contiguous()
        _accumulate(keep[1:].flip(0), total)
        total = total.flip(0)
        return (total * history[:-1].conj()).sum_to_size(keep.shape), total, keep[0] * total[0]
