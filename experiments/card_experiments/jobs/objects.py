"""Describing code that has no file, such as a notebook's, alike in every Python session."""

import dis
import hashlib
import sys
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import torch

from card_experiments.jobs.sources import is_users


class Description:
    """A `digest` of an object's code and of the values that it uses, and the user's `modules` among those."""

    def __init__(self, root: Any) -> None:
        self.modules: set[str] = set()
        self._open: list[int] = []
        self.digest = self._digest(root)

    def _digest(self, value: Any) -> str:
        if value is None or isinstance(value, int | float | complex | str | bytes):
            return repr(value)
        if id(value) in self._open:
            return "itself"
        self._open.append(id(value))
        digests = [self._digest(part) for part in self._parts(value)]
        self._open.pop()
        ordered = sorted(digests) if isinstance(value, set | frozenset) else digests
        return hashlib.sha256(repr([type(value).__name__, ordered]).encode()).hexdigest()

    def _parts(self, value: Any) -> Any:
        if isinstance(value, tuple | list | set | frozenset):
            return value
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, torch.Tensor):
            content = value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy()
            return [str(value.dtype), tuple(value.shape), hashlib.sha256(content.data).digest()]
        if isinstance(value, ModuleType):
            return [self._named(value.__name__, "")]
        if _is_importable(value):
            return [self._named(value.__module__, value.__qualname__)]
        if isinstance(value, CodeType):  # Without its file and lines, which a notebook changes.
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        if isinstance(value, FunctionType):
            used = {name: value.__globals__.get(name) for name in sorted(self._globals(value.__code__))}
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, used, enclosed]
        if isinstance(value, type):
            own = sorted(vars(value).items())
            return [value.__bases__, *(pair for pair in own if _is_written(*pair))]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property | cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        try:
            reduced = value.__reduce_ex__(4)
        except TypeError:  # It cannot be pickled, and so holds nothing that a worker is sent.
            return []
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _named(self, module: str, name: str) -> str:
        if is_users(module, getattr(sys.modules.get(module), "__file__", None)):
            self.modules.add(module)
        return f"{module}:{name}"

    def _globals(self, code: CodeType) -> set[str]:
        names = set()
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                self.modules.add(step.argval)
            elif isinstance(step.argval, CodeType):
                names |= self._globals(step.argval)
        return names


def _is_importable(value: Any) -> bool:
    """Whether a worker finds it by its name. Anything else is sent there whole."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str)) or module == "__main__":
        return False
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found is value


def _is_written(name: str, value: Any) -> bool:
    """Python adds entries such as `__slotnames__` and `__firstlineno__` to a class."""
    return not name.startswith("__") or isinstance(value, FunctionType)
