import os
import sys

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
# The tests run in several processes, which would otherwise fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

from support.commands import Commands

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--soak-steps", type=int, default=60_000, help="random steps for each id in the soak test"
    )


@pytest.fixture(autouse=True)
def repeatable_chance(monkeypatch):
    """Players that a test leaves unseeded still differ from each other, but not from run to run."""
    generator, streams = np.random.default_rng, np.random.SeedSequence(0)
    monkeypatch.setattr(
        np.random, "default_rng", lambda seed=None: generator(streams.spawn(1)[0] if seed is None else seed)
    )


@pytest.fixture(scope="session")
def idle_workers():
    workers = []
    yield workers
    for worker in workers:
        worker.stop()


@pytest.fixture
def workers_that_have_imported_torch(monkeypatch, idle_workers):
    """That import takes longer than a test's cells, so the tests hand their workers on."""
    from card_experiments.jobs.local import LocalPool

    def borrowing(count):
        pool = LocalPool(count)
        pool._idle, pool.close = idle_workers, lambda: None
        return pool

    monkeypatch.setattr("card_experiments.jobs.workers.LocalPool", borrowing)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch, workers_that_have_imported_torch):
    """Runs `card-envs` lines in an empty folder, whose modules can be imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    before = set(sys.modules)
    yield Commands(capsys)
    # Another test may write a module of the same name.
    for name in sys.modules.keys() - before:
        if "." not in name and (tmp_path / f"{name}.py").exists():
            del sys.modules[name]


@pytest.fixture
def saved_figures(monkeypatch):
    """Every Matplotlib figure that is saved, in order. Their files are left empty, to save time."""
    figures = []
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda figure, path, **_: figures.append(figure) or path.touch()
    )
    return figures
