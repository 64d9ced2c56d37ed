"""Users' plain modules."""

from torch import nn


class RunningSum(nn.Module):
    def __init__(self, width):
        super().__init__()

    def forward(self, x):
        return x.cumsum(1)


class Short(RunningSum):
    max_length = 20

    def forward(self, x):
        assert x.shape[1] <= self.max_length
        return x.cumsum(1)


def deep(width, depth=1):
    return nn.GRU(width, width, depth, batch_first=True)


def loose(width, size, **others):
    return RunningSum(width)
