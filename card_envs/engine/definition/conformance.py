"""Checking a game's modules against their protocols, so that a mistake is named before Numba meets it."""

import difflib
import inspect
from types import ModuleType
from typing import Any

from card_envs.engine.definition import protocols
from card_envs.errors import InputError

_EVERY_PART = None
# For each module, its protocol and the parts that may be left out. `drawing` needs an extra to be imported.
MODULES: dict[str, tuple[type, tuple[str, ...] | None]] = {
    "rules": (protocols.Rules, ("attends", "measure", "skip_waits")),
    "players": (protocols.Players, ("knowledge",)),
    "text": (protocols.Text, ()),
    "narration": (protocols.Narration, ("spellings", "result")),
    "compact": (protocols.Compact, _EVERY_PART),
    "truth": (protocols.Truth, _EVERY_PART),
    "analysis": (protocols.Analysis, _EVERY_PART),
}


def check_module(module: ModuleType, required: tuple[str, ...] = ()) -> None:
    """Raise if a part is missing, misspelt, or takes the wrong number of arguments."""
    protocol, optional = MODULES[module.__name__.rpartition(".")[2]]
    parts = {name: part for name, part in vars(protocol).items() if not name.startswith("_")}
    others = [name for name, value in vars(module).items() if name not in parts and _is_own(value, module)]
    for name, part in parts.items():
        wanted = name + _parameters(part)
        if hasattr(module, name):
            _check_arguments(module, name, part)
        elif near := difflib.get_close_matches(name, others, 1, cutoff=0.85):
            raise InputError(f"{module.__name__} has no {wanted}; is {near[0]} a misspelling of it?")
        elif name in required or (optional is not _EVERY_PART and name not in optional):
            raise InputError(f"{module.__name__} has no {wanted}: {inspect.getdoc(part)}")


def _is_own(value: Any, module: ModuleType) -> bool:
    return (
        not isinstance(value, ModuleType) and getattr(value, "__module__", module.__name__) == module.__name__
    )


def _parameters(part: Any) -> str:
    return f"({', '.join(list(inspect.signature(part).parameters)[1:])})" if callable(part) else ""


def _check_arguments(module: ModuleType, name: str, part: Any) -> None:
    if callable(part):
        try:
            inspect.signature(getattr(module, name)).bind(*list(inspect.signature(part).parameters)[1:])
        except TypeError:
            raise InputError(f"{module.__name__}.{name} must be a function of {_parameters(part)}") from None
