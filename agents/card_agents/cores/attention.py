"""The projections that the three attention cores share."""

from torch import Tensor, nn

from card_envs.errors import InputError

PERIOD = 64


class Projections(nn.Module):
    """Queries, keys and values by head, and the way back. Attention alone is blind to order, so queries and
    keys also get a learned code for the step's position, modulo `PERIOD`."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        if heads < 1 or width % heads:
            raise InputError(f"network setting heads got {heads}; it must divide the width, {width}")
        self.heads, self.size = heads, width // heads
        self.query_key = nn.Linear(width, 2 * width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.position = nn.Embedding(PERIOD, 2 * width)
        self.output = nn.Linear(width, width)
        nn.init.normal_(self.position.weight, std=0.1)

    def forward(self, x: Tensor, position: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From `x[T, B, width]` to queries and keys of unit length, and values: `[B, heads, T, size]`."""
        both = self.by_head(self.query_key(x) + self.position(position % PERIOD))
        query, key = (both * (both * both).sum(-1, keepdim=True).add(1e-6).rsqrt()).chunk(2, 1)
        return query, key, self.by_head(self.value(x))

    def by_head(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (-1, self.size)).permute(1, 2, 0, 3).contiguous()

    def merge(self, reads: Tensor) -> Tensor:
        """From `reads[B, heads, T, size]` to `[T, B, width]`."""
        return self.output(reads.permute(2, 0, 1, 3).flatten(2))
