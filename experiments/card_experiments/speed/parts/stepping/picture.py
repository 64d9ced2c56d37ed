"""Steps a second against batch size."""

from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.figure import Figure

from card_agents.system.files import replacing

_UNBATCHED = ("POPGym", "RLCard", "OpenSpiel")
_COLORS = [colormaps["tab20"](place) for place in (*range(0, 20, 2), *range(1, 20, 2))]


def draw(rows: list[dict[str, Any]], path: Path) -> None:
    counts = sorted({row["threads"] for row in rows})
    figure = Figure(figsize=(5.2 * len(counts) + 2.6, 4.6), layout="constrained")
    panels = figure.subplots(1, len(counts), sharey=True, squeeze=False)[0]
    colors: dict[str, Any] = {}
    for threads, panel in zip(counts, panels, strict=True):
        lines: dict[str, dict[int, float]] = {}
        for row in rows:
            suite, env = row["suite"], row["env"]
            is_ours = row["api"].startswith("make_vec") and row["play"] == "expert"
            if suite in _UNBATCHED or (row["threads"] == threads and (is_ours or suite == "EnvPool")):
                label = env + row["api"].removeprefix("make_vec") if is_ours else f"{suite} {env}"
                lines.setdefault(label, {}).setdefault(row["batch"], row["steps_per_second"])
        for label, points in lines.items():
            style = {"label": label, "color": colors.setdefault(label, _COLORS[len(colors) % len(_COLORS)])}
            if label.startswith(_UNBATCHED):
                panel.axhline(points[1], linestyle=":", **style)
            else:
                sizes = sorted(points)
                panel.plot(sizes, [points[n] for n in sizes], "s--" if "EnvPool" in label else "o-", **style)
        panel.set_xscale("log", base=2)
        panel.set(yscale="log", xlabel="tables in a batch", title=f"{threads} thread{'s' * (threads > 1)}")
        panel.xaxis.set_major_formatter("{x:,.0f}")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("steps a second")
    figure.set_figheight(max(figure.get_figheight(), 0.24 * len(colors)))  # Room for the legend.
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)
