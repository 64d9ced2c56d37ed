"""The learner: `RecurrentMaskablePPO`'s objective, on whole episodes from a ladder."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from card_agents.episodic.ladder import Ladder
from card_agents.episodic.rollout import Rollout
from card_agents.recurrent.ppo import RecurrentMaskablePPO
from card_envs.engine.records import Array


class EpisodePPO(RecurrentMaskablePPO):
    """Forced steps cost no more than the memory's own update, and `gamma` discounts by the choice.

    `env` only gives the spaces. A callback's `on_step` is called once a rollout, with every table done.
    """

    def __init__(
        self,
        policy: Any,
        env: Any,
        ladder: Ladder | None = None,
        n_minibatches: int = 4,
        **ppo: Any,
    ) -> None:
        ppo["n_steps"] = 1  # The buffer of fixed length goes unused.
        super().__init__(policy, env, **ppo)
        self.ladder, self.n_minibatches = ladder, n_minibatches

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "ladder", "_rollout", "_advantages"]

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        assert self.ladder is not None
        self.policy.set_training_mode(False)
        callback.on_rollout_start()
        self._rollout = rollout = self.ladder.play(self.policy)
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
        self._advantages = self._estimate_advantages(rollout)
        callback.on_rollout_end()
        return True

    def _estimate_advantages(self, rollout: Rollout) -> Array:
        """Generalised advantage estimation, from each of a table's choices to its next."""
        # Rungs pay on different scales. With the largest reward worth `reward_scale`, one critic serves all.
        rewards = rollout.rewards * (self.reward_scale / (np.abs(rollout.rewards).max() or 1))
        advantages = np.zeros_like(rollout.values)
        next_value, (next_advantage, earned) = rollout.final_values, np.zeros((2, rewards.shape[1]))
        for row in reversed(range(len(rewards))):
            is_choice, value = rollout.is_choice[row], rollout.values[row]
            earned = earned + rewards[row]
            advantages[row] = earned + self.gamma * (next_value + self.gae_lambda * next_advantage) - value
            next_value = np.where(is_choice, value, next_value)
            next_advantage = np.where(is_choice, advantages[row], next_advantage)
            earned = earned * ~is_choice
        return advantages

    def _predictions(self) -> tuple[Array, Array]:
        values = self._rollout.values[self._rollout.is_choice]
        return values, values + self._advantages[self._rollout.is_choice]

    def _losses(self) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        assert self.ladder is not None
        rollout, episodes = self._rollout, len(self._rollout.lengths)
        # A rollout of fewer episodes has fewer minibatches, not smaller ones.
        minibatches = max(1, round(self.n_minibatches * episodes / self.ladder.tables))
        for tables in torch.randperm(episodes).tensor_split(minibatches):
            rows, columns = rollout.is_choice[:, tables.numpy()].nonzero()
            if len(rows) == 0:
                continue
            steps, chosen = rollout.decision_steps[rows], (rows, tables.numpy()[columns])
            observations = rollout.observations[: steps[-1] + 1, tables.numpy()]
            by_choice = (rollout.masks, rollout.actions, rollout.log_probs, rollout.values, self._advantages)
            obs, at_step, at_table, masks, actions, old_log_probs, old_values, advantages = (
                torch.from_numpy(array).to(self.device)
                for array in (observations, steps, columns, *(array[chosen] for array in by_choice))
            )
            starts = torch.zeros(obs.shape[:2], dtype=torch.bool, device=self.device)
            starts[0] = True
            state = self.policy.initial_state(len(tables))
            log_probs, values, _ = self.policy.at((at_step, at_table), obs, state, starts, masks)
            yield self._objective(
                log_probs,
                values,
                masks,
                actions.unsqueeze(1),
                old_log_probs,
                advantages,
                old_values + advantages,
            )
