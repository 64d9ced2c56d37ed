"""Timing a core's learner, one rollout and its update at a time."""

import time
from typing import Any

from card_experiments.configs.run_config import RunConfig
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.curriculum import stage_env, stages_of
from card_experiments.training.loop import make_learner


def fresh_learner(run: RunConfig) -> Any:
    """The learner of a run's last stage, with untrained weights."""
    stage = stages_of(run)[-1]
    return make_learner(run, stage, stage_env(run, stage), Checkpoint())


def timed_update(learner: Any) -> tuple[float, int]:
    """The CPU seconds and the steps of one more rollout and its update."""
    started, steps = time.process_time(), learner.num_timesteps
    learner.learn(1, log_interval=None, reset_num_timesteps=False)
    return time.process_time() - started, learner.num_timesteps - steps
