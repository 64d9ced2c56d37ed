"""The record types that compiled code works on."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Records have the attributes that their dtype names, which a type checker cannot see.
Record: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

MAX_SEATS = 16
MAX_ACTIONS = 256
MAX_TOKENS = 1024
MAX_DECKS = 2
MAX_DECK_SIZE = 104


@cache
def _shared(dtype: np.dtype) -> np.dtype:
    """One object for equal types. On each call Numba compares types by identity, then member by member."""
    return dtype


def _aligned(kind: Any) -> np.dtype:
    """A stand-in of the same size that starts on a word if `kind` is a record."""
    dtype = np.dtype(kind)
    return np.dtype([("words", np.int64, -(-dtype.itemsize // 8))], align=True) if dtype.names else dtype


def record(*members: tuple[Any, ...]) -> np.dtype:
    """A record type from `(name, dtype)` and `(name, dtype, shape)` members."""
    for name, *_ in members:
        if hasattr(np.record, name):
            raise TypeError(f"a record member cannot be called {name!r}: NumPy's attribute would hide it")
    # `np.record` gives attribute access without Numba, but forgets its alignment when it is nested.
    layout = np.dtype([(name, _aligned(kind), *shape) for name, kind, *shape in members], align=True)
    offsets = [layout.fields[name][1] for name, *_ in members]  # type: ignore[index]
    placed: Any = {
        "names": layout.names,
        "formats": [(kind, *shape) if shape else kind for _, kind, *shape in members],
        "offsets": offsets,
        "itemsize": layout.itemsize,
    }
    return _shared(np.dtype((np.record, np.dtype(placed, align=True))))


def state_record(*members: tuple[Any, ...]) -> np.dtype:
    """The record type of one table's whole state, from members as `record` takes them.

    A deal starts from all zeros. Rules may also use `streams` for random draws, and add to `clock_ms`.
    """
    return record(
        ("seed", np.uint64),
        ("episode", np.int64),  # The number of the next deal.
        ("streams", np.uint64, (3,)),
        ("clock_ms", np.int64),  # Simulated time, which a timed game adds to.
        ("steps", np.int64),
        ("fresh", np.bool_),  # Dealt, and not yet advanced.
        ("paused", np.bool_),  # In the middle of the learner's step, waiting for a policy opponent.
        ("ended", np.bool_),
        *members,
    )


def memory_record(*members: tuple[Any, ...]) -> np.dtype:
    """The record type of all that one scripted player remembers. An episode starts from all zeros.

    A player may also use `stream` for random draws, and set `idle` to skip advances on which it would wait.
    """
    return record(
        ("stream", np.uint64, (1,)),
        (
            "idle",
            np.int32,
        ),  # A hint: how often the player will attend and only wait, and so need not be asked.
        *members,
    )
