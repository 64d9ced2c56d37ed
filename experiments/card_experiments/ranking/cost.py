"""What a core costs: parameters, state and CPU time. A report's cores are timed together, on one machine."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from card_agents.cores import core_factory
from card_agents.kernels.network import can_compile
from card_agents.learners.episodes.runners import CompiledRunner
from card_agents.runs.run import Run
from card_agents.system.devices import local_device, usable_device
from card_experiments.speed.learners import fresh_learner, update
from card_experiments.speed.meters import timed
from card_experiments.training.loop import fixed_arithmetic

STATE_STEPS = 256  # A state that grows is measured after this many.
_TIMED_RUNG = 1
_ROUNDS = 3


@dataclass(frozen=True)
class Cost:
    parameters: int  # Of the core alone.
    state_size: int  # Numbers that it keeps for one table.
    state_grows: bool
    cpu_seconds: float  # For a million steps of training.


def measure_costs(runs: Mapping[str, Run]) -> dict[str, Cost]:
    """For each core, from its run on one ladder. Time is the best of a few rounds in which every core has a
    turn, each one rollout and its update on the ladder's second rung."""
    runs = {core: run.but(device=local_device(run.device)) for core, run in runs.items()}
    seconds: dict[str, list[float]] = {core: [] for core in runs}
    with torch.random.fork_rng(devices=[]), fixed_arithmetic(threads=1):
        learners = {core: _learner(run) for core, run in runs.items()}
        for _ in range(_ROUNDS):
            for core, learner in learners.items():
                steps, spent = timed("cpu", partial(update, learner))
                seconds[core].append(1e6 * spent / steps)
        return {core: Cost(*_sizes(run), round(min(seconds[core]), 1)) for core, run in runs.items()}


def _learner(run: Run) -> Any:
    learner = fresh_learner(run.but(ladder=[run.ladder[_TIMED_RUNG]] * (_ROUNDS + 1)))
    if can_compile(learner.policy.network):  # A user's core is never compiled, so ours are not either.
        learner.runner = CompiledRunner(learner.policy, compile_core=False)
    return learner


def _sizes(run: Run) -> tuple[int, int, bool]:
    settings, device = dict(run.model.settings), usable_device(run.device)
    width = settings.pop("width")
    core = core_factory(run.model.name)(width, **settings).to(device).eval()

    def state_size(steps: int) -> int:
        starts = (torch.arange(steps, device=device) == 0).unsqueeze(1)
        fresh = tuple(part.to(device) for part in core.initial_state(1))
        with torch.no_grad():
            _, state = core(torch.zeros(steps, 1, width, device=device), fresh, starts)
        return sum(part.numel() * (2 if part.is_complex() else 1) for part in state)

    size = state_size(STATE_STEPS)
    return sum(weight.numel() for weight in core.parameters()), size, state_size(2 * STATE_STEPS) > size
