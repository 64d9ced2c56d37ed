"""The policies of MaskablePPO and DQN, with the same weights and with sampling that can be seeded."""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor

from card_agents.policies.sampling import SeededSampling
from card_envs.engine.runtime.policies import InputWatch


class SeededMaskablePolicy(SeededSampling, MaskableActorCriticPolicy):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._watch = InputWatch()

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> Tensor:
        self._watch.check_masks(action_masks)
        masked: Any = self.get_distribution(observation, action_masks)
        return self.choose(masked.distribution.logits, deterministic)


class GreedyDQNPolicy(SeededSampling, DQNPolicy):
    """Always takes the action of highest value, so a seed changes nothing."""
