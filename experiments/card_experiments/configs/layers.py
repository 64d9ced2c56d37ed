"""A layer: what one source, such as a file or the command line, says of a run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from card_agents.cores.names import split_name
from card_agents.runs.migrations import migrated
from card_agents.runs.run import Run
from card_agents.runs.settings import settings_for
from card_agents.user_input.values import converted, normal_keys
from card_envs.errors import InputError
from card_experiments.configs.option_parsing import options_as_meant

MAX_STAGES = 100
SECTIONS = ("options", "settings", "network_settings")
RUN_KEYS = (*(key for key in Run.model_fields if key not in ("model", *SECTIONS)), "agent", "network", "core")
# What a run's config.json records, and a new run works out for itself.
_RECORDS = ("format_version", "versions", "game", "observation_size", "actions", "labels")


@dataclass(frozen=True)
class Layer:
    """`values` has keys such as `steps`, `options.ranks` and `settings.gamma`, so layers merge as dicts."""

    source: str
    values: dict[str, Any]


def read_layer(env_id: str, source: str, config: Any) -> Layer:
    """From the form of a config file. A value of None is not given."""
    given = normal_keys(config, "the config")
    if given.keys() >= {"versions", "agent", "settings"}:
        given = completed(given)
    kept = {key: value for key, value in given.items() if key not in _RECORDS and value is not None}
    values = _flattened(env_id, kept, RUN_KEYS, "the config")
    if isinstance(values.get("core"), str):
        values["core"], settings = split_name(values["core"])
        values |= {f"network_settings.{key}": each for key, each in normal_keys(settings, "the core").items()}
    if "curriculum" in values:
        stages = _numbered(values["curriculum"], "curriculum", "stages, each under [[curriculum]]")
        values["curriculum"] = [_stage(env_id, each, f"curriculum stage {number}") for number, each in stages]
    if "ladder" in values:
        rungs = _numbered(values["ladder"], "ladder", "sets of options, such as [{ ranks = 2 }]")
        values["ladder"] = [
            options_as_meant(env_id, normal_keys(rung, f"rung {number} of the ladder"))
            for number, rung in rungs
        ]
    return Layer(source, values)


def completed(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored run's config with every newer key too, so that no value tuned for the id slips into it."""
    general = settings_for(converted("agent", stored["agent"], str), {}).model_dump()
    return migrated(stored) | {"settings": general | normal_keys(stored["settings"], "settings")}


def section_of(values: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The values whose keys start with `name` and a dot, without those."""
    return {key.partition(".")[2]: value for key, value in values.items() if key.startswith(f"{name}.")}


def _flattened(env_id: str, config: dict[str, Any], own_keys: Collection[str], what: str) -> dict[str, Any]:
    """A learner's settings may stand under `settings` or at the top, and `encoding` among the options."""
    sections = {name: normal_keys(config.get(name, {}), name) for name in SECTIONS}
    for key in (key for key in config if key not in (*own_keys, *SECTIONS)):
        if key in sections["settings"]:
            raise InputError(f"{what} has {key} twice")
        sections["settings"][key] = config[key]
    if "encoding" in sections["options"]:
        sections["settings"]["encoding"] = sections["options"].pop("encoding")
    sections["options"] = options_as_meant(env_id, sections["options"])
    values = {key: value for key, value in config.items() if key in own_keys}
    return values | {f"{name}.{key}": value for name in SECTIONS for key, value in sections[name].items()}


def _numbered(entries: Any, key: str, what: str) -> list[tuple[int, Any]]:
    if not isinstance(entries, list | tuple) or len(entries) > MAX_STAGES:
        raise InputError(f"{key} takes a list of up to {MAX_STAGES} {what}")
    return list(enumerate(entries, 1))


def _stage(env_id: str, config: Any, what: str) -> dict[str, Any]:
    values = _flattened(env_id, normal_keys(config, what), ("share",), what)
    if "share" not in values:
        raise InputError(f"{what} has no share: the part of the steps that it takes, such as 0.25")
    if "settings.encoding" in values or section_of(values, "network_settings"):
        raise InputError(f"{what} cannot have an encoding or network_settings of its own")
    return {"share": values["share"], **{name: section_of(values, name) for name in ("options", "settings")}}
