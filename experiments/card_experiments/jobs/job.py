"""What a cell must offer, and what can come of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from card_agents.runs.run import Run
from card_experiments.jobs.fingerprints import Fingerprints


class Job(Protocol):
    """What a store and its workers need of a cell."""

    @property
    def name(self) -> str:
        """Its files' name, from `cell_name`."""

    @property
    def run(self) -> Run | None:
        """The run that it trains, if that is one of ours."""

    @property
    def inputs(self) -> Fingerprints:
        """What it was planned with. A worker that has anything else does not run it."""

    @property
    def trains(self) -> bool: ...

    def execute(self, folder: Path) -> dict[str, Any]:
        """Do the work, with `folder` for a run, and return a result that fits in JSON."""

    def headline(self, result: dict[str, Any]) -> str:
        """A few words for the progress report."""


@dataclass(frozen=True)
class Failure:
    """A cell with no result. One that `diverged` is finished all the same, and any other is run again."""

    message: str
    details: str = ""
    diverged: bool = False


class Changed(Failure):
    """The worker has other code or files than the cell was planned with."""


Outcome = dict[str, Any] | Failure
