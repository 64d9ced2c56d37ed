"""A benchmark's report: Markdown with pictures, and CSV."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from card_agents.system.files import reserve_files, write_atomically
from card_envs.engine.definition.game import Handicap
from card_experiments.benchmark.cells import Task
from card_experiments.benchmark.pictures import Painter
from card_experiments.benchmark.rows import Row, by_task, records, status, with_recall
from card_experiments.evaluation.text_tables import csv_text, markdown_table, markdown_text
from card_experiments.jobs.job import Failure, Outcome

REPORT, SCORES_FILE = "report.md", "scores.csv"
_OPENING = "# Benchmark report"

_SCORES = """\
A score is 0 at `random` and 1 at `expert`, both played on the same deals. A learner's figure is the mean
over its training seeds, with a 95% t-interval. A fixed player's interval is over deals. All learners on a
task get the same number of environment steps, curriculum included.

*Masks*: it was told the legal actions. *Slots*: its network was told which inputs belong to which slot, seat
or card. *Curriculum*: part of its steps went on easier variants. *Labels*: it was shown the
expert's actions."""


def reserve_report_files(folder: Path, tasks: Iterable[Task]) -> None:
    """Refuse to go on if the report would replace a file that we did not write."""
    report = folder / REPORT
    # A folder of format 1 has no list of our files, but our own report.
    is_ours = report.is_file() and report.read_bytes().startswith(
        f"{_OPENING}\n\n## Scores\n\n{_SCORES[:40]}".encode()
    )
    pictures = [f"{handicap.name}.png" for handicap in _handicaps_of(tasks)]
    reserve_files(folder, [REPORT, SCORES_FILE, "curves.png", *pictures], already_ours=is_ours)


def write_report(rows: Sequence[Row], folder: Path) -> None:
    flat = records(rows)
    write_atomically(
        folder / SCORES_FILE, csv_text([list(flat[0]), *(list(record.values()) for record in flat)])
    )
    painter, finished = Painter(rows), [row for row in rows if row.results]
    parts = [
        _OPENING,
        *_scores(rows),
        *_failures(rows),
        *_curves(finished, painter, folder),
        *_memory(finished),
        *_handicaps([row for row in rows if row.figure("return")], painter, folder),
    ]
    write_atomically(folder / REPORT, "\n\n".join(part.rstrip("\n") for part in parts) + "\n")


def _number(value: float | None) -> str:
    return "-" if value is None else f"{round(value, 3) + 0.0:.3f}"


def with_interval(figure: Mapping[str, Any] | None) -> str:
    if figure is None or figure["low"] is None or figure["high"] - figure["low"] < 1e-9:
        return _number(None if figure is None else figure["mean"])
    return f"{_number(figure['mean'])} ({_number(figure['low'])}, {_number(figure['high'])})"


def _seed_score(outcome: Outcome | None) -> str:
    if not isinstance(outcome, dict):
        return status(outcome)
    return _number((outcome["evaluation"]["score"] or {}).get("mean"))


def _scores(rows: Sequence[Row]) -> Iterable[str]:
    yield from ("## Scores", _SCORES)
    for label, own in by_task(rows).items():
        task = own[0].task
        yield f"### {markdown_text(label)}"
        yield f"{task.steps:,} steps; {task.episodes:,} deals of evaluation seed {task.evaluation_seed}."
        header = ["agent", *own[0].aids, "each seed", "score", "return", "CPU seconds"]
        yield markdown_table(header, map(_score_line, own))
        yield from _differences(own)


def _differences(rows: Sequence[Row]) -> Iterable[str]:
    """Each setting that two of these agents have with different values."""
    ours = [row for row in rows if row.settings]
    names = dict.fromkeys(name for row in ours for name in row.settings)
    lines = [
        [markdown_text(name), *_values_of(name, ours)]
        for name in names
        if len({_setting(row.settings[name]) for row in ours if name in row.settings}) > 1
    ]
    if lines:
        yield markdown_table(["setting that differs", *(markdown_text(row.label) for row in ours)], lines)


def _values_of(name: str, rows: Sequence[Row]) -> Iterable[str]:
    """Each row's value. A ladder or a curriculum is long, so it is written out only once."""
    first_with: dict[str, Row] = {}
    for row in rows:
        value = row.settings.get(name, "-")
        first = first_with.setdefault(text := _setting(value), row)
        is_repeated = first is not row and _is_stages(value) and value
        yield f"as {markdown_text(first.label)}" if is_repeated else text


def _is_stages(value: Any) -> bool:
    """Whether it is a curriculum or a ladder."""
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _setting(value: Any) -> str:
    if _is_stages(value):
        return markdown_text("; ".join(map(_flat, value)) or "none")
    return markdown_text(str(value))


def _flat(section: Mapping[str, Any]) -> str:
    """A stage's share, then its options and its settings, each in the order of their names."""
    parts = (
        _flat(dict(sorted(value.items()))) if isinstance(value, dict) else f"{name}={value}"
        for name, value in section.items()
    )
    return " ".join(filter(None, parts))


def _score_line(row: Row) -> list[str]:
    aids = [{True: "yes", False: "no", None: "-"}[given] for given in row.aids.values()]
    seconds = [result["cpu_seconds"] for result in row.results if row.learns]
    return [
        markdown_text(row.label),
        *aids,
        ", ".join(map(_seed_score, row.outcomes)) if row.learns or not row.results else "-",
        with_interval(row.figure("score")),
        _number(row.mean("return")),
        f"{sum(seconds) / len(seconds):.0f}" if seconds else "-",
    ]


def _failures(rows: Sequence[Row]) -> Iterable[str]:
    lines = [
        [markdown_text(str(cell)), markdown_text(outcome.message)]
        for row in rows
        for cell, outcome in zip(row.cells, row.outcomes, strict=True)
        if isinstance(outcome, Failure)
    ]
    if lines:
        yield from ("## Failed cells", "An agent has no mean score unless every seed has a score.")
        yield (markdown_table(["cell", "error"], lines))


def _curves(rows: Sequence[Row], painter: Painter, folder: Path) -> Iterable[str]:
    if trained := [row for row in rows if row.cells[0].run]:
        painter.curves(trained, folder / "curves.png")
        yield "## Learning curves"
        yield "One line for each seed, dotted during a curriculum. The grey lines are `random` and `expert`."
        yield "![Return in training against environment steps](curves.png)"


def _memory(rows: Sequence[Row]) -> Iterable[str]:
    lines = []
    for label, own in by_task(rows).items():
        floors = [row for row in own if not row.has_memory and row.figure("score")]
        floor = max(floors, key=lambda row: row.mean("score") or 0, default=None)
        without = (
            "-" if floor is None else f"{markdown_text(floor.label)}: {with_interval(floor.figure('score'))}"
        )
        for row in own:
            if row.learns and row.has_memory and (helped := with_recall(row, rows)):
                scores = (with_interval(each.figure("score")) for each in (row, helped))
                lines.append([markdown_text(label), markdown_text(row.label), without, *scores])
    if lines:
        yield "## Memory"
        yield "With `recall=True`, the same game keeps in view all that a flawless memory would hold."
        header = ["task", "agent", "best without memory", "the agent", "the agent with recall"]
        yield markdown_table(header, lines)


def _handicaps(rows: Sequence[Row], painter: Painter, folder: Path) -> Iterable[str]:
    for handicap in _handicaps_of(row.task for row in rows):
        painter.handicap(
            [row for row in rows if row.task.handicap == handicap], folder / f"{handicap.name}.png"
        )
        yield f"## Score against {handicap.name}"
        yield (
            f"The same agents, with {handicap.effect}. They are not trained again, and the scale stays that "
            "of `random` and `expert` without it. A band spans the seeds."
        )
        yield f"![Score against {handicap.name}]({handicap.name}.png)"


def _handicaps_of(tasks: Iterable[Task]) -> list[Handicap]:
    return list(dict.fromkeys(task.handicap for task in tasks if task.handicap))
