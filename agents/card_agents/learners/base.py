"""What our two PPOs share: the policy, and how it is run while it learns."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import nn

from card_agents.policies.network_policy import NetworkPolicy


class NetworkLearner(BaseAlgorithm):
    """A Stable-Baselines3 algorithm whose policy is a `NetworkPolicy`."""

    policy: NetworkPolicy
    action_space: spaces.Discrete

    def _setup_model(self) -> None:
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        arguments = self.observation_space, self.action_space, self.lr_schedule
        self.policy = NetworkPolicy(*arguments, **self.policy_kwargs).to(self.device)

    def predict(  # type: ignore[override]
        self,
        observation: np.ndarray,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        """Actions for one observation or a batch, and the state to pass to the next call."""
        return self.policy.predict(observation, state, episode_start, deterministic, action_masks)


def learn_as_it_plays(module: nn.Module) -> None:
    """Turn off dropout, and all else that differs in training.

    PPO takes any change in an action's probability for a change in the weights, and clips it.
    """
    module.eval()
    for layer in module.modules():
        if isinstance(layer, nn.RNNBase):  # cuDNN gives their gradients only in training mode.
            layer.train().dropout = 0.0
