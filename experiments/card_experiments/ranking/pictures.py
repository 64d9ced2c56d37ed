"""A ranking's pictures."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from card_agents.cores import MODELS
from card_agents.system.files import replacing
from card_experiments.evaluation.picture_text import STYLE, add_legend
from card_experiments.ranking.models import family
from card_experiments.ranking.protocol import LABELS, LADDERS
from card_experiments.ranking.summary import Row
from card_experiments.ranking.tables import HELP_NOTE, by_family, help_mark, is_cut, ladders_of

# A display name, a colour from Paul Tol's schemes for readers with colour blindness, and a marker.
_LOOKS = {
    "none": ("No memory", "#999999", "X"),
    "gru": ("GRU", "#332288", "o"),
    "lstm": ("LSTM", "#88CCEE", "o"),
    "mingru": ("minGRU", "#44AA99", "o"),
    "lru": ("LRU", "#999933", "o"),
    "linear": ("Linear attention", "#117733", "s"),
    "delta": ("Gated delta rule", "#DDAA33", "s"),
    "transformer": ("Transformer, one layer", "#CC6677", "^"),
    "rotary": ("Transformer, two layers", "#882255", "^"),
    "mamba2": ("Mamba-2", "#0077BB", "D"),
    "gla": ("Gated linear attention", "#88CCEE", "s"),
    "deltaproduct": ("DeltaProduct", "#AA4499", "D"),
    "mlstm": ("mLSTM", "#44AA99", "D"),
    "hybrid": ("Mamba-2 and a window", "#999999", "P"),
}
_USERS_COLORS, _USERS_MARKERS = ("#000000", "#EE3311", "#EE7733", "#663300"), "*<>h"
_OURS_BAR, _USERS_BAR = "#9DB4CE", "#EE7733"
_Results = TypeVar("_Results")


def save(draw: Callable[[_Results], Figure], results: _Results, paths: Sequence[Path]) -> None:
    """Write one picture to each path."""
    with matplotlib.rc_context(STYLE):
        figure = draw(results)
        for path in paths:
            with replacing(path) as draft:
                figure.savefig(draft, dpi=110)


def _teachers(rows: Sequence[Row]) -> dict[str, str]:
    return {name: own["learns_from"] for row in rows for name, own in row["ladders"].items()}


def method(rows: Sequence[Row]) -> str:
    """In a sentence, what the models were given."""
    teachers = _teachers(rows)
    rewarded = [name for name, teacher in teachers.items() if teacher != LABELS]
    source = "rewards" if len(rewarded) == len(teachers) else "the expert's games"
    others = f" ({', '.join(rewarded)}: from rewards)" if 0 < len(rewarded) < len(teachers) else ""
    budget = rows[0]["budget"]
    given = f"at the {budget['name']} budget, from {budget['seeds']} seeds"
    return f"Each model learned from {source}{others}, {given}."


def _ends(rows: Sequence[Row]) -> tuple[str, str]:
    """What scores 0 and 1. Where there are only rewards, the expert need not be perfect."""
    return ("guessing", "perfect") if set(_teachers(rows).values()) == {LABELS} else ("random", "expert")


def _score_label(rows: Sequence[Row]) -> str:
    return "score (0 {}, 1 {})".format(*_ends(rows))


def _name(label: str) -> str:
    return textwrap.fill(_LOOKS[label][0] if label in _LOOKS else label, 30) + help_mark(label)


def _panels(rows: Sequence[Row], lines: int, height: float, **shared: Any) -> tuple[Figure, Any]:
    columns = len(ladders_of(rows))
    figure = Figure(figsize=(max(7.5, 2.2 + 2.9 * columns), height), layout="constrained")
    grid = figure.subplots(lines, columns, squeeze=False, **shared)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    for axes, name in zip(grid[0], ladders_of(rows), strict=True):
        axes.set_title(f"{name.capitalize()}\n{LADDERS[name].question}", fontsize=11)
    return figure, grid


def profile(rows: Sequence[Row]) -> Figure:
    """A line for each model and a column for each ability."""
    figure, (panels,) = _panels(rows, 1, 1.9 + 0.3 * len(rows), sharey=True)
    worst, best = _ends(rows)
    for axes, name in zip(panels, ladders_of(rows), strict=True):
        for place, row in enumerate(rows):
            if (own := row["ladders"].get(name)) is None:
                axes.text(0.02, place, "no result", va="center", fontsize=9)
                continue
            score, color = own["score"], _OURS_BAR if family(row["core"]) in MODELS else _USERS_BAR
            axes.barh(place, score["mean"], 0.7, color=color)
            axes.plot(score["seeds"], [place] * len(score["seeds"]), "k.", markersize=3)
            span = round(float(np.median(own["span"]["seeds"])))
            words = f"{span:,} {LADDERS[name].unit_for(span)}" + ", cut" * is_cut(own)
            axes.text(max(0, *score["seeds"]) + 0.04, place, words, va="center", fontsize=9)
        axes.set(
            xlim=(min(0, axes.dataLim.x0) - 0.05, 1.5),
            xticks=[0, 0.5, 1],
            xticklabels=[f"0\n{worst}", "0.5", f"1\n{best}"],
        )
        axes.spines["bottom"].set_bounds(0, 1)
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[0].set(yticks=range(len(rows)), ylim=(len(rows) - 0.4, -0.6))
    panels[0].set_yticklabels([_name(row["core"]) for row in rows])
    key = "A bar is the mean score over all levels, a dot is one seed, and a label is the median reach."
    figure.supxlabel(f"{key}\n{method(rows)} {HELP_NOTE}", fontsize=9, color="#444444")
    return figure


def _look_of(label: str, place: int = 0) -> dict[str, Any]:
    """A model has the same look in every picture. A user's, by its `place` among them, is the boldest."""
    if (name := family(label)) in _LOOKS:
        return {"color": _LOOKS[name][1], "marker": _LOOKS[name][2], "markersize": 5.5, "linewidth": 1.2}
    color, marker = _USERS_COLORS[place % 4], _USERS_MARKERS[(place + place // 4) % 4]
    return {"color": color, "marker": marker, "markersize": 11, "linewidth": 2, "zorder": 3}


def rungs(rows: Sequence[Row]) -> Figure:
    """Each model's score on each rung, as a colour."""
    figure, (panels,) = _panels(rows, 1, 2.2 + 0.3 * len(rows), sharey=True)
    for axes, ladder in zip(panels, map(LADDERS.__getitem__, ladders_of(rows)), strict=True):
        sizes = [rung.size for rung in (*ladder.rungs, ladder.longer) if rung]
        scores = np.full((len(rows), len(sizes)), np.nan)
        for line, row in zip(scores, rows, strict=True):
            if own := row["ladders"].get(ladder.name):
                figures = [*(rung["score"] for rung in own["rungs"]), own["longer"]][: len(sizes)]
                line[:] = [each["mean"] if each else np.nan for each in figures]
        cells = axes.pcolormesh(scores, vmin=0, vmax=1, cmap="viridis", edgecolors="white", linewidth=0.5)
        if ladder.longer:
            axes.axvline(len(sizes) - 1, color="white", linewidth=5)
        axes.set_xticks(np.arange(len(sizes)) + 0.5, list(map(str, sizes)), fontsize=8, rotation=90)
        axes.set_xlabel(ladder.unit + " (the last is never trained on)" * bool(ladder.longer))
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    panels[0].set_yticks(np.arange(len(rows)) + 0.5, [_name(row["core"]) for row in rows])
    panels[0].invert_yaxis()
    figure.colorbar(cells, ax=panels, label=_score_label(rows), pad=0.01)
    return figure


def costs(rows: Sequence[Row]) -> Figure:
    """Each ability against state size, and against parameters. A line joins a model's sizes."""
    families = {label: own for label, own in by_family(rows).items() if label != "none"}
    looks = {label: _look_of(label, place) for place, label in enumerate(families)}
    figure, grid = _panels(rows, 2, 7 + 0.08 * len(families), sharey=True)
    measures = {"state_size": "numbers in the state", "parameters": "parameters"}
    for panels, (key, measure) in zip(grid, measures.items(), strict=True):
        sizes = [row[key] for row in rows if row[key]] or [1]
        for axes, name in zip(panels, ladders_of(rows), strict=True):
            for label, own in families.items():
                known = [row for row in own if row[key] and name in row["ladders"]]
                points = sorted((row[key], row["ladders"][name]["score"]["mean"]) for row in known)
                axes.plot(*zip(*points, strict=True), **looks[label])
            axes.set(xscale="log", xlabel=measure, xlim=(min(sizes) / 3.2, max(sizes) * 3.2))
            # The usual labels are mathematics, which is off.
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.tick_params(which="minor", labelbottom=False)
            axes.grid(alpha=0.25)
        panels[0].set_ylabel(_score_label(rows))
    if looks:
        handles = [Line2D([], [], **look) for look in looks.values()]
        add_legend(figure, handles, list(map(_name, looks)), int(figure.get_figwidth() / 2.5))
    return figure
