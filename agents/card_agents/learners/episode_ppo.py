"""Proximal policy optimisation on whole episodes from a ladder."""

from typing import Self

import numpy as np
import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import MaybeCallback, Schedule
from stable_baselines3.common.utils import explained_variance

from card_agents.kernels.actions import IMITATION_FIGURES, PPO_FIGURES, imitation_loss, ppo_loss, row_buffers
from card_agents.kernels.advantages import estimate_advantages
from card_agents.kernels.tape import Memory
from card_agents.learners.base import NetworkLearner, learn_as_it_plays
from card_agents.learners.building import network_of
from card_agents.learners.episodes.ladder import Ladder
from card_agents.learners.episodes.minibatches import Minibatch, minibatches
from card_agents.learners.episodes.rollout import Rollout
from card_agents.learners.episodes.runners import Runner, runner_for
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.runs.models import CoreModel, NetworkModel
from card_agents.runs.settings import OurPPOSettings
from card_envs.engine.definition.fields import Fields
from card_envs.engine.definition.records import Array


class EpisodePPO(NetworkLearner):
    """Forced steps cost no more than the memory's own update, and `gamma` discounts by the choice.

    With `imitate`, the policy learns the expert's best actions on the states that it reaches itself (Ross
    et al., 2011), and the critic learns as ever, so that rewards can take over.

    A callback's `on_step` is called once a rollout, with every table done.
    """

    def __init__(
        self,
        model: NetworkModel | CoreModel,
        spaces: tuple[Fields, Discrete],
        ladder: Ladder,
        settings: OurPPOSettings,
        rate: Schedule,
        seed: int,
        device: torch.device,
    ) -> None:
        (fields, self.action_space), (network, own) = spaces, network_of(model)
        policy = {"network": network, "network_settings": own, "fields": fields, "expects_masks": True}
        super().__init__(NetworkPolicy, None, rate, policy, device=device, seed=seed)
        self.observation_space, self.n_envs = fields.space(), ladder.tables
        self.ladder, self.settings = ladder, settings
        self.runner: Runner | None = None
        self.set_logger(Logger(None, []))
        self._setup_model()

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "ladder", "runner", "settings"]

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []

    def learn(  # type: ignore[override]
        self, total_timesteps: int, callback: MaybeCallback = None
    ) -> Self:
        """Go on for at least so many more steps."""
        total_timesteps += self.num_timesteps
        watcher = self._init_callback(callback)
        watcher.on_training_start(locals(), globals())
        while self.num_timesteps < total_timesteps and (rollout := self._play(watcher)) is not None:
            self._update_current_progress_remaining(self.num_timesteps, total_timesteps)
            self._update(rollout)
        watcher.on_training_end()
        return self

    def _play(self, callback: BaseCallback) -> Rollout | None:
        """A rollout, unless the callback stops the learning."""
        callback.on_rollout_start()
        learn_as_it_plays(self.policy)
        self.runner = self.runner or runner_for(self.policy)
        self.runner.pull()
        rollout = self.ladder.play(self.runner, labelled=bool(self.settings.imitate))
        self.num_timesteps += int(rollout.lengths.sum())
        callback.update_locals({"infos": rollout.infos(), "dones": np.ones(len(rollout.lengths), bool)})
        if not callback.on_step():
            return None
        callback.on_rollout_end()
        return rollout

    def _update(self, rollout: Rollout) -> None:
        runner, settings, advantages = self.runner, self.settings, advantages_of(rollout, self.settings)
        assert runner is not None
        # A rollout of fewer episodes has fewer minibatches, not smaller ones.
        count = max(1, round(settings.n_minibatches * len(rollout.lengths) / self.ladder.tables))
        if not (batches := minibatches(rollout, advantages, count)):
            return
        learn_as_it_plays(self.policy)
        self._update_learning_rate(self.policy.optimizer)
        figures = IMITATION_FIGURES if settings.imitate else PPO_FIGURES
        report, buffers = np.zeros(len(figures)), row_buffers(int(self.action_space.n))
        parts = [batch.parts(runner.tables_at_once(*batch.observations.shape[:2])) for batch in batches]
        for _ in range(settings.n_epochs):
            self._n_updates += 1
            for number in torch.randperm(len(batches)).tolist():
                share = 1 / len(batches[number].choices)
                for part in parts[number]:
                    memory = Memory(part.observations.shape[1])
                    outputs = runner.forward(part.observations, memory, part.choices, part.masks, True)
                    runner.backward(self._loss_gradient(outputs, part, share, buffers, report))
                runner.descend(settings.max_grad_norm)
        runner.push()
        for name, mean in zip(figures, report / (settings.n_epochs * len(batches)), strict=True):
            self.logger.record(f"train/{name}", float(mean))
        values = rollout.values[rollout.is_choice]
        self.logger.record(
            "train/explained_variance", explained_variance(values, values + advantages[rollout.is_choice])
        )

    def _loss_gradient(
        self, outputs: Array, batch: Minibatch, share: float, buffers: Array, report: Array
    ) -> Array:
        """Each choice has this `share` of the loss, whose figures are added to `report`."""
        gradient, settings = np.zeros_like(outputs), self.settings
        rest = settings.vf_coef, share, buffers, gradient, report
        if batch.labels is not None:
            imitation_loss(outputs, batch.masks, batch.labels, batch.returns, *rest)
        else:
            targets = batch.masks, batch.actions, batch.log_probs, batch.advantages, batch.returns
            ppo_loss(outputs, *targets, settings.clip_range, settings.ent_coef, *rest)
        return gradient


def advantages_of(rollout: Rollout, settings: OurPPOSettings) -> Array:
    """Generalised advantage estimates, from each choice to the next."""
    # Rungs pay on different scales. With the largest reward worth `reward_scale`, one critic serves all.
    rewards = rollout.rewards * (settings.reward_scale / (np.abs(rollout.rewards).max() or 1))
    advantages, discounts = np.zeros_like(rollout.values), (settings.gamma, settings.gae_lambda)
    estimate_advantages(
        rewards, rollout.values, rollout.is_choice, rollout.final_values, *discounts, advantages
    )
    return advantages
