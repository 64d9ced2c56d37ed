"""What the learners from whole episodes share: they have a ladder, and no environment or buffer."""

from abc import abstractmethod
from typing import Any, Generic, Self, TypeVar

import numpy as np
import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import MaybeCallback, Schedule

from card_agents.learners.base import NetworkLearner, learn_as_it_plays
from card_agents.learners.building import network_of
from card_agents.learners.episodes.runners import Runner, runner_for
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.runs.models import CoreModel, NetworkModel
from card_agents.runs.settings import OurPPOSettings
from card_envs.engine.definition.fields import Fields

AnyLadder = TypeVar("AnyLadder")


class EpisodeLearner(NetworkLearner, Generic[AnyLadder]):
    """It learns in rounds, and a callback's `on_step` is called once in each."""

    def __init__(
        self,
        model: NetworkModel | CoreModel,
        spaces: tuple[Fields, Discrete],
        ladder: AnyLadder,
        settings: OurPPOSettings,
        rate: Schedule,
        seed: int,
        device: torch.device,
    ) -> None:
        (fields, self.action_space), (network, own) = spaces, network_of(model)
        policy = {"network": network, "network_settings": own, "fields": fields, "expects_masks": True}
        super().__init__(NetworkPolicy, None, rate, policy, device=device, seed=seed)
        self.observation_space, self.n_envs = fields.space(), settings.num_envs
        self.ladder, self.settings = ladder, settings
        self.runner: Runner | None = None
        self.set_logger(Logger(None, []))
        self._setup_model()

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "ladder", "runner", "settings"]

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []

    def learn(self, total_timesteps: int, callback: MaybeCallback = None) -> Self:  # type: ignore[override]
        """Go on for at least so many more steps."""
        total_timesteps += self.num_timesteps
        watcher, goes_on = self._init_callback(callback), True
        watcher.on_training_start(locals(), globals())
        while goes_on and self.num_timesteps < total_timesteps:
            watcher.on_rollout_start()
            learn_as_it_plays(self.policy)
            self.runner = self.runner or runner_for(self.policy)
            self.runner.pull()
            goes_on = self._round(self.runner, watcher, total_timesteps)
        watcher.on_training_end()
        return self

    @abstractmethod
    def _round(self, runner: Runner, callback: BaseCallback, total_timesteps: int) -> bool:
        """Learn from some more episodes, and say whether the callback lets the learning go on."""

    def _tell(self, callback: BaseCallback, infos: list[dict[str, Any]]) -> bool:
        """Show the callback the episodes that the policy has played."""
        callback.update_locals({"infos": infos, "dones": np.ones(len(infos), bool)})
        if goes_on := callback.on_step():
            callback.on_rollout_end()
        learn_as_it_plays(self.policy)  # The callback may have made it play.
        return goes_on
