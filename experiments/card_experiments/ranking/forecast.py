"""How long a ranking will take, from a moment of each model's training."""

import time
from collections.abc import Sequence

from card_agents.system.devices import local_device
from card_agents.system.generators import own_generators
from card_envs.engine.runtime.policies import NotFiniteError
from card_experiments.ranking.climbs import Climb
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.loop import fixed_arithmetic
from card_experiments.training.stages import make_learner

_TIMED_STEPS = 16_000
_OVERHEAD = 1.5  # Scoring, files, the longer rungs and a grid that grows, as a factor on the training.


def expected_seconds(climbs: Sequence[Climb], workers: int) -> float:
    """By the wall clock, if none of their cells is finished."""
    return _OVERHEAD * sum(climb.planned_steps * _seconds_a_step(climb) for climb in climbs) / workers


def _seconds_a_step(climb: Climb) -> float:
    """On a rung from the middle of the ladder."""
    middle = len(climb.run.ladder) // 2
    run = climb.run.but(device=local_device(climb.run.device), ladder=climb.run.ladder[middle : middle + 1])
    with own_generators(0, []), fixed_arithmetic(run.threads, run.device):
        learner = make_learner(run, run.stages()[-1], Checkpoint())
        try:
            warm, started = learner.learn(1).num_timesteps, time.perf_counter()
            learner.learn(min(_TIMED_STEPS, run.steps))
        except NotFiniteError:  # Tuning will find a rate that suits it.
            return 0.0
    return (time.perf_counter() - started) / (learner.num_timesteps - warm)
