"""How often a ranking's intervals miss, and how often it calls equal models different."""

from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.errors import require
from card_experiments.evaluation.published import stamped
from card_experiments.ranking.protocol import BUDGETS
from card_experiments.studies.command_line import measure_into, print_tables, study_parser

MODEL, LADDERS, SETS = "linear", ("capacity", "overwriting"), 10
TRIALS = 4_000


def _failing(share: float) -> Callable[[Any, Any], Array]:
    return lambda random, size: random.normal(np.where(random.random(size) < share, 0.2, 0.9), 0.03)


# Each is wide, so that the margin of a difference does not decide the test alone.
SEED_SCORES: dict[str, Callable[[Any, Any], Array]] = {
    "normal": lambda random, size: random.normal(0.5, 0.15, size),
    "skewed": lambda random, size: random.beta(3, 1, size),
    "a fifth of the seeds fail": _failing(0.2),
    "half of the seeds fail": _failing(0.5),
}


def differ(one: list[float], other: list[float]) -> bool:
    """Whether a ranking says that either beats the other."""
    from card_experiments.ranking.statistics import beats

    return beats(one, other) or beats(other, one)


def simulated(name: str, seeds: int, trials: int) -> dict[str, Any]:
    """The shares of trials in which an interval covers, and in which two equal models differ."""
    from card_experiments.ranking.statistics import figure

    random = np.random.default_rng(0)
    many, pairs = SEED_SCORES[name](random, 10**6), SEED_SCORES[name](random, (trials, 2, seeds)).tolist()
    low, high = np.array([[each["low"], each["high"]] for each in (figure(one) for one, _ in pairs)]).T
    truths = {"median": np.median(many), "mean": many.mean()}
    return {
        "scores": name,
        "seeds": seeds,
        **{key: float(np.mean((low <= truth) & (truth <= high))) for key, truth in truths.items()},
        "different": float(np.mean([differ(*pair) for pair in pairs])),
    }


def measure(folder: Path) -> dict[str, Any]:
    """Each set of seeds is tuned anew. The cells are kept in `folder`, so that the study can go on."""
    from card_experiments.ranking.run import rank

    rows = [rank(MODEL, True, ladders=LADDERS, out=folder, seed=1 + number)[0] for number in range(SETS)]
    kept = ("score", "learning_rate")
    real = {name: [{key: row["ladders"][name][key] for key in kept} for row in rows] for name in LADDERS}
    counts = [budget.seeds for budget in BUDGETS.values()]
    return stamped(simulated=[simulated(name, n, TRIALS) for n in counts for name in SEED_SCORES], real=real)


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    simulation = [["seeds", "their scores", "covers the median", "covers the mean", "called different"]]
    for row in results["simulated"]:
        shares = (f"{row[key]:.1%}" for key in ("median", "mean", "different"))
        simulation.append([str(row["seeds"]), row["scores"], *shares])
    real = [["ladder", "the sets' scores", "rates chosen", "pairs of sets called different"]]
    for name, sets in results["real"].items():
        means, rates = [each["score"]["mean"] for each in sets], {each["learning_rate"] for each in sets}
        verdicts = [
            differ(one["score"]["seeds"], other["score"]["seeds"]) for one, other in combinations(sets, 2)
        ]
        spread, chosen = f"{min(means):.2f} to {max(means):.2f}", ", ".join(map(str, sorted(rates)))
        real.append([name, spread, chosen, f"{sum(verdicts)} of {len(verdicts)}"])
    return [simulation, real]


if __name__ == "__main__":
    with study_parser("verdicts", __doc__) as parser:
        out = parser.parse_args().out
        require("train", "this study")
        print_tables(tables(measure_into(out, "verdicts", lambda: measure(out / "runs" / "verdicts"))))
