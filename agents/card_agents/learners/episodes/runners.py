"""Two ways to run a policy's network over whole episodes, and to update it: compiled, or in torch."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.kernels.network import CompiledNetwork, can_compile
from card_agents.kernels.tape import Memory
from card_agents.policies.network_policy import NetworkPolicy
from card_envs.engine.definition.records import Array


class Runner(Protocol):
    """Runs a policy's network on numpy's arrays."""

    policy: NetworkPolicy
    summary: str  # How it runs, in words.

    def forward(
        self, observations: Array, memory: Memory, wanted: Array, masks: Array | None, is_learning: bool
    ) -> Array:
        """From `observations[steps, tables, ...]` to a row for each of `wanted`: logits, then the value.

        `wanted` counts steps and tables together, upwards, and `masks` has a row for each. Columns after the
        value are padding. `memory` moves on, and the next call may write over the result.
        """

    def tables_at_once(self, steps: int, tables: int) -> int:
        """How many of these episodes it learns from fastest in one pass."""

    def backward(self, gradient: Array) -> None:
        """Add to the weights' gradients, from the gradient of the last result."""

    def descend(self, max_grad_norm: float) -> None:
        """One step of the policy's optimizer, which uses up the weights' gradients."""

    def pull(self) -> None:
        """Take up the policy's weights and optimizer, as they now are."""

    def push(self) -> None:
        """Bring the policy's weights and optimizer up to date."""


def runner_for(policy: NetworkPolicy) -> Runner:
    """The fastest one that takes this policy."""
    return CompiledRunner(policy) if can_compile(policy.network) else TorchRunner(policy)


class CompiledRunner:
    def __init__(self, policy: NetworkPolicy, compile_core: bool = True) -> None:
        self.policy, self._network = policy, CompiledNetwork(policy.network, compile_core)
        self._weights, self._optimizer = self._network.weights, policy.optimizer
        self.summary = "compiled" + ", around a core in torch" * self._network.runs_core_in_torch

    def forward(
        self, observations: Array, memory: Memory, wanted: Array, masks: Array | None, is_learning: bool
    ) -> Array:
        return self._network.forward(observations, memory, wanted, is_learning)

    def tables_at_once(self, steps: int, tables: int) -> int:
        return self._network.tables_at_once(steps, tables)

    def backward(self, gradient: Array) -> None:
        self._network.backward(gradient)

    def descend(self, max_grad_norm: float) -> None:
        self._weights.descend(self._optimizer, max_grad_norm)

    def pull(self) -> None:
        self._weights.pull()
        self._weights.pull_moments(self._optimizer)

    def push(self) -> None:
        self._weights.push(self._optimizer)


class TorchRunner:
    summary = "in torch"

    def __init__(self, policy: NetworkPolicy) -> None:
        self.policy, self._device = policy, policy.device

    def forward(
        self, observations: Array, memory: Memory, wanted: Array, masks: Array | None, is_learning: bool
    ) -> Array:
        starts = np.zeros(observations.shape[:2], bool)
        starts[0] = memory.elapsed == 0
        steps, tables = map(self._tensor, np.divmod(wanted, memory.tables))
        with torch.set_grad_enabled(is_learning):
            state = self.policy.initial_state(memory.tables) if memory.state is None else memory.state
            legal = None if masks is None else self._tensor(masks)
            log_probs, values, memory.state = self.policy.at(
                (steps, tables), self._tensor(observations), state, self._tensor(starts), legal
            )
            self._outputs = torch.cat([log_probs, values.unsqueeze(1)], 1).float()
        memory.elapsed += len(observations)
        return self._outputs.numpy(force=True)

    def tables_at_once(self, steps: int, tables: int) -> int:
        return tables

    def backward(self, gradient: Array) -> None:
        self._outputs.backward(self._tensor(gradient))

    def descend(self, max_grad_norm: float) -> None:
        nn.utils.clip_grad_norm_(self.policy.parameters(), max_grad_norm, foreach=True)
        self.policy.optimizer.step()
        self.policy.optimizer.zero_grad()

    def pull(self) -> None:
        pass  # It works on the policy itself.

    push = pull

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)
