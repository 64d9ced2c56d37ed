"""A config as TOML that says where each value came from, and that can be given back to `--config`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from card_experiments.configs.building import GENERAL
from card_experiments.configs.run_config import RunConfig

_SECTIONS = ("options", "settings", "network_settings")


def explained(config: RunConfig, sources: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Each `{"value", "source"}`, by keys such as `steps` and `settings.gamma`."""
    values = {key: value for key, value in vars(config).items() if key not in _SECTIONS and value is not None}
    values |= {f"{key}.{name}": value for key in _SECTIONS for name, value in getattr(config, key).items()}
    sources = {"env": "the id", "network": sources.get("agent", GENERAL), **sources}
    return {key: {"value": value, "source": sources.get(key, GENERAL)} for key, value in values.items()}


def as_toml(entries: Mapping[str, Mapping[str, Any]]) -> str:
    """What `explained` gave, with each source as a comment."""
    return "\n".join(_lines(entries))


def _lines(entries: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    current = ""
    for key, entry in entries.items():
        section, _, name = key.rpartition(".")
        if section != current:
            yield f"\n[{(current := section)}]"
        value, comment = entry["value"], f"# {' '.join(entry['source'].split())}"
        if isinstance(value, list) and any(isinstance(each, dict) for each in value):
            yield from (f"{name} = [  {comment}", *(f"    {_inline(each)}," for each in value), "]")
        else:
            yield f"{f'{name} = {_inline(value)}':<38}  {comment}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{name} = {_inline(each)}" for name, each in value.items()) + " }"
            if value
            else "{}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps("none" if value is None else value, ensure_ascii=False)
