"""Users' cores: sound ones, and one for each way to break the contract."""

import numpy as np
import torch
from torch import nn


class Leaky(nn.Module):
    def __init__(self, width, keep=0.8):
        super().__init__()
        self.width, self.keep, self.mix = width, keep, nn.Linear(width, width)

    def initial_state(self, n):
        return (torch.zeros(1, n, self.width),)

    def carry(self, hidden, start):
        return hidden * ~start[:, None]

    def forward(self, x, state, episode_start):
        hidden, outputs = state[0][0], []
        for step, start in zip(self.mix(x), episode_start, strict=True):
            outputs.append(hidden := self.keep * self.carry(hidden, start) + step)
        return self.finish(torch.stack(outputs)), (hidden[None],)

    def finish(self, y):
        return y


class WithDropout(Leaky):
    def finish(self, y):
        return nn.functional.dropout(y, 0.2, self.training)


class LastStep(Leaky):
    def forward(self, x, state, episode_start):
        return torch.cat([state[0], x[:-1]]) * ~episode_start[..., None], (x[-1:],)


class NeverClears(Leaky):
    def carry(self, hidden, start):
        return hidden


class ClearsOnlyAtFirst(NeverClears):
    def forward(self, x, state, episode_start):
        return super().forward(x, (state[0] * ~episode_start[0, :, None],), episode_start)


class DropsItsState(Leaky):
    def forward(self, x, state, episode_start):
        return super().forward(x, state, episode_start)[0], state


class SeesTheFuture(Leaky):
    def finish(self, y):
        return y + y.mean(0)


class MixesTables(Leaky):
    def finish(self, y):
        return y - y.mean(1, keepdim=True)


class NormalisesTheBatch(Leaky):
    def __init__(self, width):
        super().__init__(width)
        self.norm = nn.BatchNorm1d(width)

    def finish(self, y):
        return self.norm(y.flatten(0, 1)).view_as(y)


class Detaches(Leaky):
    def carry(self, hidden, start):
        return super().carry(hidden, start).detach()


class TablesFirst(Leaky):
    def initial_state(self, n):
        return (torch.zeros(n, self.width),)


class WrongWidth(Leaky):
    def finish(self, y):
        return y[..., 1:]


class WritesInPlace(Leaky):
    def forward(self, x, state, episode_start):
        y, (hidden,) = super().forward(x, state, episode_start)
        return y, (state[0].copy_(hidden),)


class Raises(Leaky):
    def finish(self, y):
        return 1 / 0


class Diverges(Leaky):
    """Sound on the check's three tables."""

    def finish(self, y):
        if y.shape[1] > 3:
            raise RuntimeError("out of memory")
        return y


class ReadsItsPadding(Leaky):
    """The mean of an episode's inputs, where the rows in its cache are taken for that episode's."""

    def initial_state(self, n):
        return torch.zeros(0, n, self.width), torch.zeros(1, n)

    def forward(self, x, state, episode_start):
        (cache, _), outputs = state, []
        for step, start in zip(x, episode_start, strict=True):
            cache = torch.cat([torch.where(start[:, None], -99.0, cache), step[None]])
            outputs.append((cache * (cache > -99)).sum(0) / (cache > -99).sum(0))
        return torch.stack(outputs), (cache, state[1])


class Squeezes(Leaky):
    def finish(self, y):
        return y.squeeze(1)


class KeepsAGraph(Leaky):
    gain = None

    def finish(self, y):
        if self.gain is None or not self.gain.requires_grad:
            self.gain = self.mix.bias.exp()
        return y * self.gain


class Reservoir(Leaky):
    def __init__(self, width):
        super().__init__(width)
        self.matrix = self.draw(width)

    def draw(self, width):
        return torch.randn(width, width)

    def finish(self, y):
        return y @ self.matrix


class DrawsFromNumpy(Reservoir):
    def draw(self, width):
        return torch.eye(width)[np.random.default_rng().permutation(width)]


class GrowsABuffer(Leaky):
    def __init__(self, width):
        super().__init__(width)
        self.register_buffer("ones", torch.ones(0))

    def forward(self, x, state, episode_start):
        self.ones = torch.ones(len(x))
        return super().forward(x, state, episode_start)


class Scalar(Leaky):
    def __init__(self, width):
        super().__init__(width)
        self.gain = nn.Parameter(torch.tensor(1.0))

    def finish(self, y):
        return self.gain * y


class Complex(Leaky):
    def __init__(self, width):
        super().__init__(width)
        self.gain = nn.Parameter(torch.randn(width, dtype=torch.cfloat))

    def finish(self, y):
        return (self.gain**2 * y).real


class Double(Leaky):
    def finish(self, y):
        return y.double()


class BuildsOnFirstUse(Leaky):
    table = None

    def __init__(self, width):
        super().__init__(width)
        self.layer = nn.LazyLinear(width)
        self.register_buffer("signs", None)

    def finish(self, y):
        if self.table is None:
            self.table, self.signs = torch.arange(self.width).cos(), torch.randn(self.width).sign()
        return self.layer(y) * self.table * self.signs


class FewPositions(Leaky):
    def finish(self, y):
        return y + torch.zeros(100, 1, 1)[torch.arange(len(y))]


class Overflows(Leaky):
    def __init__(self, width):
        super().__init__(width, keep=1.1)
