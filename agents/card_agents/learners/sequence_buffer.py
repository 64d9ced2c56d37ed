"""A rollout kept as one sequence for each table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Tensor

from card_agents.cores.state import State


class Sequences(NamedTuple):
    """Some tables' whole rollouts, each `[steps, tables, ...]`, and their state before the first step."""

    observations: Tensor
    episode_starts: Tensor
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    state: State


class SequenceBuffer(RolloutBuffer):
    """Episodes may start anywhere in a sequence and run on into the next, so nothing is cut or padded."""

    action_space: spaces.Discrete
    first_state: State = ()

    def reset(self) -> None:
        super().reset()
        self.masks = np.ones((self.buffer_size, self.n_envs, self.action_space.n), bool)

    def sequences(self, batch_size: int) -> Iterator[Sequences]:
        """The tables in random order, in even batches of about `batch_size` steps."""
        batches = min(self.n_envs, max(1, round(self.n_envs * self.buffer_size / batch_size)))
        arrays = (
            self.observations.reshape(self.buffer_size, self.n_envs, *self.observation_space.shape or ()),
            self.episode_starts.astype(bool),
            self.masks,
            self.actions.astype(np.int64),
            self.log_probs,
            self.advantages,
            self.returns,
        )
        tensors = [torch.as_tensor(array, device=self.device) for array in arrays]
        for tables in torch.randperm(self.n_envs).to(self.device).tensor_split(batches):
            state = tuple(part.index_select(1, tables) for part in self.first_state)
            yield Sequences._make([*(tensor.index_select(1, tables) for tensor in tensors), state])
