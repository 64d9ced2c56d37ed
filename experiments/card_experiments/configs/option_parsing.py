"""A game's options as people type them, on a command line or in a config."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from card_envs.registry import describe

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def value_of(text: str) -> Any:
    """A number or a truth value, if the text spells one."""
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return _WORDS.get(text.strip().lower(), text.strip())


def options_as_meant(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Reads "4" or 4.0 as 4, and "Color" as "color". What fits nothing is left to be refused."""
    variant = describe(env_id)
    takes = {each.name: each.metadata["domain"] for each in dataclasses.fields(variant.options)}
    seats = range(len(variant.options.seat_names()))
    players = {name for seat in seats for name in variant.game.roster(variant.options, seat)}

    def meant(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [meant(name, each) for each in value]
        lower = value.strip().lower() if isinstance(value, str) else None
        if lower in players:
            return lower
        if name in takes and takes[name].accepts(value):
            return value
        plain = value_of(value) if isinstance(value, str) else value
        readings = [int(plain) if isinstance(plain, float) and plain.is_integer() else plain, lower]
        if name not in takes:  # A keyword that adapters take, such as `max_episode_steps` or `encoding`.
            return lower if name in ("encoding", "on_illegal") and lower else readings[0]
        return next(
            (each for each in readings[: 1 + (lower is not None)] if takes[name].accepts(each)), readings[0]
        )

    return {name: meant(name, value) for name, value in options.items()}
