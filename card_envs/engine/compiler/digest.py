"""A digest of the code that a kernel will be compiled from.

It reads the functions and constants in memory, not their files: a file may have been edited since it was
imported, and a helper may live anywhere.
"""

import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}
_PLAIN = (int, float, complex, str, bytes, type(None), type(...), np.generic, np.dtype)


def code_digest(function: Any, salt: str) -> str:
    """Of `function` and all that it can reach by name."""
    digest = hashlib.sha256(salt.encode())
    for part in _parts(function, (), set()):
        digest.update(part + b"\0")
    return digest.hexdigest()[:12]


def _parts(value: Any, names: tuple[str, ...], visited: set[Any]) -> Iterator[bytes]:
    """`names` are those that the referring code uses, and so what it may take from a module."""
    if callable(value) and not isinstance(value, FunctionType):
        value = getattr(value, "__wrapped__", value)  # The function inside a kernel or an intrinsic.
    if isinstance(value, _PLAIN):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, tuple | frozenset):
        yield repr((len(value), getattr(value, "_fields", None))).encode()
        for each in value if isinstance(value, tuple) else sorted(value, key=repr):
            yield from _parts(each, names, visited)
    elif isinstance(value, CodeType):
        yield value.co_code + repr(value.co_names).encode()
        yield from _parts(value.co_consts, (), visited)
    elif isinstance(value, ModuleType) and _is_new(value.__name__, (value, names), visited):
        for name in names:
            yield from _parts(vars(value).get(name), names, visited)
    elif isinstance(value, FunctionType) and _is_new(value.__module__, value, visited):
        yield from _function_parts(value, visited)
    elif isinstance(value, type | np.ufunc | ModuleType) or callable(value):
        yield getattr(value, "__name__", "").encode()


def _is_new(module: str | None, key: Any, visited: set[Any]) -> bool:
    is_new = (module or "").partition(".")[0] not in _LIBRARIES and key not in visited
    visited.add(key)
    return is_new


def _function_parts(function: FunctionType, visited: set[Any]) -> Iterator[bytes]:
    names, scope = tuple(_names(function.__code__)), function.__globals__
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _parts((function.__code__, function.__defaults__, cells), names, visited)
    for name in names:
        yield from _parts(scope.get(name), names, visited)
    if "overload" in scope:  # Nothing refers to an overload by name.
        own = (each for each in scope.values() if getattr(each, "__globals__", None) is scope)
        yield from _parts(tuple(own), names, visited)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
