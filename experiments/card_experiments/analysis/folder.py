"""Analyses as a folder, which never holds parts of two."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from card_agents.system.files import check_writable, locked, replacing, reserve_files, write_atomically
from card_envs.engine.definition.records import Array
from card_envs.errors import InputError, require
from card_experiments.evaluation.text_tables import csv_text

if TYPE_CHECKING:
    from card_experiments.analysis.results import Analysis

DECISIONS, SWEEP, SUMMARY = "decisions.csv", "sweep.csv", "summary.json"
PICTURE_SUFFIXES = (".png", ".pdf")
_LISTING = ".card-envs-files"  # Where `reserve_files` notes what we wrote.
_ROWS_AT_ONCE = 10_000


def display_names(agents: Sequence[str]) -> list[str]:
    """A short name for each agent: the last part of a path, if that tells them all apart."""
    short = [Path(agent).name or agent for agent in agents]
    names = short if len(set(short)) == len(agents) else agents
    return [name.encode(errors="backslashreplace").decode() for name in names]  # A path need not be text.


def setting_of(analysis: "Analysis") -> str:
    """What was played, in words."""
    context = analysis.context
    options = ", ".join(f"{name}={value}" for name, value in sorted(context["options"].items()))
    game = context["env"].rpartition("/")[2] + f" with {options}" * bool(options)
    return f"{game}: {context['episodes']:,} deals, seed {context['seed']}, means with 95% intervals"


def summary_of(analyses: Mapping[str, "Analysis"]) -> Any:
    """What `summary.json` holds: one agent's summary, or a list of them."""
    summaries = [analysis.summary() for analysis in analyses.values()]
    return summaries if len(summaries) > 1 else summaries[0]


def earlier_analysis(folder: Path) -> list[str]:
    """The names of its files in the folder. Refuses a folder that holds other results of ours."""
    names = (folder / _LISTING).read_text("utf-8").split() if (folder / _LISTING).is_file() else []
    for name in names:
        is_picture = Path(name).suffix in PICTURE_SUFFIXES and Path(name).name == name
        if name not in (DECISIONS, SWEEP, SUMMARY) and not is_picture:
            raise InputError(f"{folder} holds other results, such as {name}: choose another --out")
    return names


def save_analyses(analyses: Mapping[str, "Analysis"], folder: str | Path) -> list[Path]:
    """Write `decisions.csv`, `summary.json` and the pictures, and return their paths.

    `analyses` are of the same deals, by the name that each agent gets in the pictures. An earlier analysis in
    the folder is replaced whole, once all is ready, but no file that card-envs did not write.
    """
    require("train", "drawing an analysis", "matplotlib")
    from card_experiments.analysis.drawing import draw

    if len(settings := {setting_of(analysis) for analysis in analyses.values()}) != 1:
        raise InputError(f"analyses that share a folder need the same game and deals; got {sorted(settings)}")
    folder, (name, first) = Path(folder), next(iter(analyses.items()))
    title = f"{name} on " * (len(analyses) == 1) + setting_of(first)
    pictures = {each: [each + suffix for suffix in PICTURE_SUFFIXES] for each in first.pictures}
    tables = {DECISIONS: "decisions"} | ({SWEEP: "swept"} if first.swept else {})
    names = [*tables, SUMMARY, *(name for files in pictures.values() for name in files)]
    with locked(folder), ExitStack() as stack:
        stale = [name for name in earlier_analysis(folder) if name not in names]
        for name in names:
            check_writable(folder / name)
        drafts = {name: stack.enter_context(replacing(folder / name)) for name in names}
        for file, part in tables.items():
            _write_table(drafts[file], {agent: getattr(each, part) for agent, each in analyses.items()})
        drafts[SUMMARY].write_text(json.dumps(summary_of(analyses), indent=2, allow_nan=False) + "\n")
        curves = {agent: analysis.curves for agent, analysis in analyses.items()}
        for picture, files in pictures.items():
            draw([drafts[name] for name in files], title, first.pictures[picture], curves)
        reserve_files(folder, names)
        # The old files go before the new ones come, so that not even a kill leaves some of each.
        for path in (*(folder / name for name in stale), *((folder / name).resolve() for name in names)):
            path.unlink(missing_ok=True)
        write_atomically(folder / _LISTING, "".join(f"{name}\n" for name in sorted(names)))
    return [folder / name for name in names]


def _write_table(path: Path, agents: Mapping[str, Mapping[str, Array]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for place, (agent, columns) in enumerate(agents.items()):
            rows = len(columns["episode"])
            if len(agents) > 1:
                columns = {"agent": np.broadcast_to(agent, rows), **columns}
            if place == 0:
                file.write(csv_text([list(columns)]))
            for start in range(0, rows, _ROWS_AT_ONCE):
                cells = (_cells(each[start : start + _ROWS_AT_ONCE]) for each in columns.values())
                file.write(csv_text(zip(*cells, strict=True)))


def _cells(column: Array) -> list[Any]:
    """Truth values as 0 and 1, and NaN as an empty cell."""
    if column.dtype.kind == "f":
        return np.where(np.isnan(column), None, column.round(9) + 0.0).tolist()  # type: ignore[call-overload]
    return (column.astype(int) if column.dtype == bool else column).tolist()
