"""Meeting any mistake in a run's sizes or its model before the training, and before its folder is touched."""

import json
from functools import lru_cache
from typing import Any

from card_agents.contract.checks import try_core, try_network
from card_agents.cores import CORES
from card_agents.cores.plain import Rereading
from card_agents.learners.building import untrained_policy
from card_agents.learners.episodes.ladder import tables_for
from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.policies.padding import Padding
from card_agents.runs.models import CoreModel, NetworkModel
from card_agents.runs.run import Run, Stage
from card_agents.runs.settings import DQNSettings, Episodes, Steps
from card_agents.runs.spaces import spaces_of
from card_agents.system.devices import local_device
from card_envs.engine.runtime.limits import check_memory
from card_envs.errors import InputError
from card_envs.registry import describe
from card_experiments.configs.checks import MAX_ROLLOUT_STEPS
from card_experiments.evaluation.episodes import play_episodes
from card_experiments.training.stages import stage_spaces

_SAMPLE_EPISODES = 16


def check_model(run: Run) -> None:
    """Raise `InputError` if a user's model cannot work. The run's device may be on another machine."""
    if run.model.is_ours:
        return
    longest = max(longest_episode(run.env, stage.options) for stage in run.stages())
    if isinstance(run.model, CoreModel):
        try_core(run.model.core, run.model.settings, local_device(run.device), longest)
    elif isinstance(run.model, NetworkModel):
        try_network(run.model, *run.spaces(), local_device(run.device), longest)


def check_stages(run: Run) -> None:
    """Raise `InputError` if a stage does not fit the model, or this machine's memory."""
    untrained_policy(run.model, *run.spaces(), run.device)
    for stage in run.stages():
        fields, actions = stage_spaces(run, stage)
        Padding(describe(run.env, **with_opponents_found(run.env, stage.options)), fields, int(actions.n))
        _check_size(run, stage)


def longest_episode(env_id: str, options: dict[str, Any]) -> int:
    """The observations in the longest of a few episodes, under random play and the expert's."""
    return _longest_episode(env_id, json.dumps(options))


@lru_cache(maxsize=256)
def _longest_episode(env_id: str, listed: str) -> int:
    options = with_opponents_found(env_id, json.loads(listed))
    variant = describe(env_id, **options)
    players = {"random", "expert"} & {*variant.game.roster(variant.options, variant.options.learner_seat)}
    played = (
        play_episodes(
            find_policy(name, env_id, options), env_id, _SAMPLE_EPISODES, 0, False, options, first_seed=0
        )
        for name in players
    )
    return 1 + max(int(each.steps.max()) for each in played)


def _check_size(run: Run, stage: Stage) -> None:
    settings, fields = stage.settings, spaces_of(run.env, stage.settings.encoding, run.options)[0]
    observation = fields.size * fields.space().dtype.itemsize
    if isinstance(settings, DQNSettings):  # It holds each observation twice.
        check_memory(2 * observation * settings.buffer_size, "the replay buffer", "lower buffer_size")
    elif isinstance(rollout := settings.rollout, Steps):
        steps = settings.num_envs * rollout.n_steps
        minibatch = 4 * fields.recoded("features").size * min(steps, max(rollout.batch_size, rollout.n_steps))
        advice = "lower num_envs, n_steps or batch_size"
        check_memory(2 * (observation * steps + minibatch), "a rollout", advice)
    elif isinstance(rollout, Episodes):
        length = longest_episode(run.env, stage.options)
        steps = length * (tables_for(settings.num_envs, length) if run.ladder else settings.num_envs)
        if steps > MAX_ROLLOUT_STEPS:
            raise InputError(
                f"a rollout of whole episodes would take about {steps:,} steps, and the limit is "
                f"{MAX_ROLLOUT_STEPS:,}: lower num_envs to {MAX_ROLLOUT_STEPS // length:,} or less"
            )
        check_memory(3 * observation * steps, "a rollout", "lower num_envs")


def rereading_cost(run: Run) -> str | None:
    """In words, what it costs the run's model to act, if it is a plain module."""
    if not isinstance(run.model, CoreModel) or run.model.core in CORES:
        return None
    if not isinstance(
        untrained_policy(run.model, *run.spaces(), local_device(run.device)).network.core, Rereading
    ):
        return None
    steps = longest_episode(run.env, run.options)
    return (
        f"{run.model.name} has no state, so at each choice it reads its episode again. "
        f"In {steps:,} steps, acting then costs up to {steps // 2:,} times as much as one pass."
    )
