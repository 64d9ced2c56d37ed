"""Rank correlations between the published profiles and the outside tasks."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from card_envs.engine.definition.records import Array
from card_experiments.ranking.models import family
from card_experiments.ranking.protocol import BUDGETS, DEFAULT_LADDERS, LABELS, REWARDS
from card_experiments.ranking.published import published_rows
from card_experiments.studies.transfer.plan import OUTCOMES, Outcome

Values = Mapping[str, float]  # By each model's label.
Table = list[list[str]]
TRIVIAL = {"state_size": "state size", "parameters": "parameters"}
_RESAMPLES = 4_000


class Correlation(NamedTuple):
    """Spearman's, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(*(round(each, 2) + 0.0 for each in self))


def _spearman(pairs: Array) -> float:
    ranks = rankdata(pairs, axis=0)
    return float(np.corrcoef(ranks.T)[0, 1]) if ranks.std(0).all() else 0.0


def correlation(one: Values, other: Values) -> Correlation:
    """Over the models that both have. Families are resampled whole, since their sizes are not independent."""
    families: dict[str, list[tuple[float, float]]] = {}
    for label in one.keys() & other.keys():
        families.setdefault(family(label), []).append((one[label], other[label]))
    groups = [np.array(families[name]) for name in sorted(families)]
    draws = np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups)))
    resampled = [_spearman(np.concatenate([groups[each] for each in draw])) for draw in draws]
    return Correlation(_spearman(np.concatenate(groups)), *np.quantile(resampled, [0.025, 0.975]).tolist())


def profile(predictor: str, budget: str = "quick", teacher: str = LABELS) -> Values:
    """A ladder's published scores, or one of the `TRIVIAL` predictors."""
    rows = published_rows(BUDGETS[budget], teacher).items()
    if predictor in TRIVIAL:
        return {label: row[predictor] for label, row in rows}
    return {
        label: row["ladders"][predictor]["score"]["mean"]
        for label, row in rows
        if predictor in row["ladders"]
    }


def means(results: Mapping[str, Any], outcome: Outcome) -> Values:
    """Each model's mean over the seeds."""
    return {
        label: fmean(own[outcome.task]["seeds"][outcome.measure]) for label, own in results["models"].items()
    }


def foretold(results: Mapping[str, Any], outcome: Outcome, predictor: str) -> Correlation:
    """It is positive if a higher predictor goes with a better result."""
    sign = -1 if outcome.measure.endswith("loss") else 1
    return correlation(
        profile(predictor), {label: sign * each for label, each in means(results, outcome).items()}
    )


def _predictions(results: Mapping[str, Any]) -> Table:
    lines = [["outside task", "predicted by", "its correlation", *TRIVIAL.values()]]
    for outcome in OUTCOMES.values():
        if outcome.ability:
            found = (str(foretold(results, outcome, each)) for each in (outcome.ability, *TRIVIAL))
            lines.append([outcome.title, outcome.ability, *found])
    return lines


def _every_ability(results: Mapping[str, Any]) -> Table:
    lines = [
        [outcome.title, *(str(foretold(results, outcome, ladder)) for ladder in DEFAULT_LADDERS)]
        for outcome in OUTCOMES.values()
    ]
    return [["outside task", *DEFAULT_LADDERS], *lines]


def _agreement() -> Table:
    lines = [["the quick profile from labels, against", "models", *DEFAULT_LADDERS]]
    for title, which in {
        "the full one": ("full", LABELS),
        "the quick one from rewards": ("quick", REWARDS),
    }.items():
        if all(others := [profile(ladder, *which) for ladder in DEFAULT_LADDERS]):
            found = map(correlation, map(profile, DEFAULT_LADDERS), others)
            lines.append([title, str(len(others[0])), *map(str, found)])
    return lines


def _each_model(results: Mapping[str, Any]) -> Table:
    columns = [means(results, outcome) for outcome in OUTCOMES.values()]
    lines = [[label, *(f"{column[label]:.2f}" for column in columns)] for label in results["models"]]
    return [
        ["model", *(f"{each.title}: {each.measure.split('_')[-1]}" for each in OUTCOMES.values())],
        *lines,
    ]


def tables(results: Mapping[str, Any]) -> list[Table]:
    """The predictions, each ability against each task, the profiles against each other, and all results."""
    return [_predictions(results), _every_ability(results), _agreement(), _each_model(results)]
