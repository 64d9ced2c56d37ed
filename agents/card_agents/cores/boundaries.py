"""Where episodes begin within a sequence, in the forms that cores need."""

from itertools import pairwise

import torch
from torch import Tensor


def unbroken_runs(episode_start: Tensor) -> list[int]:
    """The lengths of the stretches of steps in which an episode can start only at the first."""
    steps = len(episode_start)
    if steps == 1:
        return [1]
    cuts = [0, *(episode_start[1:].any(1).nonzero()[:, 0] + 1).tolist(), steps]
    return [stop - start for start, stop in pairwise(cuts)]


def positions(elapsed: Tensor, episode_start: Tensor) -> Tensor:
    """Each step's place in its episode, `[T, B]`. `elapsed[1, B]` counts the steps before this sequence."""
    if len(episode_start) == 1:
        return elapsed * ~episode_start
    steps = torch.arange(len(episode_start), device=elapsed.device).unsqueeze(1)
    return steps - torch.where(episode_start, steps, -elapsed).cummax(0).values


def visibility(position: Tensor, earlier: int = 0) -> Tensor:
    """`[B, 1, T, earlier + T]`: which steps each step may read: those of its episode, up to itself."""
    steps = torch.arange(-earlier, len(position), device=position.device)
    lag = steps[earlier:].unsqueeze(1) - steps
    return (lag >= 0) & (lag <= position.T[:, None, :, None])
