"""What the benchmark knows of the cells of earlier releases."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from card_agents.runs.migrations import identity
from card_agents.runs.run import Run
from card_agents.user_input.references import allow_imports
from card_envs.errors import InputError
from card_envs.registry import describe
from card_experiments.configs.layers import completed
from card_experiments.configs.resolving import make_run
from card_experiments.jobs.store import CELL_FORMAT, Store

EarlierRuns = dict[tuple[str, str], list[dict[str, Any]]]  # Configs, by the labels of a task and an agent.

# Up to format 2, the keys were named for the one handicap that there was.
_OLD_VALUES, _OLD_SCORES = "latency_ms", "latency_scores"


def as_named(task: dict[str, Any]) -> dict[str, Any]:
    """A task's entries, in the form from which the names of stored cells are made.

    Up to format 2, a handicap among the options also slowed `random` and `expert`. Such a task has another
    name now, and so is scored again.
    """
    named = {_OLD_VALUES if key == "handicap_values" else key: value for key, value in task.items()}
    handicap = describe(task["env"]).game.handicap
    return named | ({"scale": "no handicap"} if handicap and task["options"].get(handicap.option) else {})


def migrated(result: dict[str, Any]) -> dict[str, Any]:
    """A stored result under today's keys."""
    return {"handicap_scores" if key == _OLD_SCORES else key: value for key, value in result.items()}


def earlier_runs(folder: Path) -> EarlierRuns:
    """The runs behind a folder's cells, for each row that this release has not added to."""
    runs: EarlierRuns = {}
    renewed = set()
    for result in Store(folder).results():
        if (cell := result.get("cell")) and cell.get("run"):
            row = cell["task"]["label"], cell["label"]
            with suppress(InputError):  # One that names code is left out, unless that code is trusted.
                allow_imports(cell["run"], folder)
                runs.setdefault(row, []).append(completed(cell["run"]))
            made_by = result["format_version"], result["evaluation"]["versions"]["card-envs"]
            if made_by == (CELL_FORMAT, version("card-envs")):
                renewed.add(row)
    return {row: own for row, own in runs.items() if row not in renewed}


def run_that_agrees(stored: Iterable[dict[str, Any]], configs: Sequence[Mapping[str, Any]]) -> Run | None:
    """The stored run that has every value which `configs` give, if there is only one but for its seed."""
    found: list[Run] = []
    for config in stored:
        with suppress(InputError):
            run = make_run(config["env"], config, *configs)
            if identity(run) == identity(Run.from_config(config)) and run.but(seed=0) not in found:
                found.append(run.but(seed=0))
    return found[0] if len(found) == 1 else None
