"""Learning from the expert's games, each of which is read once, in one pass."""

from typing import Protocol

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from card_agents.kernels.actions import IMITATION_FIGURES, imitation_loss, row_buffers
from card_agents.learners.episodes.expert_games import Games
from card_agents.learners.episodes.learner import EpisodeLearner
from card_agents.learners.episodes.runners import Runner
from card_agents.policies.network_policy import NetworkPolicy
from card_envs.engine.definition.records import Array

_UPDATES_A_ROUND = 16  # Callbacks are called once a round.
# Each new rung brings a burst of large gradients. With Adam's usual long memory of them, a model then stalls.
_ADAM = {"betas": (0.9, 0.98), "eps": 1e-8}
_WARM_UP, _DECAY = 0.02, 0.4  # Shares of a run.


def steady_rate(progress: float) -> float:
    """The share of the learning rate. If it fell from the start, a slow model would miss it."""
    return max(0, min(progress / _WARM_UP, 1, (1 - progress) / _DECAY))


class Lessons(Protocol):
    """What the learner needs of a `Staircase`."""

    score: float

    def draw(self, policy: NetworkPolicy) -> tuple[int, Games]: ...

    def note(self, rung: int, games: Games, logits: Array) -> None: ...


class LabelLearner(EpisodeLearner[Lessons]):
    """The model never acts. Its loss is minus the log of the chance that it gives the best actions."""

    def _setup_model(self) -> None:
        super()._setup_model()
        for group in self.policy.optimizer.param_groups:
            group.update(_ADAM)

    def _round(self, runner: Runner, callback: BaseCallback, total_timesteps: int) -> bool:
        report, buffers = np.zeros(len(IMITATION_FIGURES)), row_buffers(int(self.action_space.n))
        updates = 0
        while updates < _UPDATES_A_ROUND and self.num_timesteps < total_timesteps:
            rung, games = self.ladder.draw(self.policy)
            outputs, count = games.read_by(runner, is_learning=True), len(games.questions)
            self.ladder.note(rung, games, outputs)
            gradient, no_returns = np.zeros_like(outputs), np.zeros(count, np.float32)
            imitation_loss(
                outputs, games.masks, games.labels, no_returns, 0.0, 1 / count, buffers, gradient, report
            )
            runner.backward(gradient)
            self._update_current_progress_remaining(self.num_timesteps, total_timesteps)
            self._update_learning_rate(self.policy.optimizer)
            runner.descend(self.settings.max_grad_norm)
            self.num_timesteps += games.observations.shape[0] * games.observations.shape[1]
            updates += 1
        runner.push()
        self.logger.record("train/imitation_loss", report[0] / updates)
        self.logger.record("train/score", self.ladder.score)
        return self._tell(callback, [])
