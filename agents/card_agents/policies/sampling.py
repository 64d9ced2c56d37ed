"""Sampling that one policy can seed without touching any other."""

import torch
from torch import Tensor

from card_envs.engine.runtime.policies import NotFiniteError


class SeededSampling:
    """Until it is seeded, a policy draws from torch's global generator, as those of Stable-Baselines3 do."""

    _generator: torch.Generator | None = None

    def set_random_seed(self, seed: int | None = None) -> None:
        if seed is not None:
            self._generator = torch.Generator().manual_seed(int(seed) % 2**64)

    def uniform_draws(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator)

    def choose(self, log_probs: Tensor, deterministic: bool = False) -> Tensor:
        if not log_probs.amax(-1).isfinite().all():
            raise NotFiniteError
        if deterministic:
            return log_probs.argmax(-1)
        # One draw a table, in (0, 1], so that an action of probability 0 is never reached.
        draws = 1 - self.uniform_draws(len(log_probs), 1).to(log_probs.device)
        cumulative = log_probs.softmax(-1).cumsum(-1)  # Faster than `exp`, where most underflow.
        return (cumulative < draws * cumulative[:, -1:]).sum(-1)
