"""Where cells are kept, so that work can stop and go on. Benchmarks and rankings share this."""

import hashlib
import json
import re
import shutil
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from card_agents.runs.folder import WEIGHTS, read_run
from card_agents.runs.migrations import identity
from card_agents.runs.run import Run
from card_agents.system.files import write_atomically
from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError

CELL_FORMAT = 2
_INPUTS = "inputs.json"


class Job(Protocol):
    """What a store and its workers need of a cell."""

    @property
    def name(self) -> str:
        """Its files' name, from `cell_name`."""

    @property
    def run(self) -> Run | None:
        """The run that it trains, if that is one of ours."""

    @property
    def inputs(self) -> dict[str, str]:
        """Its `fingerprints`."""

    @property
    def trains(self) -> bool: ...

    def execute(self, folder: Path) -> dict[str, Any]:
        """Do the work, with `folder` for a run, and return a result that fits in JSON."""

    def headline(self, result: dict[str, Any]) -> str:
        """A few words for the progress report."""


@dataclass(frozen=True)
class Failure:
    message: str
    details: str = ""


Outcome = dict[str, Any] | Failure


def cell_name(words: Iterable[str], settings: Any) -> str:
    """Words for people, then a digest of all the settings that could change the result."""
    return "_".join(
        re.sub(r"[^A-Za-z0-9]+", "-", word).strip("-")[:60] for word in [*words, _digest(settings)]
    )


def attempt(cell: Job, folder: Path) -> Outcome:
    """Execute the cell. Whatever goes wrong is this cell's alone."""
    try:
        return {"format_version": CELL_FORMAT, **cell.execute(folder), "inputs": cell.inputs}
    except (Exception, SystemExit) as error:
        return Failure(" ".join(f"{type(error).__name__}: {error}".split()), traceback.format_exc())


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
            (folder / WEIGHTS).unlink(missing_ok=True)
            write_atomically(folder / _INPUTS, json.dumps(cell.inputs))
            for sibling in folder.parent.glob(cell.name.rpartition("_")[0] + "_*"):
                if _holds(sibling, cell):
                    shutil.copytree(
                        sibling, folder, ignore=shutil.ignore_patterns(WEIGHTS), dirs_exist_ok=True
                    )
                    write_atomically(folder / WEIGHTS, (sibling / WEIGHTS).read_bytes())
                    break
        return folder

    def keep(self, cell: Job, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            write_atomically(self.failure_file(cell), f"{outcome.message}\n\n{outcome.details}")
        else:
            write_atomically(
                self._result_file(cell), json.dumps(outcome | {"checksum": _digest(outcome)}) + "\n"
            )
            self.failure_file(cell).unlink(missing_ok=True)

    def outcome(self, cell: Job) -> Outcome | None:
        """None if the cell has not been run, or if something that it used has changed since."""
        if self._result_file(cell).exists():
            result = read_result(self._result_file(cell))
            if result.get("inputs", cell.inputs) == cell.inputs:
                return result
        if self.failure_file(cell).exists():
            return Failure(read_text(self.failure_file(cell)).partition("\n")[0])
        return None

    def is_due(self, cell: Job) -> bool:
        """Whether to run it. Format 1 kept no digests, so such a cell is run again if it trains nothing."""
        outcome = self.outcome(cell)
        return not isinstance(outcome, dict) or bool(
            cell.inputs and "inputs" not in outcome and not cell.trains
        )


def _holds(folder: Path, cell: Job) -> bool:
    assert cell.run is not None
    try:
        inputs = json.loads((folder / _INPUTS).read_text()) if (folder / _INPUTS).exists() else {}
        if inputs != cell.inputs or not (folder / WEIGHTS).exists():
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
