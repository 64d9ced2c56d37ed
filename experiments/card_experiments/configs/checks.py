"""Mistakes that only show in a whole run, once its layers are together."""

import json
from collections.abc import Iterable

from card_agents.policies.by_name import with_opponents_found
from card_agents.runs.run import Run
from card_agents.runs.settings import MaskablePPOSettings, Steps, settings_for
from card_agents.runs.spaces import spaces_of
from card_envs.errors import InputError
from card_envs.registry import describe, without_opponents
from card_experiments.configs.layers import Layer, section_of

MAX_ROLLOUT_STEPS = 2**22


def check_run(run: Run) -> None:
    """Raise now what would otherwise stop the run, or spoil it."""
    if run.self_play:
        _check_self_play(run)
    if run.ladder:
        _check_ladder(run)
    for stage in run.stages():
        spaces_of(run.env, stage.settings.encoding, stage.options)
        if stage.settings.uses_labels:
            describe(run.env, **without_opponents(run.env, run.options)).game.truth("best_actions")
        rollout = stage.settings.rollout
        if isinstance(rollout, Steps) and stage.settings.num_envs * rollout.n_steps > MAX_ROLLOUT_STEPS:
            raise InputError(f"num_envs x the steps of a rollout may be at most {MAX_ROLLOUT_STEPS:,}")
    try:
        json.dumps(run.as_config(), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the options and settings of a run must fit in JSON: {error}") from None


def refuse_unused(run: Run, layers: Iterable[Layer]) -> None:
    """A setting that was changed must not be ignored. A stored run lists every setting, used or not."""
    unused = set.intersection(*(stage.settings.unused for stage in run.stages()))
    general = settings_for(run.model.agent, {})
    for listed in (section_of(layer.values, "settings").keys() for layer in layers):
        for name in () if listed >= MaskablePPOSettings.model_fields.keys() else sorted(listed & unused):
            if getattr(run.settings, name) != getattr(general, name):
                raise InputError(f"{name} has no effect on {run.settings.rollout.words}")


def _check_ladder(run: Run) -> None:
    from card_agents.policies.padding import Padding

    if run.self_play:
        raise InputError("self-play takes no ladder: a rung is passed against the scripted players' scores")
    variant = describe(run.env, **without_opponents(run.env, run.options))
    if "expert" not in variant.game.roster(variant.options, variant.options.learner_seat):
        raise InputError(f"a ladder needs an expert to score against, which {run.env} does not have")
    large, many = spaces_of(run.env, "tokens", run.network_options)
    for stage in run.stages():
        if isinstance(stage.settings.rollout, Steps):
            raise InputError("a ladder needs our PPO with whole_episodes = true")
        for number, rung in enumerate(run.ladder, 1):
            try:
                options = with_opponents_found(run.env, stage.options | rung)
                Padding(describe(run.env, **options), large, int(many.n))
            except InputError as error:
                raise InputError(f"rung {number} of the ladder is impossible: {error}") from None


def _check_self_play(run: Run) -> None:
    if any("opponents" in stage.options for stage in run.stages()):
        raise InputError("option opponents does not apply to self-play: the agent plays its earlier selves")
    if not describe(run.env, **run.options).options.has_rivals:
        raise InputError(f"self-play needs a player's seat among two or more, which {run.env} does not have")
