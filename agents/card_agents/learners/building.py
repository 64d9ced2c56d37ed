"""Policies and learners, from the parts of a run."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from gymnasium.spaces import Discrete
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from card_agents.contract.probes import probe
from card_agents.learners.step_ppo import RecurrentMaskablePPO
from card_agents.networks.core import CoreNetwork
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.policies.sb3_seeded import GreedyDQNPolicy, SeededMaskablePolicy
from card_agents.runs.models import CoreModel, Model, NetworkModel, StockModel
from card_agents.runs.settings import LearnerSettings
from card_agents.system.devices import usable_device
from card_envs.engine.definition.fields import Fields

_STOCK: dict[str, tuple[Any, Any]] = {
    "ppo": (MaskablePPO, SeededMaskablePolicy),
    "dqn": (DQN, GreedyDQNPolicy),
}


def network_of(model: NetworkModel | CoreModel) -> tuple[Any, Mapping[str, Any]]:
    """The network that a `NetworkPolicy` builds for the model, and its settings."""
    if isinstance(model, CoreModel):
        return CoreNetwork, {**model.settings, "core": model.core}
    return model.network, model.settings


def untrained_policy(model: Model, fields: Fields, actions: Discrete, device: Any = "cpu") -> Any:
    """Building one in the middle of a run leaves the run's random numbers alone."""
    arguments = fields.space(), actions, lambda progress_remaining: 0.0
    with torch.random.fork_rng(devices=[]):
        if isinstance(model, StockModel):
            return _STOCK[model.agent][1](*arguments, net_arch=_layers(model)).to(usable_device(device))
        network, settings = network_of(model)
        policy = NetworkPolicy(*arguments, network, fields, settings).to(usable_device(device))
        if not model.is_ours:
            probe(policy)
        return policy


def step_learner(
    model: Model, env: VecEnv, settings: LearnerSettings, rate: Schedule, seed: int, device: torch.device
) -> BaseAlgorithm:
    """A learner from rollouts of fixed length. It gets each setting that its constructor names."""
    if isinstance(model, StockModel):
        algorithm = _STOCK[model.agent][0]
        own = {"policy": "MlpPolicy", "policy_kwargs": {"net_arch": _layers(model)}}
        env = env if settings.reward_scale == 1 else _ScaledRewards(env, settings.reward_scale)
    else:
        algorithm = RecurrentMaskablePPO
        own = dict(zip(("policy", "network_settings"), network_of(model), strict=True))
    named = settings.model_dump(include=set(inspect.signature(algorithm).parameters))
    return algorithm(**named | own | {"env": env, "learning_rate": rate, "seed": seed, "device": device})


def _layers(model: StockModel) -> list[int]:
    return [model.settings["width"]] * model.settings["depth"]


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
