"""A run's learning curve."""

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from card_agents.system.files import replacing
from card_envs.registry import describe
from card_experiments.configs.run_config import RunConfig


def draw_curve(path: Path, config: RunConfig, rows: list[dict[str, float]]) -> None:
    """The return and the game's first metric in training, with a line for each stage or rung."""
    names = ["return", *list(describe(config.env).game.metrics)[:1]]
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    figure.suptitle(f"{config.label} on {config.env}, seed {config.seed}", parse_math=False)
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        for label, group in groupby((row for row in rows if name in row), partial(_label, config)):
            steps, values = zip(*((row["steps"], row[name]) for row in group), strict=True)
            axes.plot(steps, values, marker=".", markersize=3, label=label)
        axes.set(xlabel="environment steps", ylabel=f"mean {name} in training", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        if not axes.lines:
            axes.text(0.5, 0.5, "no episode ended", ha="center", transform=axes.transAxes)
        elif (config.curriculum or config.ladder) and name == "return":
            axes.legend(fontsize="small")
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)


def _label(config: RunConfig, row: dict[str, float]) -> str:
    stage, rung = int(row["stage"]), int(row.get("rung", 1))
    if rung <= len(config.ladder):
        return _listed(config.ladder[rung - 1])
    if stage > len(config.curriculum):
        return "the game itself"
    return f"stage {stage}: {_listed(config.curriculum[stage - 1]['options'])}".rstrip(": ")


def _listed(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())
