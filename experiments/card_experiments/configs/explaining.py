"""A run as TOML that says where each value came from, and that can be given back to `--config`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from card_agents.runs.run import Run
from card_experiments.configs.layers import read_layer

_GENERAL = "the general default"


def explained(run: Run, sources: Mapping[str, str], learner: str) -> dict[str, dict[str, Any]]:
    """Each `{"value", "source"}`, by keys such as `steps` and `settings.gamma`."""
    values = {"learner": learner, **read_layer(run.env, "", run.as_config()).values}
    sources = {"network": sources.get("agent", _GENERAL), **sources, "env": "the id", "learner": "the rest"}
    return {key: {"value": value, "source": sources.get(key, _GENERAL)} for key, value in values.items()}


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
        if key == "learner":
            yield f"# The learner is {value}."
        elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
            yield from (f"{name} = [  {comment}", *(f"    {_inline(each)}," for each in value), "]")
        else:
            yield f"{f'{name} = {_inline(value)}':<38}  {comment}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{name} = {_inline(each)}" for name, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps("none" if value is None else value, ensure_ascii=False)
