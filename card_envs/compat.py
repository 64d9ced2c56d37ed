"""Names from earlier releases, which programs and stored files may still use. New code uses none of them."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_ENGINE = "card_envs.engine."
# For each module that has moved, those that now hold its names.
MOVED = {
    _ENGINE + old: [_ENGINE + each for each in new.split()]
    for old, new in {
        "batch": "runtime.batch",
        "cards": "helpers.cards runtime.chosen_deals",
        "dealing": "helpers.dealing",
        "fields": "definition.fields",
        "game": "definition.game",
        "jit": "compiler.decorators",
        "options": "definition.options",
        "records": "definition.records definition.layout",
        "rulebook": "helpers.cards helpers.arrays helpers.seats",
        "streams": "helpers.streams",
    }.items()
}
RENAMED = {
    "MIND": "MEMORY",
    "OUTSIDE": "AGENT",
    "Script": "ScriptedPlayer",
    "TABLE": "STATE",
    "Takes": "Domain",
    "is_whole": "is_integer",
    "mind_record": "memory_record",
    "table_record": "state_record",
    "whole": "integer",
}


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        for moved_to in MOVED[module.__name__]:
            names.update(item for item in vars(import_module(moved_to)).items() if item[0][0] != "_")
        names.update({old: names[new] for old, new in RENAMED.items() if new in names})


def install() -> None:
    """Make the modules in `MOVED` importable."""
    sys.meta_path.append(_MovedModules())


def with_current_names(module: ModuleType) -> ModuleType:
    """A game's module, in which `TABLE` is also `STATE`, and `MIND` also `MEMORY`."""
    for old in vars(module).keys() & {"TABLE", "MIND"}:
        vars(module).setdefault(RENAMED[old], getattr(module, old))
    return module
