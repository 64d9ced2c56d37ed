"""What every cell that trains a run needs."""

import csv
from pathlib import Path

from card_agents.runs.folder import METRICS, WEIGHTS
from card_agents.runs.run import Run
from card_experiments.training.loop import carry_out


def train_if_needed(run: Run, folder: Path, with_curve: bool = True) -> None:
    """An unfinished run starts again: resumed, it would not give the weights that its seed stands for."""
    if not (folder / WEIGHTS).exists():
        carry_out(run, folder, overwrite=True, with_curve=with_curve)


def read_metrics(folder: Path) -> list[dict[str, str]]:
    """The rows of a run's metrics.csv."""
    with (folder / METRICS).open() as file:
        return list(csv.DictReader(file))
