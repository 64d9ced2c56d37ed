"""How rules are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime (`_nrt`), a view of an array costs no reference counting, which would otherwise be
# most of a step. The price: compiled code cannot allocate, so working space lives in its records.
FLAGS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINE_FLAGS: Any = FLAGS | {"forceinline": True}


def compiled(function: Function) -> Function:
    """Compile a rule when a kernel first needs it. Called from Python, it runs as plain Python."""
    return cast(Function, register_jitable(**FLAGS)(function))


def inlined(function: Function) -> Function:
    """As `compiled`, for a small function on the hot path."""
    return cast(Function, register_jitable(**INLINE_FLAGS)(function))


def spliced(function: Function) -> Function:
    """Paste a function into its one caller. Numba optimises all callees again at every level of calls, so
    a chain of small functions above a large one is slow to compile."""
    return cast(Function, numba.njit(inline="always", **FLAGS)(function))
