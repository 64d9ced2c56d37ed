"""A core that is the same throughout one process, and another in the next."""

import torch

from support.cores import Leaky

MATRIX = torch.randn(64, 64)


class Mixer(Leaky):
    def finish(self, y):
        return y @ MATRIX
