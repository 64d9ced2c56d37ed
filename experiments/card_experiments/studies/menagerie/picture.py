"""The study as one picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from card_agents.system.files import replacing

FAIR_SHARE = 0.25
Shares = Mapping[str, Mapping[str, float]]


def _means_and_arms(shares: Shares) -> tuple[Any, Any]:
    mean, low, high = np.array([[each["mean"], each["low"], each["high"]] for each in shares.values()]).T
    return mean, [mean - low, high - mean]


def _curve(axes: Axes, shares: Shares, label: str | None = None) -> None:
    means, arms = _means_and_arms(shares)
    axes.errorbar([int(key) for key in shares], means, arms, marker="o", markersize=4, label=label)


def draw(path: Path, results: Mapping[str, Any]) -> None:
    picture = Figure(figsize=(10, 7), layout="constrained")
    picture.suptitle(
        f"Share of the cards against three adults ({results['episodes']:,} deals, 95% intervals)"
    )
    confidence, delay, letters, others = picture.subplots(2, 2).flat
    _curve(confidence, results["confidence"])
    confidence.set(title="Confidence", xlabel="chance of a match before the expert calls (%)")
    _curve(delay, results["hesitation_ms"], "each call held back")
    _curve(delay, results["latency_ms"], "every answer late (latency_ms)")
    delay.set(title="Speed", xlabel="delay added to the expert (ms)")
    _curve(letters, results["letters"])
    letters.set(title="Name", xlabel="most letters in the expert's own name")
    for axes in (confidence, delay, letters):
        axes.axhline(FAIR_SHARE, color="grey", linestyle=":", label="fair share")
        axes.set(ylabel="share of the cards", ylim=(-0.03, 1.03))
        axes.grid(alpha=0.3)
    delay.legend()

    for part, label in (("memory", "what is remembered"), ("trivial", "trivial policies")):
        means, arms = _means_and_arms(results[part])
        others.bar_label(
            others.barh(list(results[part]), means, xerr=arms, label=label), fmt="%.2f", padding=3
        )
    others.axvline(FAIR_SHARE, color="grey", linestyle=":")
    others.set(title="Memory, and trivial policies", xlabel="share of the cards", xlim=(0, 1.15))
    others.invert_yaxis()
    others.legend(loc="lower right")
    with replacing(path) as draft:
        picture.savefig(draft, dpi=100)
