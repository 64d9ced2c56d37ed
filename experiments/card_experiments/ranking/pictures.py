"""A ranking's pictures."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from card_agents.cores import CORES
from card_agents.system.files import replacing
from card_experiments.ranking.protocol import LABELS, LADDERS
from card_experiments.ranking.summary import Row
from card_experiments.ranking.tables import is_cut, ladders_of

_DISPLAY_NAMES = {
    "none": "No memory",
    "gru": "GRU",
    "lstm": "LSTM",
    "mingru": "minGRU",
    "lru": "LRU",
    "linear": "Linear attention",
    "delta": "Gated delta rule",
    "transformer": "Transformer, one layer",
}
# Paul Tol's muted scheme, which readers with any common colour blindness can tell apart.
_OUR_COLORS = ("#999999", "#332288", "#88CCEE", "#44AA99", "#117733", "#DDAA33", "#CC6677", "#AA4499")
_USERS_COLORS = ("#000000", "#EE3311", "#0077BB", "#663300")
_OUR_MARKERS, _USERS_MARKERS = "Xosv^DPp", "*<>h"
_OURS_BAR, _USERS_BAR = "#9DB4CE", "#EE7733"
_SCORE = "score (0 guessing, 1 perfect)"
# A name is text, whatever it holds. Publishers refuse PDF's default kind of font.
_STYLE: Any = {"text.parse_math": False, "text.usetex": False, "pdf.fonttype": 42}


def save(draw: Callable[[Sequence[Row]], Figure], rows: Sequence[Row], paths: Sequence[Path]) -> None:
    """Write one picture to each path."""
    with matplotlib.rc_context(_STYLE):
        figure = draw(rows)
        for path in paths:
            with replacing(path) as draft:
                figure.savefig(draft, dpi=110)


def method(rows: Sequence[Row]) -> str:
    """In a sentence, what the models were given."""
    teachers = {name: own["learns_from"] for row in rows for name, own in row["ladders"].items()}
    rewarded = [name for name, teacher in teachers.items() if teacher != LABELS]
    source = "rewards" if len(rewarded) == len(teachers) else "the expert's games"
    others = f" ({', '.join(rewarded)}: from rewards)" if 0 < len(rewarded) < len(teachers) else ""
    budget = rows[0]["budget"]
    given = f"at the {budget['name']} budget, from {budget['seeds']} seeds"
    return f"Each model learned from {source}{others}, {given}."


def _name(row: Row) -> str:
    return textwrap.fill(_DISPLAY_NAMES.get(row["core"], row["core"]), 30)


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
    figure, (panels,) = _panels(rows, 1, 1.9 + 0.36 * len(rows), sharey=True)
    for axes, name in zip(panels, ladders_of(rows), strict=True):
        for place, row in enumerate(rows):
            if (own := row["ladders"].get(name)) is None:
                axes.text(0.02, place, "no result", va="center", fontsize=9)
                continue
            score, color = own["score"], _OURS_BAR if row["core"] in CORES else _USERS_BAR
            axes.barh(place, score["mean"], 0.7, color=color)
            axes.plot(score["seeds"], [place] * len(score["seeds"]), "k.", markersize=3)
            span = round(float(np.median(own["span"]["seeds"])))
            words = f"{span:,} {own['unit'].removesuffix('s' * (span == 1))}" + ", cut" * is_cut(own)
            axes.text(max(0, *score["seeds"]) + 0.04, place, words, va="center", fontsize=9)
        axes.set(
            xlim=(min(0, axes.dataLim.x0) - 0.05, 1.5),
            xticks=[0, 0.5, 1],
            xticklabels=["0\nguessing", "0.5", "1\nperfect"],
        )
        axes.spines["bottom"].set_bounds(0, 1)
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[0].set(yticks=range(len(rows)), yticklabels=list(map(_name, rows)), ylim=(len(rows) - 0.4, -0.6))
    key = "A bar is the mean score over all levels, a dot is one seed, and a label is the median reach."
    figure.supxlabel(f"{key}\n{method(rows)}", fontsize=9, color="#444444")
    return figure


def _styles(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """A model has the same look in every picture, and a user's has the boldest."""
    ours = {core: look for core, *look in zip(CORES, _OUR_COLORS, _OUR_MARKERS, strict=True)}
    styles = []
    for place, row in enumerate(rows):
        users = _USERS_COLORS[place % 4], _USERS_MARKERS[(place + place // 4) % 4]
        (color, marker), boldness = ours.get(row["core"], users), 1 if row["core"] in ours else 1.6
        styles.append(
            {"color": color, "marker": marker, "markersize": 4 * boldness, "linewidth": 1.3 * boldness}
        )
    return styles


def _add_legend(figure: Figure, rows: Sequence[Row]) -> None:
    handles = [Line2D([], [], **style) for style in _styles(rows)]
    blanks = [" "] * len(rows)  # A legend would leave out a label that starts with an underscore.
    columns = int(figure.get_figwidth() / 2.4)
    legend = figure.legend(handles, blanks, loc="outside lower center", ncols=columns, frameon=False)
    for text, row in zip(legend.get_texts(), rows, strict=True):
        text.set_text(_name(row))


def curves(rows: Sequence[Row]) -> Figure:
    """Score against each ladder's rungs."""
    figure, (panels,) = _panels(rows, 1, 4.2 + 0.08 * len(rows), sharey=True)
    for axes, ladder in zip(panels, map(LADDERS.__getitem__, ladders_of(rows)), strict=True):
        sizes = [rung.size for rung in (*ladder.rungs, ladder.longer) if rung]
        for row, style in zip(rows, _styles(rows), strict=True):
            if own := row["ladders"].get(ladder.name):
                figures = [*(rung["score"] for rung in own["rungs"]), own["longer"]][: len(sizes)]
                axes.plot([each["mean"] if each else np.nan for each in figures], **style)
        if ladder.longer:
            axes.axvspan(len(sizes) - 1.5, len(sizes) - 0.5, color="0.92", zorder=0)
        axes.set_xticks(range(len(sizes)), list(map(str, sizes)), fontsize=8, rotation=90)
        axes.set_xlabel(ladder.unit + " (grey: never trained on)" * bool(ladder.longer))
        axes.grid(axis="y", alpha=0.25)
    panels[0].set_ylabel(_SCORE)
    _add_legend(figure, rows)
    return figure


def costs(rows: Sequence[Row]) -> Figure:
    """Each ability against state size, and against parameters."""
    figure, grid = _panels(rows, 2, 6.4 + 0.08 * len(rows), sharey=True)
    for panels, (key, label) in zip(
        grid, {"state_size": "numbers in the state", "parameters": "parameters"}.items(), strict=True
    ):
        sizes = [row[key] for row in rows if row[key]] or [1]
        for axes, name in zip(panels, ladders_of(rows), strict=True):
            for row, style in zip(rows, _styles(rows), strict=True):
                if row[key] and (own := row["ladders"].get(name)):
                    seeds = own["score"]["seeds"]
                    axes.plot([row[key]] * 2, [min(seeds), max(seeds)], color=style["color"], linewidth=1)
                    axes.plot(
                        row[key], own["score"]["mean"], **style | {"markersize": style["markersize"] + 3}
                    )
            axes.set(xscale="log", xlabel=label, xlim=(min(sizes) / 3.2, max(sizes) * 3.2))
            axes.tick_params(which="minor", labelbottom=False)
            axes.grid(alpha=0.25)
        panels[0].set_ylabel(_SCORE)
    _add_legend(figure, rows)
    return figure
