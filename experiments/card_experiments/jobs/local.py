"""Running cells in local processes. A process that dies takes only its own cell with it.

`multiprocessing` would put the current folder on a worker's path, and run the user's script again there.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from card_experiments.jobs.job import Changed, Failure, Job, Outcome
from card_experiments.jobs.orders import Order, orders_for, safe_path
from card_experiments.jobs.store import Store

MAX_WORKERS = 256
# By default glibc hands a minibatch's tensors back to the system, and each update then faults them in again.
_DEFAULTS = {"OMP_NUM_THREADS": "1", "MALLOC_TOP_PAD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


def usable_cores() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Worker:
    def __init__(self) -> None:
        self.is_used = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "card_experiments.jobs.serving"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_DEFAULTS, **os.environ, "PYTHONPATH": os.pathsep.join(safe_path())},
        )

    def ask(self, order: Order, folder: Path) -> Outcome:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(pickle.dumps((order, folder, safe_path())), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            return Failure(f"its process died, with exit status {self.process.returncode}")

    def stop(self) -> None:
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class LocalPool:
    """Keeps its processes until it is closed, because importing torch takes longer than a small cell does."""

    def __init__(self, count: int) -> None:
        self._count, self._idle = count, list[_Worker]()

    def run(self, cells: Sequence[Job], store: Store) -> Generator[tuple[Job, Outcome], None, None]:
        """Each cell with its outcome, as it ends."""
        waiting = deque(zip(cells, orders_for(cells), strict=True))
        busy: dict[Future[Outcome], tuple[_Worker, Job, Order]] = {}
        with ThreadPoolExecutor(self._count) as threads:

            def start(worker: _Worker, cell: Job, order: Order) -> None:
                busy[threads.submit(worker.ask, order, store.prepare(cell).absolute())] = worker, cell, order

            try:
                while waiting or busy:
                    while waiting and len(busy) < self._count:
                        start(self._free_worker(), *waiting.popleft())
                    for answer in wait(busy, return_when=FIRST_COMPLETED).done:
                        (worker, cell, order), outcome = busy.pop(answer), answer.result()
                        if isinstance(outcome, Changed) and worker.is_used:  # Its modules may be stale.
                            worker.stop()
                            start(_Worker(), cell, order)
                            continue
                        worker.is_used = True
                        self._idle.append(worker)
                        yield cell, outcome
            finally:
                for worker, _, _ in busy.values():
                    worker.process.kill()

    def _free_worker(self) -> _Worker:
        self._idle[:] = [worker for worker in self._idle if worker.process.poll() is None]
        return self._idle.pop() if self._idle else _Worker()

    def close(self) -> None:
        """End every process."""
        with ThreadPoolExecutor(self._count) as threads:
            list(threads.map(_Worker.stop, self._idle))
        self._idle.clear()
