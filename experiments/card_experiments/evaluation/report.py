"""An evaluation as text for people, and as CSV."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from card_experiments.evaluation.scoring import Comparison
from card_experiments.evaluation.text_tables import aligned, csv_text


def show_figure(figure: Mapping[str, float] | None) -> str:
    """The mean and the longer arm of its interval, to two digits of that arm."""
    if figure is None:
        return "-"
    arm = max(figure["high"] - figure["mean"], figure["mean"] - figure["low"])
    if arm < 1e-9:
        return f"{round(figure['mean'], 12) + 0.0:.4g}"  # Rounding errors read as 0, and so does -0.
    digits = min(max(1 - math.floor(math.log10(arm)), 0), 4)
    return f"{figure['mean']:.{digits}f} +-{arm:.{digits}f}"


def shown_name(result: Mapping[str, Any]) -> str:
    """An agent that learned from the expert's labels is always marked."""
    return result["agent"] + " (with labels)" * bool(result.get("labels"))


def episodes_csv(comparison: Comparison) -> str:
    first = comparison.results[0]
    rows: list[Sequence[Any]] = [
        ["env", "agent", "seed", "deal", "return", "steps", "illegal_actions", *first["metrics"]]
    ]
    for agent, played in comparison.episodes.items():
        columns = (played.returns, played.steps, played.illegal_actions, *played.metrics.values())
        for deal, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
            rows.append([first["env"], agent, first["seed"], deal, *values])
    return csv_text(rows)


def print_evaluation(comparison: Comparison) -> None:
    first, optimum = comparison.results[0], comparison.optimum
    results = comparison.results + [
        result | {"agent": result["agent"] + " (no handicap)" * comparison.is_handicapped}
        for result in comparison.references
        if comparison.is_handicapped or result["agent"] not in comparison.episodes
    ]
    rows = [["agent", "score", "return", *first["metrics"], "illegal"]]
    for result in results:
        figures = [result["score"], result["return"], *result["metrics"].values()]
        rows.append([shown_name(result), *map(show_figure, figures), f"{result['illegal_action_rate']:.1%}"])
    if optimum.keys() & first["metrics"].keys():
        rows.append(
            ["exact optimum", *(f"{optimum[name]:.3f}" if name in optimum else "" for name in rows[0][1:])]
        )
    print(f"{first['env']}: {first['episodes']:,} deals, seed {first['seed']}, means with 95% intervals")
    print(aligned(rows))
    if first["score_reason"]:
        print(f"No score: {first['score_reason']}.")
    for one, other in itertools.combinations(comparison.results, 2):
        gap = one["differences"][other["agent"]]["return"]
        verdict = "cannot be told apart" if gap["low"] <= 0 <= gap["high"] else "they differ"
        print(f"return of {one['agent']} minus {other['agent']}: {show_figure(gap)} ({verdict})")
