"""Whose code may run. No file runs any unless the user says so."""

import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from card_envs.errors import InputError

_OUR_PACKAGES = ("card_envs", "card_agents", "card_experiments")
_OUR_MODELS = ("card_agents.networks.", "card_agents.cores.")
# A file's references are imported only once they are allowed, so the user has asked for each of these.
IMPORTED: set[str] = set()
_LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "purelib", "platlib")]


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
        if self.folder is not None:
            finder = ModuleFinder([self.folder])
            with suppress(ImportError, SyntaxError, ValueError):  # The real import reports it.
                finder.import_hook(module, fromlist=["*"])
            self.modules.update(finder.modules)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """For Python's import system, which asks after it has tried all else."""
        is_admitted = path is None and any(module.partition(".")[0] == name for module in self.modules)
        return PathFinder.find_spec(name, [self.folder]) if is_admitted and self.folder else None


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
    if home.partition(".")[0] in _OUR_PACKAGES:
        return False
    file = getattr(sys.modules.get(home), "__file__", None)
    is_installed = file is None or any(map(Path(file).is_relative_to, _LIBRARIES))
    return home == "__main__" or home in current_trust().modules or not is_installed


def allow_imports(config: Any, path: Path, is_run: bool) -> None:
    import_module("card_agents.user_input.references").allow_imports(config, path)
