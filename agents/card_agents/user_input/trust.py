"""Whose code may run. No file runs any unless the user says so."""

import ast
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from card_envs.errors import InputError

OUR_PACKAGES = ("card_envs", "card_agents", "card_experiments")
_OUR_MODELS = ("card_agents.networks.", "card_agents.cores.")
# A file's references are imported only once they are allowed, so the user has asked for each of these.
IMPORTED: set[str] = set()
_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
_INSTALLED = {"site-packages", "dist-packages"}  # A user's own, and a system's, lie outside those.


@dataclass(frozen=True)
class Trust:
    """What the user has allowed. It can be pickled, and so applied in a worker too.

    A command finds its user's `modules` in `folder`. That is never put on `sys.path`, where any library's
    optional import would run a stray file of its name. `objects` were given from Python, each under a
    reference, and need not be importable.
    """

    files: bool = False
    folder: str | None = None
    modules: set[str] = field(default_factory=set)
    objects: dict[str, Any] = field(default_factory=dict)
    _findable: set[str] = field(default_factory=set)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within this, these are the rules."""
        token = _current.set(self)
        sys.meta_path.append(self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            _current.reset(token)

    def admit(self, module: str) -> None:
        """Let this module be imported, and those in the folder that it imports."""
        self.modules.add(module)
        waiting, seen = {module.partition(".")[0]}, set[str]()
        while self.folder and waiting:
            seen.add(name := waiting.pop())
            place = Path(self.folder, name)
            for file in (place.with_suffix(".py"), *place.rglob("*.py")) if name.isidentifier() else ():
                if file.is_file():
                    self._findable.add(name)
                    waiting |= {each.partition(".")[0] for each in imports_in(file.read_bytes(), name)} - seen

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """For Python's import system, which asks after it has tried all else."""
        return PathFinder.find_spec(name, [str(self.folder)]) if name in self._findable else None


def imports_in(source: bytes, package: str) -> Iterator[str]:
    """All that may be a module among what a file of `package` imports, at its top or in a function."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # The real import reports it.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            base = ".".join([*parents, *filter(None, [node.module])])
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


_current = ContextVar[Trust]("trust")


def current_trust() -> Trust:
    """The rules that are in force."""
    return _current.get(Trust())


def trusting(files: bool) -> AbstractContextManager[None]:
    """Files may run code only within `trusting(True)`."""
    return replace(current_trust(), files=files).applied()


def require_trust(reason: str) -> None:
    """Go on only if the user has said that files may run code. `reason` says what this one would run."""
    if not current_trust().files:
        raise InputError(f"{reason}. If you trust where it came from, add --trust, or trust=True in Python")


def is_own_module(module: str) -> bool:
    """Whether the user has typed it, or their program has imported it."""
    return module in current_trust().modules or module in sys.modules


def is_own_code(reference: str) -> bool:
    """Whether a file may have us call "module:name" with no trust.

    Every program has imported `os`, so what is called must be a model of ours or the user's own work.
    """
    module, _, name = reference.partition(":")
    if reference in IMPORTED or reference in current_trust().objects:
        return True
    if not (is_own_module(module) or (module.startswith(_OUR_MODELS) and "._" not in module)):
        return False
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return name.isidentifier()  # It cannot be called, and whoever tries will say why.
    torch, home = sys.modules.get("torch"), str(getattr(found, "__module__", ""))
    if torch is not None and isinstance(found, type) and issubclass(found, torch.nn.Module):
        return True
    is_typed = home in current_trust().modules and home.partition(".")[0] not in OUR_PACKAGES
    return home == "__main__" or is_typed or is_users(home, getattr(sys.modules.get(home), "__file__", None))


def is_users(module: str, file: str | Path | None) -> bool:
    """Whether a module with this file is neither ours nor an installed package's."""
    if file is None or module.partition(".")[0] in OUR_PACKAGES:
        return False
    return _INSTALLED.isdisjoint(Path(file).parts) and not any(map(Path(file).is_relative_to, _LIBRARIES))
