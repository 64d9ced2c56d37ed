"""Publish a ranking: python -m card_experiments.ranking.published FOLDER/ranking.json"""

import json
import sys
from pathlib import Path

from card_experiments.jobs.store import cell_name
from card_experiments.ranking.published import publish


def _was_trained(folder: Path, core: str, ladder: str) -> bool:
    """A ranking also holds the rows that shipped when it ran, which may be older than today's."""
    return any((folder / "cells").glob(cell_name([ladder, core], None).rpartition("_")[0] + "_*"))


if __name__ == "__main__":
    path = Path(sys.argv[1])
    rows = json.loads(path.read_bytes())
    for row in rows:
        row["ladders"] = {
            name: each
            for name, each in row["ladders"].items()
            if _was_trained(path.parent, row["core"], name)
        }
    publish(rows)
