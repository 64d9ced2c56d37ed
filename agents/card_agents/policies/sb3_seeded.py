"""The policies of MaskablePPO and DQN, with the same weights, checked inputs and seeded sampling."""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from card_agents.policies.sampling import SeededSampling
from card_envs.engine.runtime.masked import without_mask
from card_envs.engine.runtime.policies import check_masks, check_unnormalised, finite_outputs


class SeededMaskablePolicy(SeededSampling, MaskableActorCriticPolicy):
    """Samples among the legal actions."""

    expects_masks = True

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """Actions for one observation or a batch, and no state."""
        observation, action_masks = without_mask(observation, action_masks)
        check_unnormalised(observation, self.observation_space)
        check_masks(self, action_masks)
        with finite_outputs(self):
            return super().predict(observation, state, episode_start, deterministic, action_masks)

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> Tensor:
        masked: Any = self.get_distribution(observation, action_masks)
        return self.choose(masked.distribution.logits, deterministic)


class GreedyDQNPolicy(SeededSampling, DQNPolicy):
    """Always takes the action of highest value, so a seed changes nothing."""

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """It learned without masks, and so it ignores them."""
        check_unnormalised(observation, self.observation_space)
        with finite_outputs(self):
            return super().predict(without_mask(observation)[0], state, episode_start, deterministic)
