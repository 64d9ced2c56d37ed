"""Sharing a batch between threads. Kernels release the GIL; Numba's own `parallel` is not safe under fork."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from card_envs.engine.compiler.cache import cached_kernel
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.work_queue import all_done, new_queue

MAX_THREADS = 64
# Waking a thread costs about as much as stepping this many tables.
_SMALLEST_SHARE = 1024

_all_done = cached_kernel(all_done)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "card-envs")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool, but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def threads_worth_using(size: int, threads: int) -> int:
    return max(1, min(threads, size // _SMALLEST_SHARE))


def share_out(work: Callable[[Array, int], object], size: int, threads: int) -> None:
    """Call `work(queue, thread)` on each thread, and return when all `size` tables are done.

    A thread that wakes after that finds nothing to take, and so need not be waited for.
    """
    queue = new_queue(size, threads)
    others = [_pool().submit(work, queue, thread) for thread in range(1, threads)]
    try:
        work(queue, 0)
    finally:
        if not _all_done(queue):
            wait(others)
            for other in others:
                other.result()
