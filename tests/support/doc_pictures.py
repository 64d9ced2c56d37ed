"""The manual's pictures of the ranking, drawn from the shipped results: `python -m support.doc_pictures`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

from card_experiments.ranking.pictures import Painter
from card_experiments.ranking.protocol import BUDGETS, LADDERS
from support.doc_tables import ROOT, shipped_ranking

# One core of each kind: it keeps every step, a matrix, a vector, or nothing.
SHOWN = {
    "transformer": ("Transformer", "#AA4499"),
    "linear": ("Linear attention", "#B8860B"),
    "gru": ("GRU", "#332288"),
    "none": ("No memory", "#777777"),
}
# For each ladder: its title, its axis, and the sizes that are marked on it.
PANELS = {
    "capacity": ("How many cards can it hold?", "Cards to memorise", [8, 24, 40, 56, 72, 88, 104]),
    "delay": (
        "How long can it hold 8 cards?",
        "Distracting steps before the test",
        [4, 16, 64, 256, 1024, 4096],
    ),
}


def headline(summary):
    """The README's picture, which must make sense to someone who has read nothing else."""
    budget, cores = BUDGETS["full"], {row["core"]: row for row in summary.cores}
    figure = Figure(figsize=(11, 5), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (ladder, (title, label, ticks)) in zip(panels, PANELS.items(), strict=True):
        for core, (name, color) in SHOWN.items():
            rungs = [
                rung
                for rung in cores[core]["ladders"][ladder]["rungs"]
                if ticks[0] <= rung["size"] <= ticks[-1]
            ]
            sizes = [rung["size"] for rung in rungs]
            mean, low, high = ([rung["score"][part] for rung in rungs] for part in ("mean", "low", "high"))
            axes.plot(sizes, mean, color=color, linewidth=2.5)
            axes.fill_between(sizes, low, high, color=color, alpha=0.13, linewidth=0)
            at, offset = _beside_the_fall(mean) if ladder == "capacity" else (-1, (6, -4))
            style = {"color": color, "size": 11, "weight": "bold"}
            axes.annotate(name, (sizes[at], mean[at]), offset, textcoords="offset points", **style)
        axes.set(title=title, xscale="log" if ladder == "delay" else "linear", ylim=(-0.12, 1.12))
        axes.set_xlabel(label, fontsize=11)
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axes.minorticks_off()
        axes.grid(axis="y", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks([0, 0.5, 1], ["random play  0", "0.5", "perfect memory  1"], fontsize=11)
    panels[0].set_ylabel("Score", fontsize=11, labelpad=-45)
    figure.suptitle(
        "Four models see each card once, then find the pairs from memory", fontsize=15, weight="bold"
    )
    figure.supxlabel(
        f"Each model learned from rewards for {budget.steps:,} steps. "
        f"Bands are 95% intervals over {budget.seeds} training runs.",
        fontsize=9.5,
        color="#555555",
    )
    return figure


def _beside_the_fall(scores):
    """Where a line's name goes: by its first score below one half, or by its start if it is level."""
    if at := next((place for place, score in enumerate(scores) if score < 0.5), 0):
        return at, (7, 2)
    return 0, (0, 7 if scores[0] > 0.5 else -20)


if __name__ == "__main__":
    pictures, summary = ROOT / "docs" / "pictures", shipped_ranking("full")
    headline(summary).savefig(pictures / "ranking.png", dpi=110)
    with TemporaryDirectory() as folder:
        Painter(summary).scores(Path(folder, "ranking-ladders"))
        Painter(summary).recall(LADDERS["play"], Path(folder, "ranking-recall"))
        for picture in Path(folder).glob("*.png"):
            shutil.copy(picture, pictures)
