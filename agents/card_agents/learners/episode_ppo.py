"""Proximal policy optimisation on whole episodes from a ladder."""

from typing import Protocol

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance

from card_agents.kernels.actions import IMITATION_FIGURES, PPO_FIGURES, imitation_loss, ppo_loss, row_buffers
from card_agents.kernels.advantages import estimate_advantages
from card_agents.kernels.tape import Memory
from card_agents.learners.episodes.learner import EpisodeLearner
from card_agents.learners.episodes.minibatches import Minibatch, minibatches
from card_agents.learners.episodes.rollout import Rollout
from card_agents.learners.episodes.runners import Runner
from card_agents.runs.settings import OurPPOSettings
from card_envs.engine.definition.fields import Fields
from card_envs.engine.definition.records import Array


class Rollouts(Protocol):
    """What the learner needs of a `Ladder`."""

    tables: int

    def play(self, runner: Runner, labelled: bool = False) -> Rollout: ...


class EpisodePPO(EpisodeLearner[Rollouts]):
    """Forced steps cost no more than the memory's own update, and `gamma` discounts by the choice.

    With `imitate`, the policy learns the expert's best actions on the states that it reaches itself (Ross
    et al., 2011), and the critic learns as ever, so that rewards can take over.
    """

    def _round(self, runner: Runner, callback: BaseCallback, total_timesteps: int) -> bool:
        rollout = self.ladder.play(runner, labelled=bool(self.settings.imitate))
        self.num_timesteps += int(rollout.lengths.sum())
        if goes_on := self._tell(callback, rollout.infos()):
            self._update_current_progress_remaining(self.num_timesteps, total_timesteps)
            self._update(runner, rollout)
        return goes_on

    def _update(self, runner: Runner, rollout: Rollout) -> None:
        settings, advantages = self.settings, advantages_of(rollout, self.settings, self.policy.fields)
        # A rollout of fewer episodes has fewer minibatches, not smaller ones.
        count = max(1, round(settings.n_minibatches * len(rollout.lengths) / self.ladder.tables))
        if not (batches := minibatches(rollout, advantages, count, settings.episode_weight)):
            return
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


def advantages_of(rollout: Rollout, settings: OurPPOSettings, fields: Fields | None = None) -> Array:
    """Generalised advantage estimates, from each choice to the next."""
    # Rungs pay on different scales. With the largest reward worth `reward_scale`, one critic serves all.
    rewards = rollout.rewards * (settings.reward_scale / (np.abs(rollout.rewards).max() or 1))
    advantages = np.zeros_like(rollout.values)
    discounts = np.full((len(advantages) + 1, len(rollout.final_values)), settings.gamma)
    if settings.by_trial and fields is not None:
        goes_on = fields.same_trial(rollout.observations)
        discounts[:-1][goes_on[rollout.decision_steps]] = 1
        discounts[-1, np.take_along_axis(goes_on, rollout.lengths[np.newaxis], 0)[0]] = 1
    estimate_advantages(
        rewards,
        rollout.values,
        rollout.is_choice,
        rollout.final_values,
        discounts,
        settings.gae_lambda,
        advantages,
    )
    return advantages
