"""The published benchmarks: where each one's cells are, and what they hold."""

from functools import cache
from pathlib import Path

from card_experiments.benchmark.config import config_path, read_cells
from card_experiments.benchmark.rows import rows_of
from card_experiments.benchmark.shipped import SHIPPED
from card_experiments.jobs.store import Store

RESULTS = Path(__file__).parents[2] / "results"
PUBLISHED = sorted(set(SHIPPED) - {"quick"})


def folder_of(config):
    return RESULTS / ("benchmark" if config == "full" else config)


@cache
def published_rows(config):
    return rows_of(read_cells(config_path(config)), Store(folder_of(config)))
