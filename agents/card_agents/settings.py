"""Checking settings by name, as people type them."""

import difflib
import math
from collections.abc import Collection, Mapping
from typing import Any

from card_agents.catalogue import CORES, NETWORKS
from card_agents.hyperparameters import RANGES
from card_envs.errors import InputError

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


def limits_for(network: str | None, core: str | None = None) -> Mapping:
    """A user's network or core may mean anything by its settings, so only ours are held to the limits."""
    if core is not None and core not in CORES:
        return {"width": LIMITS["width"]}
    return LIMITS if network is None or network in NETWORKS else {}


def normal_key(key: Any) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def normal_keys(table: Any, what: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"{what} got {table!r}; it takes a table of names and values")
    normal: dict[str, Any] = {}
    for key, value in table.items():
        if normal_key(key) in normal:
            raise InputError(f"{what} has {normal_key(key)} twice")
        normal[normal_key(key)] = value
    return normal


def refuse_unknown(table: Collection[str], known: Collection[str], what: str) -> None:
    for key in table:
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
    if isinstance(like, bool):
        truth = {"true": True, "false": False}.get(str(value).strip().lower())
        if truth is None:
            raise InputError(f"{name} got {value!r}; it takes true or false")
        return truth
    if isinstance(like, int | float):
        return _number(name, value, isinstance(like, int), *limits.get(name, (-math.inf, math.inf)))
    if isinstance(like, list) and isinstance(value, list | tuple):
        return list(value)
    if isinstance(like, str) and isinstance(value, str):
        return value.strip()
    raise InputError(f"{name} got {value!r}; it takes {'a list' if isinstance(like, list) else 'text'}")


def _number(name: str, value: Any, whole: bool, low: float, high: float) -> int | float:
    number: int | float
    try:
        text = str(value).strip()
        number = int(text) if text.replace("_", "").isdecimal() else float(text)
        fits = low <= number <= high and math.isfinite(number) and (not whole or number == int(number))
    except (ValueError, OverflowError):
        fits = False
    if not fits:
        span = f" from {low:,} to {high:,}" if math.isfinite(high) else ""
        raise InputError(f"{name} got {value!r}; it takes a {'whole ' * whole}number{span}")
    return int(number) if whole else float(number)
