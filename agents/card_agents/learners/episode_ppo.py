"""The learner: `RecurrentMaskablePPO`'s objective, on whole episodes from a ladder."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv

from card_agents.kernels.actions import IMITATION_FIGURES, PPO_FIGURES, imitation_loss, ppo_loss, row_buffers
from card_agents.kernels.advantages import estimate_advantages
from card_agents.kernels.tape import Memory
from card_agents.learners.episodes.ladder import Ladder
from card_agents.learners.episodes.minibatches import Minibatch, minibatches
from card_agents.learners.episodes.rollout import Rollout
from card_agents.learners.episodes.runners import Runner, runner_for
from card_agents.learners.step_ppo import RecurrentMaskablePPO
from card_envs.engine.definition.records import Array


class EpisodePPO(RecurrentMaskablePPO):
    """Forced steps cost no more than the memory's own update, and `gamma` discounts by the choice.

    If it `imitates`, the policy learns the expert's best actions on the states that it reaches itself (Ross
    et al., 2011), and the critic learns as ever, so that rewards can take over.

    `env` only gives the spaces. A callback's `on_step` is called once a rollout, with every table done.
    """

    def __init__(
        self,
        policy: Any,
        env: Any,
        ladder: Ladder | None = None,
        n_minibatches: int = 4,
        imitates: bool = False,
        **ppo: Any,
    ) -> None:
        ppo["n_steps"] = 1  # The buffer of fixed length goes unused.
        super().__init__(policy, env, **ppo)
        self.ladder, self.n_minibatches, self.imitates = ladder, n_minibatches, imitates
        self.runner: Runner | None = None

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "ladder", "runner", "_rollout"]

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        assert self.ladder is not None
        self.policy.set_training_mode(False)
        callback.on_rollout_start()
        self.runner = self.runner or runner_for(self.policy)
        self.runner.pull()
        self._rollout = rollout = self.ladder.play(self.runner, labelled=self.imitates)
        self.num_timesteps += int(rollout.lengths.sum())
        columns = {name: values.tolist() for name, values in rollout.metrics.items()}
        infos = [
            {
                "episode": {"r": total, "l": length},
                **{name: values[table] for name, values in columns.items()},
            }
            for table, (total, length) in enumerate(
                zip(rollout.returns.tolist(), rollout.lengths.tolist(), strict=True)
            )
        ]
        dones = np.ones(len(infos), bool)
        callback.update_locals({"infos": infos, "dones": dones})
        if not callback.on_step():
            return False
        self._update_info_buffer(infos, dones)
        callback.on_rollout_end()
        return True

    def _estimate_advantages(self, rollout: Rollout) -> Array:
        # Rungs pay on different scales. With the largest reward worth `reward_scale`, one critic serves all.
        rewards = rollout.rewards * (self.reward_scale / (np.abs(rollout.rewards).max() or 1))
        advantages = np.zeros_like(rollout.values)
        discounts = float(self.gamma), float(self.gae_lambda)
        estimate_advantages(
            rewards, rollout.values, rollout.is_choice, rollout.final_values, *discounts, advantages
        )
        return advantages

    def train(self) -> None:
        assert self.ladder is not None and self.runner is not None
        rollout, advantages = self._rollout, self._estimate_advantages(self._rollout)
        # A rollout of fewer episodes has fewer minibatches, not smaller ones.
        count = max(1, round(self.n_minibatches * len(rollout.lengths) / self.ladder.tables))
        if not (batches := minibatches(rollout, advantages, count)):
            return
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        figures = IMITATION_FIGURES if self.imitates else PPO_FIGURES
        report, buffers = np.zeros(len(figures)), row_buffers(int(self.action_space.n))
        parts = [batch.parts(self.runner.tables_at_once(*batch.observations.shape[:2])) for batch in batches]
        for _ in range(self.n_epochs):
            self._n_updates += 1
            for number in torch.randperm(len(batches)).tolist():
                share = 1 / len(batches[number].choices)
                for part in parts[number]:
                    memory = Memory(part.observations.shape[1])
                    outputs = self.runner.forward(part.observations, memory, part.choices, part.masks, True)
                    self.runner.backward(self._gradient(outputs, part, share, buffers, report))
                self.runner.descend(self.max_grad_norm)
        self.runner.push()
        for name, mean in zip(figures, report / (self.n_epochs * len(batches)), strict=True):
            self.logger.record(f"train/{name}", float(mean))
        values = rollout.values[rollout.is_choice]
        self.logger.record(
            "train/explained_variance", explained_variance(values, values + advantages[rollout.is_choice])
        )

    def _gradient(
        self, outputs: Array, batch: Minibatch, share: float, buffers: Array, report: Array
    ) -> Array:
        """That of the loss, of which each choice has this `share`. It adds the loss's figures to `report`."""
        gradient = np.zeros_like(outputs)
        if batch.labels is not None:
            imitation_loss(
                outputs,
                batch.masks,
                batch.labels,
                batch.returns,
                float(self.vf_coef),
                share,
                buffers,
                gradient,
                report,
            )
        else:
            targets = batch.masks, batch.actions, batch.log_probs, batch.advantages, batch.returns
            clip_range, ent_coef, vf_coef = map(
                float, (self._now(self.clip_range), self.ent_coef, self.vf_coef)
            )
            ppo_loss(outputs, *targets, clip_range, ent_coef, vf_coef, share, buffers, gradient, report)
        return gradient
