"""The program of a local worker: orders come in on its standard input, and outcomes leave on its output."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

_SECONDS_TO_LEAVE = 3


def _listen(pipe: BinaryIO, messages: SimpleQueue[bytes | None]) -> None:
    """The pipe closes however the parent ends. An idle worker then leaves tidily, and a busy one anyhow."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
    messages.put(None)
    time.sleep(_SECONDS_TO_LEAVE)
    os._exit(1)


def serve() -> None:
    """Carry out orders until the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    orders, outcomes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a learner prints must not mix with the outcomes.
    messages = SimpleQueue[bytes | None]()
    threading.Thread(target=_listen, args=(orders, messages), daemon=True).start()
    from card_experiments.jobs.orders import attempt

    with outcomes:
        while (message := messages.get()) is not None:
            order, folder, sys.path[:] = pickle.loads(message)
            pickle.dump(attempt(order, Path(folder)), outcomes)
            outcomes.flush()
            sys.stdout.flush()


if __name__ == "__main__":
    serve()
