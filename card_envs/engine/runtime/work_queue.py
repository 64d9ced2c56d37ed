"""How threads divide a batch inside a kernel, without the GIL.

Each has a share of the tables, which it takes in chunks; then it helps with the others' shares. So a thread
that wakes late, or runs on a slower core, holds nobody up.
"""

import threading
from functools import lru_cache
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic, overload

from card_envs.engine.compiler.decorators import FLAGS, compiled
from card_envs.engine.definition.records import Array
from card_envs.engine.helpers.arrays import element_address

NEXT, STOP, DONE = range(3)
CHUNK = 64
ALONE = np.zeros((0, 8), np.int64)  # The queue of a call that has the whole batch to itself.
_PATIENCE = 4000  # Looks at a share's count, worth some tens of microseconds: less than sleeping would cost.
_LOCK = threading.Lock()


def new_queue(size: int, threads: int) -> Array:
    """A row for each thread's share, each as wide as a cache line."""
    return _untouched_queue(size, threads).copy()


@lru_cache(16)
def _untouched_queue(size: int, threads: int) -> Array:
    queue, edges = np.zeros((threads, 8), np.int64), np.arange(threads + 1) * size // threads
    queue[:, NEXT] = queue[:, DONE] = edges[:-1]
    queue[:, STOP] = edges[1:]
    return queue


def _fetch_and_add(row: Array, place: int, amount: int) -> int:
    with _LOCK:
        row[place] += amount
        return int(row[place]) - amount


@intrinsic
def _atomic_add(typing_context: Any, row: Any, place: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = element_address(context, builder, row, *arguments[:2])
        return builder.atomic_rmw("add", address, arguments[2], "acq_rel")

    return types.int64(row, types.intp, types.int64), generate


@overload(_fetch_and_add, jit_options=FLAGS, strict=False)  # type: ignore[arg-type]
def _compile_fetch_and_add(row: Any, place: Any, amount: Any) -> Any:
    return lambda row, place, amount: _atomic_add(row, place, amount)  # type: ignore[call-arg]


@compiled
def next_chunk(queue: Array, size: int, share: int, start: int, stop: int) -> tuple[int, int, int]:
    """Report the chunk just done, and take the next: its share, start and stop. An empty one means no more.

    A thread begins with its own share and an empty chunk.
    """
    if len(queue) == 0:
        return share, stop, min(stop + CHUNK, size)
    _fetch_and_add(queue[share], DONE, stop - start)
    for _ in range(len(queue)):
        start = _fetch_and_add(queue[share], NEXT, CHUNK)
        if start < queue[share, STOP]:
            return share, start, min(start + CHUNK, queue[share, STOP])
        share = (share + 1) % len(queue)
    return share, 0, 0


def all_done(queue: Array) -> bool:
    """Whether the chunks that other threads still have in hand are done after a short wait."""
    for row in queue:
        looks = 0
        while _fetch_and_add(row, DONE, 0) < row[STOP]:
            looks += 1
            if looks > _PATIENCE:
                return False
    return True
