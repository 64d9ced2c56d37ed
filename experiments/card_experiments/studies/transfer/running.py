"""Tuning and training each model on each task, with the search for a rate that `rank` uses."""

from functools import partial
from typing import Any

from card_agents.runs.models import CoreModel
from card_envs.errors import InputError
from card_experiments.jobs.store import Store
from card_experiments.jobs.workers import Workers
from card_experiments.ranking.climbs import FIRST_TUNING_RUN, TUNING_SEEDS, Standing, standing_of
from card_experiments.ranking.models import entrants
from card_experiments.studies.transfer.cells import TransferCell
from card_experiments.studies.transfer.plan import SEEDS, TASKS, Task


def _cells(model: CoreModel, task: Task, rate: float, share: float = 1) -> list[TransferCell]:
    seeds = range(FIRST_TUNING_RUN, FIRST_TUNING_RUN + TUNING_SEEDS) if share < 1 else range(SEEDS)
    return [TransferCell(model, task, rate, share, seed) for seed in seeds]


def results_of(label: str, store: Store, workers: Workers) -> dict[str, Any]:
    """For each task: the rate that was chosen, every rate's merits, and each seed's measures."""
    (entrant,) = entrants({label: label})

    def standings() -> dict[str, Standing]:
        return {
            name: standing_of(partial(_cells, entrant.model, task), store.outcome)
            for name, task in TASKS.items()
        }

    def due() -> list[TransferCell]:
        return [cell for standing in standings().values() for cell in standing.due]

    workers.finish_rounds(due, store)
    results = {}
    for name, standing in standings().items():
        if standing.results is None:
            raise InputError(f"{label} has no result on {name}: {standing.fault}")
        seeds = [result["measures"] for result in standing.results]
        results[name] = {
            "learning_rate": standing.rate,
            "rates": standing.rates(),
            "seeds": {measure: [each[measure] for each in seeds] for measure in seeds[0]},
        }
    return results
