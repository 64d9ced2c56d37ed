"""Timing a core's learner, one rollout and its update at a time."""

from typing import Any

from card_agents.runs.run import Run
from card_experiments.speed.learning.meters import now
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.stages import make_learner


def fresh_learner(run: Run) -> Any:
    """The learner of a run's last stage, with untrained weights."""
    return make_learner(run, run.stages()[-1], Checkpoint())


def timed_update(learner: Any, clock: str = "cpu") -> tuple[float, int]:
    """The seconds and the steps of one more rollout and its update. `clock` names a device."""
    started, steps = now(clock), learner.num_timesteps
    learner.learn(1)
    return now(clock) - started, learner.num_timesteps - steps
