"""A game's charts as a picture, for one agent or several."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from card_envs.engine.definition.analysis import Chart
from card_envs.engine.definition.records import Array
from card_experiments.evaluation.picture_text import STYLE, add_legend

FEWEST_CASES = 10  # A mean of fewer would be mostly noise, and is not drawn.
Lines = Mapping[str, Mapping[str, Array]]  # The points of each, by its name.
_MARKERS = "os^DvPX"
_MOST_TICKS = 14


def draw(paths: Sequence[Path], title: str, charts: Sequence[Chart], agents: Mapping[str, Lines]) -> None:
    """Write the same picture to each path. `agents` holds each agent's curves."""
    panels = _panels(charts, agents)
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows, labels = math.ceil(len(panels) / columns), list({each: 0 for _, lines in panels for each in lines})
    with matplotlib.rc_context(STYLE):
        picture = Figure(figsize=(1.5 + 4.2 * columns, 1 + 3.3 * rows), layout="constrained")
        picture.suptitle(textwrap.fill(title, 15 + 45 * columns), fontsize="medium")
        handles: dict[str, Any] = {}
        for place, (chart, lines) in enumerate(panels, 1):
            handles |= _draw_panel(picture.add_subplot(rows, columns, place), chart, lines, labels)
        if len(labels) > 1 and handles:
            drawn = [label for label in labels if label in handles]
            wrapped = [textwrap.fill(label, 28) for label in drawn]
            add_legend(picture, [handles[label] for label in drawn], wrapped, 1 + columns)
        for path in paths:
            picture.savefig(path, dpi=100)


def _panels(charts: Sequence[Chart], agents: Mapping[str, Lines]) -> list[tuple[Chart, Lines]]:
    """One agent's curves share their chart. Several agents share a panel for each curve."""
    if len(agents) == 1:
        (curves,) = agents.values()
        return [(chart, {c.label: curves[name] for name, c in chart.curves.items()}) for chart in charts]
    panels: list[tuple[Chart, Lines]] = []
    for chart in charts:
        own = {name: curve for name, curve in chart.curves.items() if not curve.is_reference}
        references = {
            curve.label: max(
                (curves[name] for curves in agents.values()), key=lambda points: len(points["x"])
            )
            for name, curve in chart.curves.items()
            if curve.is_reference
        }
        for name, curve in own.items():
            lines = {agent: curves[name] for agent, curves in agents.items()} | references
            panels.append((replace(chart, title=chart.title + f": {curve.label}" * (len(own) > 1)), lines))
    return panels


def _draw_panel(axes: Axes, chart: Chart, lines: Lines, labels: list[str]) -> dict[str, Any]:
    """Returns what was drawn, by its label."""
    axes.set(title=textwrap.fill(chart.title, 45), xlabel=chart.x_label, ylabel=chart.y_label)
    is_share, drawn = any(curve.y is None for curve in chart.curves.values()), dict[str, Any]()
    every_x = np.unique(np.concatenate([points["x"] for points in lines.values()]))
    spacing = np.diff(every_x).min(initial=every_x.max(initial=10)) if is_share else 0.5 * bool(chart.x_names)
    width = 0.8 * spacing / len(lines)
    for place, (label, points) in enumerate(lines.items()):
        is_drawn = points["cases"] >= (1 if is_share else FEWEST_CASES)
        x, mean, low, high = (points[part][is_drawn] for part in ("x", "mean", "low", "high"))
        x, number = x + (place - (len(lines) - 1) / 2) * width, labels.index(label)
        style: dict[str, Any] = {"color": f"C{number}", "yerr": [mean - low, high - mean]}
        if len(x) and is_share:
            drawn[label] = axes.bar(x, mean, width, **style)
        elif len(x):
            shape = _MARKERS[number % len(_MARKERS)] + ("" if chart.x_names else "-")
            drawn[label] = axes.errorbar(x, mean, fmt=shape, markersize=4, elinewidth=0.7, **style)
    if drawn:
        _lay_out_axes(axes, chart)
    else:
        axes.text(0.5, 0.5, "too few such decisions", ha="center", transform=axes.transAxes)
    return drawn


def _lay_out_axes(axes: Axes, chart: Chart) -> None:
    if chart.x_names:
        step = math.ceil(len(chart.x_names) / _MOST_TICKS)
        axes.set_xticks(range(0, len(chart.x_names), step), chart.x_names[::step], fontsize="small")
    elif chart.x_scale == "log":
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        low, high = axes.dataLim.intervalx  # Out to whole powers of two, so that there are ticks to read.
        axes.set_xlim(2 ** np.floor(np.log2(low)) / 1.1, 2 ** np.ceil(np.log2(high)) * 1.1)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if chart.y_range is not None:
        bottom, top = chart.y_range
        axes.set_ylim(bottom - 0.03 * (top - bottom), top + 0.03 * (top - bottom))
    axes.grid(alpha=0.3)
