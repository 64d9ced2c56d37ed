"""A ranking's folder, which holds the cells of one protocol only."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from card_agents.system.files import locked, reserve_files, write_atomically
from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError
from card_experiments.ranking.report import FILES, RESULT, Ranking
from card_experiments.ranking.summary import RANKING_FORMAT

_MARKER = "format.json"  # A folder of format 1 has none.
_MOST_BYTES = 10**8


def stored_result(folder: Path, report_only: bool, has_models: bool) -> Ranking | None:
    """What the folder holds, if that is what is asked for. Otherwise None, if the folder can take cells."""
    result, marker = folder / RESULT, folder / _MARKER
    if report_only and result.exists() and not (has_models and marker.exists()):
        rows = _read(result)
        if any(row["format"] > RANKING_FORMAT for row in rows):
            raise InputError(f"{folder} was written by a newer release: upgrade card-envs")
        return Ranking(rows, folder, {})
    is_used = result.exists() or (folder / "cells").exists()
    if is_used and not (marker.exists() and _read(marker) == {"format_version": RANKING_FORMAT}):
        raise InputError(
            f"{folder} holds a benchmark, or another release's ranking: choose another --out, "
            "or read a ranking's stored result with --report-only"
        )
    return None


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Within this, the folder and the report's names in it are this ranking's."""
    with locked(folder):
        reserve_files(folder, [_MARKER, *FILES])
        write_atomically(folder / _MARKER, json.dumps({"format_version": RANKING_FORMAT}))
        yield


def _read(path: Path) -> Any:
    try:
        return json.loads(read_text(path, _MOST_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged: {error}") from None
