"""The report's pictures."""

import math
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from card_agents.system.files import replacing
from card_experiments.benchmark.rows import Row, by_task

_COLUMNS = 3
MAX_PANELS = 60
# The dark colours first.
_PALETTE = [colormaps["tab20"](place) for place in (*range(0, 20, 2), *range(1, 20, 2))]


class Painter:
    """Gives an agent the same colour in every picture. A user's text is never read as mathematics."""

    def __init__(self, rows: Sequence[Row]) -> None:
        # A large sweep has more points than there are colours, so there an agent's points share one.
        self._is_crowded = len({row.label for row in rows}) > len(_PALETTE)
        learners_first = sorted(rows, key=lambda row: not row.learns)
        self._colors = dict(zip(dict.fromkeys(map(self._name, learners_first)), cycle(_PALETTE)))

    def _name(self, row: Row) -> str:
        return row.label.partition(", ")[0] if self._is_crowded else row.label

    def _panels(self, titles: Sequence[str], **labels: str) -> tuple[Figure, list[Axes]]:
        columns = min(len(titles), _COLUMNS)
        lines = math.ceil(len(titles) / columns)
        figure = Figure(figsize=(max(3.9 * columns, 7), 2.7 * lines + 1.1), layout="constrained")
        panels = [figure.add_subplot(lines, columns, place + 1) for place in range(len(titles))]
        for axes, title in zip(panels, titles, strict=True):
            axes.set_title(title, parse_math=False, fontsize=10)
            axes.set(**labels)
            axes.grid(alpha=0.3)
        return figure, panels

    def _save(self, figure: Figure, rows: Sequence[Row], path: Path) -> None:
        shown = [label for label in self._colors if label in map(self._name, rows)]
        handles = [Line2D([], [], color=self._colors[label]) for label in shown]
        legend = figure.legend(handles, shown, loc="outside lower center", ncols=4, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
        with replacing(path) as draft:
            figure.savefig(draft, dpi=90, bbox_inches="tight")  # A legend can be wider than the panels.

    def curves(self, rows: Sequence[Row], path: Path) -> None:
        tasks = dict(list(by_task(rows).items())[:MAX_PANELS])
        figure, panels = self._panels(list(tasks), xlabel="environment steps", ylabel="return in training")
        for axes, own in zip(panels, tasks.values(), strict=True):
            for row in own:
                for result in row.results:
                    self._curve(axes, row, np.array(result["curve"]).reshape(-1, 3))
            for level in own[0].results[0]["references"].values():
                axes.axhline(level, color="grey", linewidth=0.8, linestyle="--")
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.set_xlim(0, None)
        self._save(figure, rows, path)

    def _curve(self, axes: Axes, row: Row, points: np.ndarray) -> None:
        """Earlier stages and rungs are other games, with other returns, so they are drawn apart."""
        run = row.cells[0].run
        stages = enumerate(run.curriculum if run else (), 1)
        easier = {0, *(number for number, stage in stages if stage.options)} if run else set()
        for stage in np.unique(points[:, 1]):
            steps, _, returns = points[points[:, 1] == stage].T
            style = ":" if stage in easier else "-"
            axes.plot(steps, returns, style, color=self._colors[self._name(row)], linewidth=1.1, alpha=0.8)

    def handicap(self, rows: Sequence[Row], path: Path) -> None:
        tasks, handicap = dict(list(by_task(rows).items())[:MAX_PANELS]), rows[0].task.handicap
        assert handicap is not None
        figure, panels = self._panels(list(tasks), xlabel=handicap.option, ylabel="score")
        for axes, own in zip(panels, tasks.values(), strict=True):
            for row in own:
                scores = np.array([result["handicap_scores"] for result in row.results], float)
                color = self._colors[self._name(row)]
                axes.plot(row.task.handicap_values, scores.mean(0), "o-", color=color, markersize=4)
                axes.fill_between(
                    row.task.handicap_values, scores.min(0), scores.max(0), color=color, alpha=0.2
                )
        self._save(figure, rows, path)
