"""From layers to a run: the id's tuned settings, then a run that it builds on, then what the user gives."""

from collections.abc import Mapping, Sequence
from typing import Any

from card_agents.runs.models import Model, config_keys
from card_agents.runs.run import EarlyStage, Run
from card_agents.runs.settings import LearnerSettings, settings_for
from card_agents.user_input.values import converted, refuse_unknown
from card_envs.errors import InputError
from card_envs.registry import resolve_id, without_opponents
from card_experiments.configs.checks import check_run, refuse_unused
from card_experiments.configs.curricula import fitted_ladder, fitted_stages
from card_experiments.configs.layers import RUN_KEYS, Layer, read_layer, section_of
from card_experiments.configs.model_choice import choose_model
from card_experiments.configs.origins import origin_of
from card_experiments.configs.tuned import TUNED, tuning_for

Sources = dict[str, str]  # For each key that a layer set, that layer's source.


def make_run(env_id: str, *configs: Mapping[str, Any]) -> Run:
    """A checked run, from dicts in the form of a config file. A later one overrides an earlier one."""
    env_id = resolve_id(env_id)
    return resolve(env_id, [read_layer(env_id, "given", config) for config in configs])[0]


def resolve(env_id: str, given: Sequence[Layer], resumed: Layer | None = None) -> tuple[Run, Sources]:
    """A checked run. With the layer of a `resumed` run, that takes the place of all defaults."""
    asked = _merged([resumed, *given] if resumed else given)
    for layer in (resumed, *given):
        if layer and resolve_id(converted("env", layer.values.get("env", env_id), str)) != env_id:
            raise InputError(f"{layer.source} is for env {layer.values['env']}, not {env_id}")
    options = without_opponents(env_id, section_of(asked, "options"))
    tuning = tuning_for(env_id, options)
    origin, inherited = origin_of(asked.get("init"), env_id, options)
    base = resumed or inherited
    own = [base, *given] if base else list(given)
    model = choose_model(own, tuning.default)
    if base and model != (kept := choose_model([base], {})):
        raise InputError(f"{base.source} has {kept.label}, and a run keeps the agent, network and core")

    layers = own if resumed else [*tuning.layers_for(model), *own]
    run = _parsed(_merged(layers) | {"env": env_id, "init": origin}, model)
    if "curriculum" not in _merged(own):
        run = run.but(curriculum=fitted_stages(run))
    if "ladder" not in _merged(own):
        run = run.but(ladder=fitted_ladder(run, tuning.uncapped))
    check_run(run)
    refuse_unused(run, given)
    sources = dict.fromkeys(("agent", "core"), TUNED) if tuning.sections else {}
    return run, sources | {key: layer.source for layer in layers for key in layer.values}


def _merged(layers: Sequence[Layer]) -> dict[str, Any]:
    return {key: value for layer in layers for key, value in layer.values.items()}


def _parsed(values: Mapping[str, Any], model: Model) -> Run:
    given = section_of(values, "settings")
    known = (*RUN_KEYS, *type(settings_for(model.agent, {})).model_fields)
    refuse_unknown(given, known, f"the config of agent {model.agent}")
    settings = settings_for(model.agent, given)
    stages = [
        _stage(stage, settings, f"curriculum stage {number}")
        for number, stage in enumerate(values.get("curriculum", ()), 1)
    ]
    if sum(stage.share for stage in stages) > 1 + 1e-9:
        raise InputError("the shares of the curriculum add up to more than 1")
    parts = {
        "options": section_of(values, "options"),
        "model": model.with_settings(section_of(values, "network_settings")),
        "settings": settings,
        "curriculum": stages,
    }
    plain = {key: values[key] for key in values.keys() & RUN_KEYS - config_keys(model).keys()}
    return Run.parse(plain | parts, "the config")


def _stage(stage: dict[str, Any], settings: LearnerSettings, what: str) -> EarlyStage:
    checked = settings.parse(dict(settings) | stage["settings"], what)
    return EarlyStage.parse(
        stage | {"settings": {key: getattr(checked, key) for key in stage["settings"]}}, what
    )
