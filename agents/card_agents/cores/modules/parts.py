"""What several of the published models are built from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from card_envs.errors import InputError

CHUNK = 32  # Steps whose outputs are found at once. A state carries the rest from chunk to chunk.
TAPS = 4


def head_size(size: int, heads: int, multiple: int = 1) -> int:
    """Each head's share of `size`."""
    if heads < 1 or size % (heads * multiple):
        raise InputError(f"network setting heads got {heads}; it must divide {size / multiple:g}")
    return size // heads


def by_head(x: Tensor, heads: int) -> Tensor:
    """From `[batch, time, heads * size]` to `[batch, heads, time, size]`."""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


def merged(x: Tensor) -> Tensor:
    """What `by_head` took apart."""
    return x.transpose(1, 2).flatten(2)


def _chunked(x: Tensor) -> Tensor:
    """From `[..., time, n]` to `[..., chunks, steps, n]`, in even chunks that end in zeros."""
    chunks = -(-x.shape[-2] // CHUNK)
    if spare := -x.shape[-2] % chunks:
        x = functional.pad(x, (0, 0, 0, spare))
    return x.unflatten(-2, (chunks, -1))


class ShortConvolution(nn.Module):
    """Each channel mixes its last `TAPS` values, and then goes through a SiLU."""

    def __init__(self, channels: int, bias: bool = True) -> None:
        super().__init__()
        self.state_size = (TAPS - 1) * channels
        self.taps = nn.Conv2d(channels, channels, (1, TAPS), groups=channels, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        # As a picture with its channels last, this takes torch's fast path on a CPU.
        picture = functional.pad(x, (0, 0, TAPS - 1, 0)).unsqueeze(1).permute(0, 3, 1, 2)
        return functional.silu(self.taps(picture).permute(0, 2, 3, 1).squeeze(1))


def fading_attention(query: Tensor, key: Tensor, value: Tensor, log_decay: Tensor) -> Tensor:
    """At each step `S = decay * S + key^T value`, and the output is `query S`.

    All are `[batch, heads, time, n]`. A head has one decay, or one for each entry of its key.
    """
    steps = query.shape[2]
    query, key, value, log_decay = map(_chunked, (query, key, value, log_decay))
    faded = log_decay.cumsum(-2)  # Since the chunk began.
    in_all = faded[..., -1:, :]
    if faded.shape[-1] == 1:
        scores = (query @ key.mT) * (faded - faded.mT).tril().exp()
    else:  # The factors stay finite while no entry fades by more than e**80 in a chunk.
        scores = (query * faded.exp()) @ (key * (-faded).exp()).mT
    reads = scores.tril() @ value
    if reads.shape[2] > 1:
        added, kept = (key * (in_all - faded).exp()).mT @ value, in_all.exp().mT
        states = [torch.zeros_like(added[:, :, 0])]
        for add, keep in zip(added.unbind(2)[:-1], kept.unbind(2), strict=False):
            states.append(torch.addcmul(add, keep, states[-1]))
        reads = reads + (query * faded.exp()) @ torch.stack(states, 2)
    return reads.flatten(2, 3)[:, :, :steps]
