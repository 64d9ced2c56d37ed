"""Timing a core's learner, one rollout and its update at a time."""

from typing import Any

from card_experiments.configs.run_config import RunConfig
from card_experiments.speed.learning.meters import now
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.curriculum import stage_env, stages_of
from card_experiments.training.loop import make_learner


def fresh_learner(run: RunConfig) -> Any:
    """The learner of a run's last stage, with untrained weights."""
    stage = stages_of(run)[-1]
    return make_learner(run, stage, stage_env(run, stage), Checkpoint())


def timed_update(learner: Any, clock: str = "cpu") -> tuple[float, int]:
    """The seconds and the steps of one more rollout and its update. `clock` names a device."""
    started, steps = now(clock), learner.num_timesteps
    learner.learn(1, log_interval=None, reset_num_timesteps=False)
    return now(clock) - started, learner.num_timesteps - steps
