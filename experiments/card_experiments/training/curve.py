"""A run's learning curve."""

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from card_agents.runs.run import Run
from card_agents.runs.settings import ExpertGames
from card_agents.system.files import replacing
from card_envs.registry import describe

_MOST_IN_A_LEGEND = 14


def draw_curve(path: Path, run: Run, rows: list[dict[str, float]]) -> None:
    """The return and the game's first metric in training, with a line for each stage or rung."""
    names = ["return", *list(describe(run.env).game.metrics)[:1]]
    if isinstance(run.settings.rollout, ExpertGames):
        names = ["train/score", "train/imitation_loss"]
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    figure.suptitle(f"{run.model.label} on {run.env}, seed {run.seed}", parse_math=False)
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for label, group in groupby((row for row in rows if name in row), partial(_label, run)):
            steps, values = zip(*((row["steps"], row[name]) for row in group), strict=True)
            axes.plot(steps, values, marker=".", markersize=3, label=label)
        axes.set(
            xlabel="environment steps",
            ylabel=f"mean {name.removeprefix('train/')} in training",
            xlim=(0, None),
        )
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        if not axes.lines:
            axes.text(0.5, 0.5, "no episode ended", ha="center", transform=axes.transAxes)
        elif (run.curriculum or run.ladder) and name == names[0] and len(axes.lines) <= _MOST_IN_A_LEGEND:
            axes.legend(fontsize="small")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


def _label(run: Run, row: dict[str, float]) -> str:
    stage, rung = int(row["stage"]), int(row.get("rung", 1))
    if rung <= len(run.ladder):
        return _listed(run.ladder[rung - 1])
    if stage > len(run.curriculum):
        return "the game itself"
    return f"stage {stage}: {_listed(run.curriculum[stage - 1].options)}".rstrip(": ")


def _listed(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())
