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
        self.discounts = np.full((self.buffer_size, self.n_envs), float(self.gamma))  # After each step.

    def compute_returns_and_advantage(self, last_values: Tensor, dones: np.ndarray) -> None:
        """Generalised advantage estimates, under each step's own discount."""
        goes_on = 1 - np.vstack([self.episode_starts[1:], dones], dtype=np.float32)
        kept, traced = (goes_on * (self.discounts * each).astype(np.float32) for each in (1, self.gae_lambda))
        ahead, advantage = last_values.numpy(force=True).ravel(), np.zeros(self.n_envs, np.float32)
        for step in reversed(range(self.buffer_size)):
            surprise = self.rewards[step] + kept[step] * ahead - self.values[step]
            advantage = self.advantages[step] = surprise + traced[step] * advantage
            ahead = self.values[step]
        self.returns = self.advantages + self.values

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
