"""Running cells in local processes. A process that dies takes only its own cell with it."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Final

from card_experiments.jobs.store import Failure, Job, Outcome, Store, attempt

MAX_WORKERS = 256
START_METHOD: Final = "spawn"  # A fork would inherit the caller's threads and its hold on a GPU.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _leave_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a learner prints must not mix with the result.
    while True:
        try:
            work = pipe.recv()
        except EOFError:
            return
        pipe.send(attempt(*work))


class _Worker:
    """Kept from cell to cell, because importing torch takes longer than a small cell does."""

    def __init__(self) -> None:
        context = multiprocessing.get_context(START_METHOD)
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,))
        self.process.start()
        theirs.close()

    def stop(self, patience_seconds: float = 0) -> None:
        """An idle worker leaves tidily when its pipe closes. A killed one leaks its semaphores."""
        self.pipe.close()
        self.process.join(patience_seconds)
        self.process.kill()
        self.process.join()


def run_locally(
    cells: Sequence[Job], store: Store, workers: int
) -> Generator[tuple[Job, Outcome], None, None]:
    """Each cell with its outcome, as it ends."""
    waiting, idle = deque(cells), list[_Worker]()
    busy: dict[object, tuple[_Worker, Job]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                worker, cell = idle.pop() if idle else _Worker(), waiting.popleft()
                busy[worker.pipe] = worker, cell
                worker.pipe.send((cell, store.prepare(cell)))
            for pipe in wait([worker.pipe for worker, _ in busy.values()]):
                worker, cell = busy.pop(pipe)
                try:
                    outcome = worker.pipe.recv()
                    idle.append(worker)
                except (EOFError, ConnectionError):
                    worker.process.join(5)
                    outcome = Failure(f"its process died, with exit status {worker.process.exitcode}")
                    worker.stop()
                yield cell, outcome
    finally:
        for worker, _ in busy.values():
            worker.stop()
        for worker in idle:
            worker.stop(patience_seconds=10)
