"""Where cells are kept, so that work can stop and go on. Benchmarks and rankings share this."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from card_agents.runs.folder import WEIGHTS, read_run
from card_agents.runs.migrations import identity
from card_agents.system.files import write_atomically
from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError
from card_experiments.jobs.job import Failure, Job, Outcome

CELL_FORMAT = 3
INPUTS = "inputs.json"  # In a run's folder. Its worker writes it, once it knows what it trained.
_DIVERGED = "diverged_with"


def cell_name(words: Iterable[str], settings: Any) -> str:
    """Words for people, then a digest of all the settings that could change the result."""
    return "_".join(
        re.sub(r"[^A-Za-z0-9]+", "-", word).strip("-")[:60] for word in [*words, _digest(settings)]
    )


class Store:
    """A folder with finished cells in `cells/`, their runs in `runs/`, and errors in `failures/`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def run_folder(self, cell: Job) -> Path:
        return self.path / "runs" / cell.name

    def _result_file(self, cell: Job) -> Path:
        return self.path / "cells" / f"{cell.name}.json"

    def failure_file(self, cell: Job) -> Path:
        return self.path / "failures" / f"{cell.name}.txt"

    def prepare(self, cell: Job) -> Path:
        """The cell's run folder, which has weights only if they are what the cell would train.

        A cell that differs from an earlier one only in how it is scored gets a copy of that one's run.
        """
        folder = self.run_folder(cell)
        if cell.run is not None and not _holds(folder, cell):
            for name in (WEIGHTS, INPUTS):
                (folder / name).unlink(missing_ok=True)
            for sibling in folder.parent.glob(cell.name.rpartition("_")[0] + "_*"):
                if _holds(sibling, cell):
                    shutil.copytree(
                        sibling, folder, ignore=shutil.ignore_patterns(WEIGHTS), dirs_exist_ok=True
                    )
                    write_atomically(folder / WEIGHTS, (sibling / WEIGHTS).read_bytes())
                    break
        return folder

    def keep(self, cell: Job, outcome: Outcome) -> None:
        """A cell that diverged is kept as a finished one, and so only for as long as its inputs last."""
        if isinstance(outcome, Failure):
            if not outcome.diverged:
                return write_atomically(self.failure_file(cell), f"{outcome.message}\n\n{outcome.details}")
            outcome = {_DIVERGED: outcome.message} | cell.inputs.as_json()
        result = {"format_version": CELL_FORMAT} | outcome
        write_atomically(self._result_file(cell), json.dumps(result | {"checksum": _digest(result)}) + "\n")
        self.failure_file(cell).unlink(missing_ok=True)

    def outcome(self, cell: Job) -> Outcome | None:
        """None if the cell has not been run, or if something that it used has changed since."""
        if self._result_file(cell).exists():
            result = read_result(self._result_file(cell))
            if not cell.inputs.differences(result):
                return Failure(result[_DIVERGED], diverged=True) if _DIVERGED in result else result
        if self.failure_file(cell).exists():
            return Failure(read_text(self.failure_file(cell)).partition("\n")[0])
        return None

    def results(self) -> Iterable[dict[str, Any]]:
        """Every finished cell in the folder, whatever asked for it."""
        return map(read_result, sorted(self.path.glob("cells/*.json")))

    def is_due(self, cell: Job) -> bool:
        """Whether to run it. Format 1 kept no digests, so such a cell is run again if it trains nothing."""
        outcome = self.outcome(cell)
        if isinstance(outcome, dict):
            return bool(cell.inputs and "inputs" not in outcome and not cell.trains)
        return outcome is None or not outcome.diverged


def _holds(folder: Path, cell: Job) -> bool:
    assert cell.run is not None
    try:
        inputs = json.loads(read_text(folder / INPUTS)) if (folder / INPUTS).exists() else {}
        if "inputs" not in inputs:  # Up to format 2, the file held the digests alone.
            inputs = {"inputs": inputs, "model": None}
        if cell.inputs.differences(inputs) or not (folder / WEIGHTS).exists():
            return False
        return identity(read_run(folder)) == json.loads(json.dumps(identity(cell.run)))
    except ValueError:
        return False


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def read_result(path: Path) -> dict[str, Any]:
    try:
        result = json.loads(read_text(path))
        version, checksum = int(result["format_version"]), result.pop("checksum")
    except (ValueError, TypeError, KeyError, RecursionError):
        result, version, checksum = {}, CELL_FORMAT, None
    if version > CELL_FORMAT:
        raise InputError(f"{path} has format version {version}, newer than {CELL_FORMAT}: upgrade card-envs")
    if checksum != _digest(result):
        raise InputError(f"{path} is damaged: delete it, and that cell is run again")
    return result
