"""Digests of what a cell uses besides its settings: stored agents, and a user's code."""

import ast
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from card_agents.policies.sb3_models import statistics_paths
from card_agents.pretrained import PRETRAINED, pretrained_folder
from card_agents.runs.folder import CONFIG, WEIGHTS, read_run
from card_envs.registry import describe, keywords_of, without_opponents

_OURS = ("card_envs", "card_agents", "card_experiments")
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "purelib", "platlib")]


def fingerprints(env_id: str, options: Mapping[str, Any], names: Iterable[str | None]) -> dict[str, str]:
    """A digest for each of `names`, the opponents and the game, if it stands for files that can change."""
    keywords = keywords_of(env_id, **options)
    seated = [name for value in options.values() for name in (value if isinstance(value, list) else [value])]
    variant = describe(env_id)
    roster = variant.game.roster(variant.options, 0)
    found = {}
    for name in [*names, *seated, keywords["game"], env_id]:
        if isinstance(name, str) and name not in roster and (files := list(_files(name, env_id, options))):
            found[name] = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]
    return found


def _files(name: str, env_id: str, options: Mapping[str, Any]) -> Iterator[Path]:
    path = Path(name).expanduser()
    if name == PRETRAINED:  # Of every seat, since it may be an opponent.
        own = without_opponents(env_id, options)
        plain = describe(env_id, **own).options
        folders = {
            pretrained_folder(env_id, own | plain.seated_at(seat)) for seat in range(len(plain.seat_names()))
        }
        yield from (folder / WEIGHTS for folder in sorted(folders))
    elif (path / WEIGHTS).is_file():
        yield from (path / CONFIG, path / WEIGHTS)
        yield from _sources(read_run(path).model.name)
    elif path.suffix == ".zip" and path.is_file():
        yield from filter(Path.is_file, [path, *statistics_paths(path)])
    else:
        yield from _sources(name)


def _sources(reference: str) -> list[Path]:
    """The file of a "module:name", and those that it imports, other than installed packages'."""
    first, colon, _ = reference.partition(":")
    waiting, files = [first] if colon else [], dict[str, Path]()
    while waiting:
        name = waiting.pop()
        path = None if name in files or name.partition(".")[0] in _OURS else _file_of(name)
        if path is not None and (name == first or not any(map(path.is_relative_to, _INSTALLED))):
            files[name] = path
            if path.name == "__init__.py":  # A package may load its modules by name, as a game's does.
                waiting += [f"{name}.{inner.stem}" for inner in path.parent.glob("[!_]*.py")]
            waiting += _imports(path, name if path.name == "__init__.py" else name.rpartition(".")[0])
    return [files[name] for name in sorted(files)]


def _file_of(module: str) -> Path | None:
    """Without importing anything new."""
    package, _, last = module.rpartition(".")
    if module in sys.modules:
        origin = getattr(sys.modules[module], "__file__", None)
    elif not last.isidentifier() or (package and not hasattr(sys.modules.get(package), "__path__")):
        origin = None
    else:
        origin = getattr(importlib.util.find_spec(module), "origin", None)
    return Path(origin) if origin and origin.endswith(".py") and Path(origin).is_file() else None


def _imports(path: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            base = ".".join([*parents, *filter(None, [node.module])])
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
