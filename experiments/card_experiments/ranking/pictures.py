"""A ranking's pictures, each as a PNG and as a PDF for papers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, ScalarFormatter

from card_agents.cores import CORES
from card_agents.system.files import replacing
from card_experiments.ranking.cells import LAG_EDGES
from card_experiments.ranking.protocol import PASSING_SCORE, LadderSpec
from card_experiments.ranking.summary import Summary

SUFFIXES = (".png", ".pdf")
# Paul Tol's muted scheme, which readers with any common colour blindness can tell apart.
_OUR_COLORS = ("#999999", "#332288", "#88CCEE", "#44AA99", "#117733", "#DDAA33", "#CC6677", "#AA4499")
_USERS_COLORS = ("#000000", "#EE3311", "#0077BB", "#663300")
_MARKERS = "xosv^DPX"
_PLAYER_STYLE: dict[str, Any] = {"color": "#777777", "linestyle": ":", "linewidth": 1.1}
_FEWEST_TRIALS = 30  # A bin of the recall curve with fewer is left out.


class Painter:
    """Gives a core the same look in every picture, and a user's core the boldest."""

    def __init__(self, summary: Summary) -> None:
        self._summary, self._ladders = summary, summary.plan.ladders
        self._styles: dict[str, dict[str, Any]] = {
            core: {"color": color, "marker": marker, "markersize": 4.5, "linewidth": 1.4}
            for core, color, marker in zip(CORES, _OUR_COLORS, _MARKERS, strict=True)
        }
        for place, core in enumerate(core for core in summary.plan.named if core not in CORES):
            color = _USERS_COLORS[place % len(_USERS_COLORS)]
            self._styles[core] = {
                "color": color,
                "marker": "*",
                "markersize": 9,
                "linewidth": 2.4,
                "zorder": 5,
            }

    def _figure(self, lines: int, columns: int) -> tuple[Figure, Any]:
        figure = Figure(figsize=(max(4.1 * columns, 7), 3.2 * lines + 0.8), layout="constrained")
        grid = figure.subplots(lines, columns, squeeze=False)
        for axes in grid.flat:
            axes.grid(alpha=0.25)
            axes.spines[["top", "right"]].set_visible(False)
        return figure, grid

    def _save(self, figure: Figure, path: Path, with_players: bool) -> None:
        labels = [row["core"] for row in self._summary.cores]
        handles = [Line2D([], [], **self._styles[core]) for core in labels]
        if with_players and any(self._summary.players.values()):
            labels, handles = [*labels, "forgetful-K"], [*handles, Line2D([], [], **_PLAYER_STYLE)]
        columns = 10 if figure.get_figwidth() > 12 else 5
        legend = figure.legend(
            handles, labels, loc="outside lower center", ncols=columns, frameon=False, columnspacing=1.2
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        for suffix in SUFFIXES:
            with replacing(path.with_suffix(suffix)) as draft:
                figure.savefig(draft, dpi=110)

    def scores(self, path: Path) -> None:
        """Score against each ladder's rungs."""
        figure, (panels,) = self._figure(1, len(self._ladders))
        for axes, ladder in zip(panels, self._ladders, strict=True):
            places, lowest = np.arange(len(ladder.rungs)), 0.0
            for row in self._summary.cores:
                figures = [rung["score"] for rung in row["ladders"][ladder.name]["rungs"]]
                mean, low, high = ([each[part] for each in figures] for part in ("mean", "low", "high"))
                style, lowest = self._styles[row["core"]], min(lowest, *mean)
                axes.plot(places, mean, **style)
                axes.fill_between(places, low, high, color=style["color"], alpha=0.13, linewidth=0)
            for name, result in self._summary.players[ladder.name].items():
                _player(axes, name, places, result["scores"])
            axes.axhline(PASSING_SCORE, color="black", linewidth=0.7, linestyle="--")
            axes.set_xticks(
                places,
                [rung.label for rung in ladder.rungs],
                fontsize=8,
                rotation=45,
                ha="right",
                rotation_mode="anchor",
            )
            axes.set(title=ladder.name, xlabel=ladder.unit, ylim=(min(-0.08, lowest - 0.05), 1.05))
        panels[0].set_ylabel("score (0 random, 1 expert)")
        self._save(figure, path, with_players=True)

    def costs(self, path: Path) -> None:
        """Span against state size, and against CPU time."""
        figure, grid = self._figure(2, len(self._ladders))
        costs = {"state_size": "numbers in the state", "cpu_seconds": "CPU seconds for a million steps"}
        for panels, (cost, label) in zip(grid, costs.items(), strict=True):
            for axes, ladder in zip(panels, self._ladders, strict=True):
                for row in self._summary.cores:
                    own = row["ladders"][ladder.name]["span"]
                    style: dict[str, Any] = self._styles[row["core"]] | {"linewidth": 1, "linestyle": ""}
                    arms = [[own["mean"] - own["low"]], [own["high"] - own["mean"]]]
                    style["markersize"] += 3
                    axes.errorbar(row[cost], own["mean"], arms, **style)
                axes.set(title=ladder.name, xlabel=label, ylabel=f"span in {ladder.unit}")
                _span_axis(axes, ladder)
                most = max(1, *(row[cost] for row in self._summary.cores))
                if cost == "state_size":
                    axes.set_xscale("symlog", linthresh=10, linscale=0.5)
                axes.set_xlim((-5, 2 * most) if cost == "state_size" else (0, 1.08 * most))
        self._save(figure, path, with_players=False)

    def recall(self, ladder: LadderSpec, path: Path) -> None:
        """The chance of finding a known partner, against the steps since it was seen."""
        rungs = [rung for rung in ladder.rungs if rung.size in ladder.recall_rungs]
        figure, (panels,) = self._figure(1, len(rungs))
        places = np.arange(len(LAG_EDGES))
        ends = [f"-{edge - 1}" for edge in LAG_EDGES[1:]] + ["+"]
        for axes, rung in zip(panels, rungs, strict=True):
            for row in self._summary.cores:
                axes.plot(
                    places,
                    _rates(row["ladders"][ladder.name]["recall"][str(rung.size)]),
                    **self._styles[row["core"]],
                )
            for name, result in self._summary.players[ladder.name].items():
                _player(axes, name, places, _rates(result["recall"][str(rung.size)]))
            axes.set_xticks(places, [f"{edge}{end}" for edge, end in zip(LAG_EDGES, ends, strict=True)])
            title = f"{ladder.name}, {rung.label} {ladder.unit}"
            axes.set(title=title, xlabel="steps since the partner was seen", ylim=(-0.03, 1.05))
        panels[0].set_ylabel("chance of finding a known partner")
        self._save(figure, path, with_players=True)


def _player(axes: Axes, name: str, places: np.ndarray, values: Sequence[float]) -> None:
    """A dotted line, marked with its K where it is nearest to the middle of the picture."""
    axes.plot(places, values, **_PLAYER_STYLE)
    if np.isfinite(values).any():
        middle = int(np.nanargmin(np.abs(np.subtract(values, 0.5))))
        label, at = f"K={name.rpartition('-')[2]}", (places[middle], values[middle])
        axes.annotate(label, at, (2, 3), textcoords="offset points", fontsize=7, color=_PLAYER_STYLE["color"])


def _span_axis(axes: Axes, ladder: LadderSpec) -> None:
    smallest, largest = min(rung.size for rung in ladder.rungs if rung.size), ladder.rungs[-1].size
    axes.set_yscale("symlog", base=2, linthresh=smallest)
    axes.set_ylim(-smallest / 5, 1.2 * largest)
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_minor_locator(NullLocator())


def _rates(counts: list[list[int]]) -> list[float]:
    return [
        found / trials if trials >= _FEWEST_TRIALS else np.nan for trials, found in zip(*counts, strict=True)
    ]
