"""Laying one layer of settings, in the form of a config file, over a config."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from card_agents.user_input.values import (
    converted,
    limits_for,
    normal_key,
    normal_keys,
    overlay,
    refuse_unknown,
)
from card_envs.errors import InputError
from card_experiments.configs.option_parsing import options_as_meant
from card_experiments.configs.run_config import RunConfig

MAX_STAGES = 100

_RECORDS = (
    "format_version",
    "versions",
    "game",
    "observation_size",
    "actions",
    "labels",
)  # In a run's config.json.
_CHOICES = ("env", "agent", "network", "core", "device", "init")
_SCALARS = ("steps", "seed", "threads", "self_play")
_SECTIONS = ("options", "settings", "network_settings", "curriculum", "ladder")


def apply_layer(config: RunConfig, layer: dict[str, Any]) -> RunConfig:
    """The config with the layer's values, each checked. The choice of agent is made elsewhere."""
    from card_agents.system.devices import device_name

    own_keys = (*_CHOICES, *_SCALARS, *_SECTIONS)
    layer = {key: value for key, value in layer.items() if key not in _RECORDS}
    options = options_as_meant(config.env, normal_keys(layer.get("options", {}), "options"))
    settings = config.settings | _settings(config, layer, own_keys, f"the config of agent {config.agent}")
    settings["encoding"] = normal_key(options.pop("encoding", settings["encoding"]))
    limits = limits_for(config.network, config.core)
    return replace(
        config,
        options=config.options | options,
        settings=settings,
        network_settings=overlay(
            config.network_settings, layer.get("network_settings", {}), "network_settings", limits
        ),
        curriculum=_stages(config, layer["curriculum"]) if "curriculum" in layer else config.curriculum,
        ladder=[options_as_meant(config.env, rung) for rung in _rungs(layer["ladder"])]
        if "ladder" in layer
        else config.ladder,
        device=device_name(layer.get("device", config.device)),
        **{key: converted(key, layer[key], getattr(config, key)) for key in _SCALARS if key in layer},
    )


def keys_of(layer: dict[str, Any]) -> Iterator[str]:
    """The values that a layer sets, as `steps`, `settings.gamma` or `options.ranks`."""
    for key, value in layer.items():
        if key in ("options", "settings", "network_settings"):
            for name in normal_keys(value, key):
                yield "settings.encoding" if name == "encoding" else f"{key}.{name}"
        elif key not in _RECORDS and value is not None:
            yield key if key in (*_CHOICES, *_SCALARS, *_SECTIONS) else f"settings.{key}"


def _settings(
    config: RunConfig, layer: dict[str, Any], own_keys: tuple[str, ...], what: str
) -> dict[str, Any]:
    """The hyperparameters of a layer, which stand among its own keys or under `settings`."""
    refuse_unknown(layer, (*own_keys, *config.settings), what)
    given = normal_keys(layer.get("settings", {}), "settings")
    for key in (key for key in layer if key not in own_keys):
        if key in given:
            raise InputError(f"{what} has {key} twice")
        given[key] = layer[key]
    checked = overlay(config.settings, given, what)
    if "imitate" in given:
        checked["imitate"] = normal_key(checked["imitate"])
    return {key: checked[key] for key in given}


def _stages(config: RunConfig, stages: Any) -> list[dict[str, Any]]:
    if not isinstance(stages, list | tuple) or len(stages) > MAX_STAGES:
        raise InputError(f"curriculum takes a list of up to {MAX_STAGES} stages, each under [[curriculum]]")
    checked = []
    for number, stage in enumerate(stages, 1):
        what = f"curriculum stage {number}"
        layer = normal_keys(stage, what)
        settings = _settings(config, layer, ("share", "options", "settings"), what)
        options = options_as_meant(config.env, normal_keys(layer.get("options", {}), f"options of {what}"))
        if "share" not in layer:
            raise InputError(f"{what} has no share: the part of the steps that it takes, such as 0.25")
        if "encoding" in settings | options:
            raise InputError(f"{what} cannot have an encoding of its own")
        checked.append(
            {"share": converted("share", layer["share"], 0.0), "options": options, "settings": settings}
        )
    if sum(stage["share"] for stage in checked) > 1 + 1e-9:
        raise InputError("the shares of the curriculum add up to more than 1")
    return checked


def _rungs(rungs: Any) -> list[dict[str, Any]]:
    if not isinstance(rungs, list | tuple) or len(rungs) > MAX_STAGES:
        raise InputError(
            f"ladder takes a list of up to {MAX_STAGES} sets of options, such as [{{ ranks = 2 }}]"
        )
    return [normal_keys(rung, f"rung {number} of the ladder") for number, rung in enumerate(rungs, 1)]
