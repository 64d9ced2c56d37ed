"""A ranking's report: Markdown with pictures, and its table as CSV, JSON and LaTeX."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from card_agents.system.files import write_atomically
from card_experiments.evaluation.text_tables import csv_text, markdown_table, markdown_text
from card_experiments.ranking.cost import STATE_STEPS
from card_experiments.ranking.pictures import SUFFIXES, Painter
from card_experiments.ranking.protocol import (
    GAP_BASE,
    GAP_CORE,
    GAP_LADDER,
    LEARNING_RATES,
    PASSING_SCORE,
    Budget,
)
from card_experiments.ranking.summary import Summary

REPORT = "report.md"
_PICTURES = ("ranking", "cost", "recall")
FILES = (
    REPORT,
    "rungs.csv",
    "ranking.json",
    "table.tex",
    *(name + suffix for name in _PICTURES for suffix in SUFFIXES),
)

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def interval(figure: Mapping[str, float], digits: int = 2) -> str:
    mean, low, high = (f"{round(figure[part], digits) + 0.0:.{digits}f}" for part in ("mean", "low", "high"))
    return mean if low == high else f"{mean} ({low}, {high})"


def teacher(budget: Budget) -> str:
    return "from the expert's labels" if budget.supervised else "by rewards alone"


def main_table(
    summary: Summary, name: Callable[[str], str] = str, with_costs: bool = True
) -> list[list[str]]:
    """A header, then a line for each core. `name` makes a core's name safe for where the table goes."""
    ladders = [ladder.name for ladder in summary.plan.ladders]
    lines = [
        [
            "tier",
            "core" + " (with labels)" * summary.plan.budget.supervised,
            "score",
            *(f"{ladder} span" for ladder in ladders),
        ]
    ]
    lines[0] += ["parameters", "state", "CPU s / 1M steps"] * with_costs
    for row in summary.cores:
        spans = (interval(row["ladders"][ladder]["span"], 0) for ladder in ladders)
        lines.append([str(row["tier"]), name(row["core"]), interval(row["score"]), *spans])
        if with_costs:
            state = f"{row['state_size']:,}" + "+" * row["state_grows"]
            lines[-1] += [f"{row['parameters']:,}", state, f"{row['cpu_seconds']:.0f}"]
    return lines


def write_report(summary: Summary, folder: Path) -> None:
    parts = [f"# Ranking of memory cores, {summary.plan.budget.title} budget", *_failures(summary)]
    if summary.cores:
        painter = Painter(summary)
        parts += [
            *_ranking(summary, painter, folder),
            *_pairs(summary),
            *_costs(painter, folder),
            *_recall(summary, painter, folder),
            *_gap(summary),
            *_settings(summary),
        ]
    write_atomically(folder / "rungs.csv", csv_text(_rungs(summary)))
    write_atomically(folder / "ranking.json", json.dumps(summary.cores, indent=1) + "\n")
    write_atomically(folder / "table.tex", _latex(main_table(summary, _tex_text)))
    write_atomically(folder / REPORT, "\n\n".join(part.rstrip("\n") for part in parts) + "\n")


def _failures(summary: Summary) -> Iterable[str]:
    if summary.incomplete:
        yield f"Not ranked, because some runs are missing: {markdown_text(', '.join(summary.incomplete))}."
    if summary.failures:
        yield markdown_table(
            ["failed cell", "error"], (list(map(markdown_text, each)) for each in summary.failures.items())
        )


def _ranking(summary: Summary, painter: Painter, folder: Path) -> Iterable[str]:
    budget = summary.plan.budget
    painter.scores(folder / "ranking")
    yield "![Score against each ladder's rungs](ranking.png)"
    yield (
        f"Each core climbed each ladder for {budget.steps:,} steps from each of {budget.seeds} seeds, "
        f"{teacher(budget)} and with action masks. Its final weights then played evaluation deals on "
        f"every rung: {budget.episodes}, or more where they are short and fewer where they are very long. "
        "A line is the "
        "interquartile mean over seeds, and a band its 95% bootstrap interval. `forgetful-K` is a scripted "
        "player that remembers the last K cards, and is never fooled by a decoy."
    )
    header, *lines = main_table(summary, markdown_text)
    yield markdown_table(header, lines)
    yield (
        "A run's score is its mean over a ladder's rungs. A core's *score* is the interquartile mean of its "
        "runs' scores, with a 95% interval from resampling the seeds within each ladder. No interval of one "
        f"*tier* overlaps another tier's. A seed's *span* is the highest rung up to which every score is "
        f"{PASSING_SCORE} or more; the table has the mean over seeds. With so few seeds, bootstrap intervals "
        "are somewhat too narrow."
    )


def _pairs(summary: Summary) -> Iterable[str]:
    names = [row["core"] for row in summary.cores]
    if len(names) > 1:
        yield "## Which beats which"
        yield "The chance that a run of the row's core beats a run of the column's, on a random ladder."
        lines = (
            [
                markdown_text(row["core"]),
                *(interval(row["beats"][other]) if other in row["beats"] else "" for other in names),
            ]
            for row in summary.cores
        )
        yield markdown_table(["", *map(markdown_text, names)], lines)


def _costs(painter: Painter, folder: Path) -> Iterable[str]:
    painter.costs(folder / "cost")
    yield from ("## What a span costs", "![Span against state size and against CPU time](cost.png)")
    yield (
        f"A state that grows, marked + in the table, is measured after {STATE_STEPS} steps. CPU time is "
        "for training on the first ladder's second rung, and was measured for all cores together when this "
        "report was written. Every core ran in plain torch for that, as a user's does."
    )


def _recall(summary: Summary, painter: Painter, folder: Path) -> Iterable[str]:
    for ladder in [ladder for ladder in summary.plan.ladders if ladder.recall_rungs][:1]:
        painter.recall(ladder, folder / "recall")
        yield from ("## Forgetting", "![The chance of finding a known partner against its age](recall.png)")
        yield "Of the turns whose first card had a partner that had been shown, the share that made the pair."


def gap_table(summary: Summary) -> list[list[str]]:
    ids = (f"`{ladder.env.removeprefix('CardEnvs/')}`" for ladder in (GAP_LADDER, GAP_BASE))
    lines = (
        [row["label"], *(interval(row[part]) for part in ("with", "without", "gap"))] for row in summary.gap
    )
    return [[GAP_BASE.unit, *ids, "gap"], *lines]


def _gap(summary: Summary) -> Iterable[str]:
    if summary.gap:
        header, *lines = gap_table(summary)
        yield "## The memory gap"
        yield (
            f"`{GAP_CORE}` has no memory. Its score when it is shown what a flawless memory would hold, less "
            "its score when it is not, is the part of the task that is memory."
        )
        yield markdown_table(header, lines)


def _settings(summary: Summary) -> Iterable[str]:
    ladders = [ladder.name for ladder in summary.plan.ladders]
    rates = ", ".join(map(str, LEARNING_RATES))
    yield "## Settings that differ"
    yield (
        f"Every core's learning rate was chosen on tuning deals from {rates}, by one further run at each. "
        "All other settings of the learner are the same."
    )
    lines = (
        [
            markdown_text(row["core"]),
            *(row["ladders"][ladder]["learning_rate"] for ladder in ladders),
            markdown_text(", ".join(f"{name}={value}" for name, value in row["settings"].items())),
            ", ".join(sorted({device for each in row["ladders"].values() for device in each["devices"]})),
        ]
        for row in summary.cores
    )
    yield markdown_table(
        ["core", *(f"rate on {ladder}" for ladder in ladders), "its own settings", "trained on"], lines
    )


def _rungs(summary: Summary) -> Iterable[list[Any]]:
    yield ["core", "ladder", "rung", "size", "seed", "score", "labels"]
    for row in summary.cores:
        for name, ladder in row["ladders"].items():
            for rung in ladder["rungs"]:
                for seed, score in enumerate(rung["seeds"]):
                    yield [
                        row["core"],
                        name,
                        rung["label"],
                        rung["size"],
                        seed,
                        score,
                        row["budget"]["supervised"],
                    ]


def _tex_text(words: str) -> str:
    return re.sub(r"[\\~^&%$#_{}]", lambda found: _TEX.get(found[0], "\\" + found[0]), words)


def _latex(table: list[list[str]]) -> str:
    header, *lines = (" & ".join(line) + r" \\" for line in table)
    columns = "ll" + "r" * (len(table[0]) - 2)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            header,
            r"\hline",
            *lines,
            r"\hline",
            r"\end{tabular}",
            "",
        ]
    )
