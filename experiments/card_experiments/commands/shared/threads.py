"""How many threads the libraries of a command may use."""

import os


def prefer_one_thread() -> None:
    """Our networks are too small for torch's threads, which crawl when another process takes a core."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
