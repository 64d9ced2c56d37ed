"""What a file may make us run. docs/sharing.md has the rules."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from card_envs.errors import InputError

_trusted = ContextVar("trusted", default=False)
_KEYS_THAT_NAME_CODE = ("env", "envs", "id", "agent", "agents", "network", "core", "game", "opponents")
_REFERENCE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_OUR_CODE = ("card_envs.games.", "card_agents.networks.", "card_agents.cores.")


@contextmanager
def trusting(trust: bool) -> Iterator[None]:
    """Files may run code only within `trusting(True)`."""
    token = _trusted.set(trust)
    try:
        yield
    finally:
        _trusted.reset(token)


def require_trust(reason: str) -> None:
    """Go on only if the user has said that files may run code. `reason` says what this one would run."""
    if not _trusted.get():
        raise InputError(f"{reason}. If you trust where it came from, add --trust, or trust=True in Python")


def allow_unpickling(path: Path) -> None:
    if not _trusted.get():
        raise InputError(f"{path} would be unpickled, which can run any code, and files are not trusted")
    print(f"card-envs: unpickling {path}, which can run any code", file=sys.stderr)


def allow_imports(config: Any, path: Path, is_run: bool) -> None:
    """Name each module that the file at `path` asks for, or refuse it. A run's folder can supply none."""
    for reference in dict.fromkeys(_references(config)):
        module = reference.strip().partition(":")[0]
        if _is_ours(reference):
            continue
        if not _trusted.get():
            raise InputError(f"{path} would import {module!r}, and files are not trusted")
        if module in sys.modules:
            continue
        if is_run and any(file.is_relative_to(path.parent.resolve()) for file in _files_imported_by(module)):
            raise InputError(
                f"{path} would import {module!r} from inside the run's own folder: move that code out"
            )
        print(f"card-envs: {path} imports the module {module!r}", file=sys.stderr)


def _is_ours(reference: str) -> bool:
    """An id, a game, a network or a core. Dots after the colon could reach whatever our module imports."""
    module, _, name = reference.strip().partition(":")
    if module == "card_envs":
        return "/" in name and ":" not in name
    return module.startswith(_OUR_CODE) and "._" not in module and name.isidentifier() and name[0].isupper()


def _references(value: Any, key: str = "", depth: int = 0, is_option: bool = False) -> Iterator[str]:
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            name = str(inner_key).strip().lower()
            yield from _references(inner, name, depth + 1, is_option or name in ("options", "ladder"))
    elif isinstance(value, list):
        for inner in value:
            yield from _references(inner, key, depth, is_option)
    elif isinstance(value, str) and key in _KEYS_THAT_NAME_CODE:
        # The option `game` needs no colon. At the top of a run's config, `game` is only a name.
        is_game = key == "game" and depth > 1
        if is_game or (":" in value and not Path(value).drive):
            yield value
    elif isinstance(value, str) and is_option and _REFERENCE.fullmatch(value.strip()):
        yield value  # A game may seat a player through an option of any name.


def _files_imported_by(module: str) -> Iterator[Path]:
    """The module's file and its packages' files, found without running any."""
    folders, parts = None, module.split(".")
    for count in range(1, len(parts) + 1):
        spec = PathFinder.find_spec(parts[count - 1], folders)
        if spec is None:
            return
        if spec.origin is not None:
            yield from (Path(spec.origin).resolve(), Path(spec.origin).parent.resolve())
        folders = list(spec.submodule_search_locations or ())
