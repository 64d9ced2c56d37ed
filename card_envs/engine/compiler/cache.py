"""Compiling kernels on first use, and caching them on disk under a key that covers all their code."""

import importlib.util
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba.core import event

from card_envs.engine.compiler.decorators import FLAGS
from card_envs.engine.compiler.digest import code_digest


class _CompileNotice(event.Listener):
    """Says why a first start is slow. Numba sends no event for a kernel that it finds in its cache."""

    def __init__(self) -> None:
        self.subjects: dict[Any, str] = {}

    def on_start(self, started: event.Event) -> None:
        subject = self.subjects.get(started.data["dispatcher"])
        if subject is not None:
            self.subjects = {kernel: other for kernel, other in self.subjects.items() if other != subject}
            print(f"card-envs: compiling {subject}, which later starts load from a cache", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


_NOTICE = _CompileNotice()
event.register("numba:compile", _NOTICE)


def _name_after_code(function: Callable[..., Any]) -> None:
    # Numba watches only the file that defines a kernel, but it names the cache file after the function.
    function.__qualname__ += "_" + code_digest(function, f"{numba.config.BOUNDSCHECK}{FLAGS}")  # type: ignore[attr-defined]


def cached_kernel(function: Callable[..., Any], subject: str | None = None) -> Any:
    """Make a function that Python calls, and that may call `compiled` ones. It is cached on disk.

    Its first compilation tells the user that `subject` is being compiled.
    """
    _name_after_code(function)
    try:
        kernel = numba.njit(cache=True, **FLAGS)(function)
    except RuntimeError:  # There is no writable cache folder.
        kernel = numba.njit(**FLAGS)(function)
    if subject is not None:
        _NOTICE.subjects[kernel] = subject
    return kernel


class DirectCall:
    """A kernel, whose argument types Numba checks on the first call only. The caller must keep to them.

    The check costs more than a step of one table does.
    """

    def __init__(self, kernel: Callable[[], Any]) -> None:
        """`kernel` fetches it, and must be picklable."""
        self._kernel = kernel
        self.call: Callable[..., Any] = self._first_call

    def _first_call(self, *arguments: Any) -> Any:
        kernel = self._kernel()
        result, signatures = kernel(*arguments), getattr(kernel, "signatures", [])  # Without JIT it has none.
        self.call = kernel.get_overload(signatures[0]) if len(signatures) == 1 else kernel
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return DirectCall, (self._kernel,)


def cached_callback(function: Callable[..., Any], signature: Any) -> Any:
    """Compile `function` now, as a C function for another library to call."""
    _name_after_code(function)
    flags = {name: FLAGS[name] for name in ("_nrt", "error_model")}
    try:
        return numba.cfunc(signature, cache=True, **flags)(function)
    except RuntimeError:  # There is no writable cache folder.
        return numba.cfunc(signature, **flags)(function)


def run_template(module: str, label: str, **names: Any) -> Any:
    """A copy of `module` of its own, which starts with `names` among its globals."""
    spec = importlib.util.find_spec(module)
    assert spec is not None and spec.loader is not None
    template = importlib.util.module_from_spec(spec)
    vars(template).update(names)
    spec.loader.exec_module(template)
    for value in vars(template).values():
        function = getattr(value, "py_func", value)
        if isinstance(function, FunctionType) and function.__globals__ is vars(template):
            # Symbols are named after functions, and those of two games must not meet in one process.
            function.__qualname__ += f"_{label}".replace(".", "_")
    return template
