"""The study's picture: how well each part of the quick profile orders the models on each outside task."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from card_experiments.ranking.protocol import DEFAULT_LADDERS
from card_experiments.studies.transfer.findings import TRIVIAL, foretold
from card_experiments.studies.transfer.plan import OUTCOMES


def draw(results: Mapping[str, Any]) -> Figure:
    """A line for each task and a column for each predictor, with a frame around each prediction."""
    predictors, outcomes = [*DEFAULT_LADDERS, *TRIVIAL], list(OUTCOMES.values())
    found = [[foretold(results, outcome, each) for each in predictors] for outcome in outcomes]
    figure = Figure(figsize=(9.5, 5.4), layout="constrained")
    axes = figure.subplots()
    values = [[each.value for each in line] for line in found]
    axes.pcolormesh(values, vmin=-1, vmax=1, cmap="RdBu", edgecolors="white", linewidth=2)
    for y, (outcome, line) in enumerate(zip(outcomes, found, strict=True)):
        for x, (predictor, each) in enumerate(zip(predictors, line, strict=True)):
            value, interval = str(each).split(" ", 1)
            look = {
                "ha": "center",
                "va": "center",
                "color": "white" if abs(each.value) > 0.6 else "black",
            }
            axes.text(x + 0.5, y + 0.38, value, look, fontsize=12)
            axes.text(x + 0.5, y + 0.72, interval, look, fontsize=8)
            if predictor == outcome.ability:
                axes.add_patch(Rectangle((x + 0.02, y + 0.04), 0.96, 0.92, fill=False, linewidth=2.5))
    axes.axvline(len(DEFAULT_LADDERS), color="white", linewidth=8, zorder=0.9)
    axes.set_xticks([x + 0.5 for x in range(len(predictors))], [TRIVIAL.get(x, x) for x in predictors])
    axes.set_yticks([y + 0.5 for y in range(len(outcomes))], [each.title for each in outcomes])
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    key = f"Rank correlations over {len(results['models'])} models, with 95% intervals."
    figure.supxlabel(f"{key} A frame marks what was predicted beforehand.", fontsize=9, color="#444444")
    return figure
