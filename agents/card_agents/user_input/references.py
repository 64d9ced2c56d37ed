"""The code that a file names."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from card_agents.user_input.trust import current_trust, is_own_code, is_own_module, require_trust
from card_agents.user_input.values import normal_key

_ONLY_IMPORTED = ("env", "envs", "id", "game")
_CALLED = ("agent", "agents", "network", "core", "opponents")
_REFERENCE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def allow_imports(config: Any, path: Path) -> None:
    """Refuse the config from the file at `path` if it names code that the user has not allowed."""
    for key, text in _references(config):
        reference = text.strip().partition("(")[0]
        module = module_of(reference, is_id=key in _ONLY_IMPORTED)
        if key in _ONLY_IMPORTED:
            is_ours = module.startswith("card_envs.games.") and "._" not in module
            is_allowed = ":" in reference and (is_ours or is_own_module(module))
        else:
            is_allowed = is_own_code(reference)
        if not is_allowed:
            require_trust(f"{path} would run {reference}")
            current_trust().admit(module)


def module_of(reference: str, is_id: bool = False) -> str:
    """The module of "module:name", or of a game that is named with dots alone."""
    if ":" not in reference:
        return reference.rpartition(".")[0] or reference
    return reference.rpartition(":")[0] if is_id else reference.partition(":")[0]


def _references(value: Any, key: str = "", is_option: bool = False) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            name = normal_key(name)
            yield from _references(inner, name, is_option or name in ("options", "ladder"))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _references(inner, key, is_option)
    elif isinstance(value, str) and not Path(value).drive:
        # The option `game` needs no colon. A game may seat a player through an option of any name.
        names_code = ":" in value if key in (*_ONLY_IMPORTED, *_CALLED) else False
        if names_code or (is_option and (key == "game" or _REFERENCE.fullmatch(value.strip()))):
            yield key, value
