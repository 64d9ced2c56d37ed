"""Sharing a batch between threads. Kernels release the GIL; Numba's own `parallel` is not safe under fork."""

import os
import threading
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue

from card_envs.engine.compiler.cache import cached_kernel
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.work_queue import all_done, new_queue

MAX_THREADS = 64
# Waking a thread costs about as much as stepping this many tables.
_SMALLEST_SHARE = 1024

_Work = Callable[[Array, int], object]
_all_done = cached_kernel(all_done)


def _serve(thread: int, inbox: SimpleQueue) -> None:
    while True:
        work, queue, outbox = inbox.get()
        try:
            work(queue, thread)
            outbox.put(None)
        except BaseException as error:
            outbox.put(error)
        del work  # It would keep its batch alive.


@cache
def _inbox_of(thread: int) -> SimpleQueue:
    """A pool's futures would take a tenth of a cheap step."""
    inbox: SimpleQueue = SimpleQueue()
    threading.Thread(target=_serve, args=(thread, inbox), name=f"card-envs-{thread}", daemon=True).start()
    return inbox


if hasattr(os, "register_at_fork"):
    # A forked child inherits the inboxes, but none of their threads.
    os.register_at_fork(after_in_child=_inbox_of.cache_clear)


def threads_worth_using(size: int, threads: int) -> int:
    return max(1, min(threads, size // _SMALLEST_SHARE))


def share_out(work: _Work, size: int, threads: int) -> None:
    """Call `work(queue, thread)` on each thread, and return when all `size` tables are done.

    A thread that wakes after that finds nothing to take, and so need not be waited for.
    """
    queue, outbox = new_queue(size, threads), SimpleQueue[BaseException | None]()
    for thread in range(1, threads):
        _inbox_of(thread).put((work, queue, outbox))
    try:
        work(queue, 0)
    finally:
        if not _all_done(queue):
            for error in [outbox.get() for _ in range(1, threads)]:
                if error is not None:
                    raise error
