"""Checking settings by name, as people type them."""

import difflib
from collections.abc import Collection, Mapping
from functools import cache
from typing import Annotated, Any

from card_agents.cores import CORES
from card_agents.runs.catalogue import NETWORKS
from card_agents.runs.settings import RANGES
from card_envs.errors import InputError, require

LIMITS = {
    "steps": (1, 10**12),
    "seed": (0, 2**63 - 1),
    "episodes": (0, 10**6),
    "threads": (1, 256),
    "share": (0.001, 0.999),
    **RANGES,
    "width": (1, 4_096),
    "depth": (1, 16),
    "memory": (1, 1_024),
    "reads": (1, 256),
    "units": (1, 4_096),
    "heads": (1, 256),
}
_IN_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}


def limits_for(network: str | None, core: str | None = None) -> Mapping:
    """A user's network or core may mean anything by its settings, so only ours are held to the limits."""
    if core is not None and core not in CORES:
        return {"width": LIMITS["width"]}
    return LIMITS if network is None or network in NETWORKS else {}


def normal_key(key: Any) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def normal_keys(layer: Any, what: str) -> dict[str, Any]:
    if not isinstance(layer, Mapping):
        raise InputError(f"{what} got {layer!r}; it takes a section of names and values")
    normal: dict[str, Any] = {}
    for key, value in layer.items():
        if normal_key(key) in normal:
            raise InputError(f"{what} has {normal_key(key)} twice")
        normal[normal_key(key)] = value
    return normal


def refuse_unknown(layer: Collection[str], known: Collection[str], what: str) -> None:
    for key in layer:
        if key not in known:
            near = difflib.get_close_matches(key, known, 1)
            hint = f"did you mean {near[0]}?" if near else f"it takes {', '.join(known) or 'none'}"
            raise InputError(f"unknown key {key!r} in {what}; {hint}")


def overlay(defaults: Mapping[str, Any], given: Any, what: str, limits: Mapping = LIMITS) -> dict[str, Any]:
    """`defaults` with the `given` values, each of the type of the one that it replaces."""
    names = {normal_key(name): name for name in defaults}
    changes = normal_keys(given, what)
    refuse_unknown(changes, names, what)
    return dict(defaults) | {
        names[key]: converted(key, value, defaults[names[key]], limits) for key, value in changes.items()
    }


def converted(name: str, value: Any, like: Any, limits: Mapping = LIMITS) -> Any:
    """`value` as the type of `like`, and within its limits. "1e6" and 1e6 are whole numbers."""
    kind: Any = type(like)
    low, high = limits.get(name, (None, None)) if kind in (int, float) else (None, None)
    validator = _validator(kind, low, high)
    try:
        return validator.validate_python(value.strip() if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        span = "" if high is None else f" from {low:,} to {high:,}"
        raise InputError(f"{name} got {value!r}; it takes {_IN_WORDS[kind]}{span}") from None


@cache
def _validator(kind: type, low: float | None, high: float | None) -> Any:
    require("train", "reading settings", "pydantic")
    from pydantic import BeforeValidator, Field, StrictStr, TypeAdapter

    checked: Any = StrictStr if kind is str else kind
    if kind in (int, float):
        bounds = Field(ge=low, le=high, allow_inf_nan=False if kind is float else None)
        checked = Annotated[kind, bounds, BeforeValidator(_as_number)]
    return TypeAdapter(checked)


def _as_number(value: Any) -> int | float:
    """By way of its text, so that True is no number, and a long integer loses no digits."""
    text = str(value)
    return int(text) if text.replace("_", "").isdecimal() else float(text)
