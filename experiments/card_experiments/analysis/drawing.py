"""A game's charts as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from card_agents.system.files import replacing
from card_envs.engine.definition.analysis import Chart
from card_envs.engine.definition.records import Array

FEWEST_CASES = 10  # A mean of fewer would be mostly noise, and is not drawn.
Curves = Mapping[str, Mapping[str, Array]]


def draw(path: Path, title: str, charts: Sequence[Chart], curves: Curves) -> None:
    picture = Figure(figsize=(2 + 4.5 * len(charts), 4.2), layout="constrained")
    picture.suptitle(title, parse_math=False, wrap=True, fontsize="medium")
    for axes, chart in zip(picture.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
        _draw_chart(axes, chart, curves)
    with replacing(path) as draft:
        picture.savefig(draft, dpi=100)


def _draw_chart(axes: Axes, chart: Chart, curves: Curves) -> None:
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    every_x = np.unique(np.concatenate([curves[name]["x"] for name in chart.curves]))
    for place, (name, curve) in enumerate(chart.curves.items()):
        is_share = curve.y is None
        drawn = curves[name]["cases"] >= (1 if is_share else FEWEST_CASES)
        x, mean, low, high = (curves[name][part][drawn] for part in ("x", "mean", "low", "high"))
        style: dict[str, Any] = {"color": f"C{place}", "label": curve.label}
        if len(x) and is_share:
            width = 0.8 * np.diff(every_x).min(initial=max(every_x[-1], 10)) / len(chart.curves)
            shift = (place - (len(chart.curves) - 1) / 2) * width
            axes.bar(x + shift, mean, width, yerr=[mean - low, high - mean], **style)
        elif len(x):
            axes.errorbar(
                x, mean, [mean - low, high - mean], marker="o", markersize=4, elinewidth=0.7, **style
            )
    if not axes.containers:
        axes.text(0.5, 0.5, "too few such decisions", ha="center", transform=axes.transAxes)
        return
    if chart.x_scale == "log":
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if chart.y_range is not None:
        bottom, top = chart.y_range
        axes.set_ylim(bottom - 0.03 * (top - bottom), top + 0.03 * (top - bottom))
    axes.grid(alpha=0.3)
    if len(chart.curves) > 1:
        axes.legend()
