"""Learners and policies from plain settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from torch import Tensor

from card_agents.learners.episode_ppo import EpisodePPO
from card_agents.learners.episodes.ladder import Ladder
from card_agents.learners.step_ppo import RecurrentMaskablePPO
from card_agents.networks.core import CoreNetwork
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.policies.sb3_seeded import GreedyDQNPolicy, SeededMaskablePolicy
from card_agents.system.devices import usable_device
from card_envs.engine.definition.fields import Fields

Policy = NetworkPolicy | SeededMaskablePolicy | GreedyDQNPolicy

_SB3: dict[str, tuple[Any, Any]] = {
    "ppo": (MaskablePPO, SeededMaskablePolicy),
    "dqn": (DQN, GreedyDQNPolicy),
}
_NOT_FOR_THE_LEARNER = (
    "encoding",
    "num_envs",
    "learning_rate",
    "anneal_to",
    "whole_episodes",
    "n_minibatches",
    "review_share",
    "imitate",
)


class _ScaledRewards(VecEnvWrapper):
    """For the stock learners, which have no `reward_scale`. The returns in `info` stay the game's own."""

    def __init__(self, venv: VecEnv, scale: float) -> None:
        super().__init__(venv)
        self._scale = scale

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards * self._scale, dones, infos


@dataclass(frozen=True)
class Blueprint:
    """What decides the shape of an agent's weights, apart from the environment."""

    agent: str
    network: str | None  # None for Stable-Baselines3's own agents, and for a core.
    network_settings: Mapping[str, Any]
    core: str | None = None

    def learner(
        self,
        env: VecEnv,
        settings: Mapping[str, Any],
        rate: Schedule,
        seed: int,
        device: str = "cpu",
        ladder: Ladder | None = None,
    ) -> BaseAlgorithm:
        """With a `ladder`, it learns from that ladder's whole episodes."""
        arguments = {name: value for name, value in settings.items() if name not in _NOT_FOR_THE_LEARNER}
        arguments |= {"env": env, "learning_rate": rate, "seed": seed, "device": usable_device(device)}
        network, network_settings = self._network()
        if network is None:
            if (scale := arguments.pop("reward_scale")) != 1:
                arguments["env"] = _ScaledRewards(env, scale)
            return _SB3[self.agent][0]("MlpPolicy", policy_kwargs={"net_arch": self._layers()}, **arguments)
        arguments["network_settings"] = network_settings
        if ladder is None:
            return RecurrentMaskablePPO(network, **arguments)
        return EpisodePPO(
            network,
            **arguments,
            ladder=ladder,
            n_minibatches=settings["n_minibatches"],
            imitates=bool(settings["imitate"]),
        )

    def policy(self, fields: Fields, action_space: spaces.Discrete) -> Policy:
        """An untrained policy. Building one in the middle of a run leaves the run's random numbers alone."""
        arguments, (network, network_settings) = (fields.space(), action_space, _no_learning), self._network()
        with torch.random.fork_rng(devices=[]):
            if network is not None:
                return NetworkPolicy(*arguments, network, fields, network_settings)
            return _SB3[self.agent][1](*arguments, net_arch=self._layers())

    def _network(self) -> tuple[Any, Mapping[str, Any]]:
        if self.core is None:
            return self.network, self.network_settings
        return CoreNetwork, {**self.network_settings, "core": self.core}

    def _layers(self) -> list[int]:
        return [self.network_settings["width"]] * self.network_settings["depth"]


def shapes(weights: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in weights.items()}


def _no_learning(progress_remaining: float) -> float:
    return 0.0
