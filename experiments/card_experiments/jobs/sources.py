"""The source files of a user's code. A worker remembers each as it was when it imported it."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from card_agents.user_input.trust import OUR_PACKAGES, imports_in, is_users

_remembered: dict[Path, bytes] = {}


def source_of(path: Path) -> bytes:
    """What the file holds, or in a worker what it held when it was first read."""
    if _RememberingFinder not in sys.meta_path:
        return path.read_bytes()
    return _remembered[path] if path in _remembered else _remembered.setdefault(path, path.read_bytes())


def remember_sources() -> None:
    """From now on, this process imports a user's module from the very bytes that `source_of` gives."""
    if _RememberingFinder not in sys.meta_path:
        sys.meta_path.insert(0, _RememberingFinder)


class _RememberingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode would miss an edit that keeps a file's size and the second of its time.
        return self.source_to_code(source_of(Path(self.path)), self.path)


class _RememberingFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = _spec_of(name, path)
        if spec and type(spec.loader) is SourceFileLoader and is_users(name, spec.origin):
            spec.loader = _RememberingLoader(name, str(spec.origin))
        return spec


def _spec_of(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    others = (each for each in sys.meta_path if each is not _RememberingFinder and hasattr(each, "find_spec"))
    return next(filter(None, (finder.find_spec(name, path, None) for finder in others)), None)


def source_files(module: str) -> list[Path]:
    """The file of a module, and those of the user's modules that it imports."""
    waiting, files = [module], dict[str, Path]()
    while waiting:
        name = waiting.pop()
        path = None if name in files or name.partition(".")[0] in OUR_PACKAGES else _file_of(name)
        if path is not None and (name == module or is_users(name, path)):
            files[name] = path
            if path.name == "__init__.py":  # A package may load its modules by name, as a game's does.
                waiting += [f"{name}.{inner.stem}" for inner in path.parent.glob("[!_]*.py")]
            waiting += imports_in(
                source_of(path), name if path.name == "__init__.py" else name.rpartition(".")[0]
            )
    return [files[name] for name in sorted(files)]


def _file_of(module: str) -> Path | None:
    """Without importing anything, and whether or not the module or its package has been imported."""
    top, *inner = module.split(".")
    if top in sys.modules:
        spec = getattr(sys.modules[top], "__spec__", None)
    else:
        spec = _spec_of(top, None) if top.isidentifier() else None
    if spec is None:
        return None
    places = [Path(folder, *inner) for folder in spec.submodule_search_locations or ()]
    files = [file for place in places for file in (place / "__init__.py", place.with_suffix(".py"))]
    files = files if inner else [Path(spec.origin or "")]
    return next((file for file in files if file.suffix == ".py" and file.is_file()), None)
