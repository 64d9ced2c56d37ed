"""A run's metrics for TensorBoard."""

import shutil
import tempfile
import time
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from card_agents.system.files import replacing

_PREFIX = "events.out.tfevents."


def event_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_PREFIX + "[0-9]" * 6))


def add_events(folder: Path, rows: list[dict[str, float]]) -> None:
    """Put the rows that the folder lacks in a new file, named for the number of rows so far.

    So each file is written whole, and a TensorBoard that is already running finds the next one.
    """
    new_rows = rows[max((int(path.suffix[1:]) for path in event_files(folder)), default=0) :]
    if not new_rows:
        return
    started = time.time() - rows[-1]["seconds"]
    with tempfile.TemporaryDirectory() as drafts, replacing(folder / f"{_PREFIX}{len(rows):06}") as draft:
        with SummaryWriter(drafts) as writer:
            for row in new_rows:
                for name in row.keys() - {"steps"}:
                    writer.add_scalar(name, row[name], row["steps"], started + row["seconds"])
        shutil.copyfile(next(Path(drafts).iterdir()), draft)
