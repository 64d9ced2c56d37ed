"""The results of our cores, which ship with the package: for each budget, a JSON file of cells by name."""

import json
from pathlib import Path
from typing import Any

from card_agents.cores import CORES
from card_agents.system.files import write_atomically
from card_experiments.jobs.store import CELL_FORMAT, Job, Outcome, Store
from card_experiments.ranking.plan import make_plan
from card_experiments.ranking.protocol import LADDERS, Budget


def path_of(budget: Budget) -> Path:
    return Path(__file__).parent / f"{budget.title}.json"


def published_cells(budget: Budget) -> dict[str, dict[str, Any]]:
    path = path_of(budget)
    return json.loads(path.read_text("utf-8"))["cells"] if path.exists() else {}


class PublishedStore(Store):
    """A folder of cells on top of the published ones, other than those of the cores in `retrain`."""

    def __init__(self, path: Path, budget: Budget, retrain: list[str]) -> None:
        super().__init__(path)
        self._published, self._retrain = published_cells(budget), retrain

    def outcome(self, cell: Job) -> Outcome | None:
        own = super().outcome(cell)
        is_retrained = cell.run is not None and cell.run.model.name in self._retrain
        return own if own is not None or is_retrained else self._published.get(cell.name)


def publish(folder: Path, budget: Budget) -> int:
    """Make the finished cells of our cores in `folder` the published ones, and return how many there are."""
    store, plan = PublishedStore(folder, budget, []), make_plan(list(CORES), list(LADDERS.values()), budget)
    cells = [cell for climb in plan.climbs for cell in (*climb.tuning_cells(), *climb.seed_cells(store))]
    outcomes = {cell.name: store.outcome(cell) for cell in [*cells, *plan.players]}
    lines = [
        f"{json.dumps(name)}: {json.dumps(each)}" for name, each in outcomes.items() if isinstance(each, dict)
    ]
    listed = ",\n".join(lines)
    write_atomically(path_of(budget), f'{{"format_version": {CELL_FORMAT}, "cells": {{\n{listed}\n}}}}\n')
    return len(lines)
