"""From finished climbs to a ranking's rows, which are plain data."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from card_agents.cores import MODELS
from card_experiments.jobs.store import Store
from card_experiments.ranking.climbs import Climb, Standing
from card_experiments.ranking.protocol import Budget
from card_experiments.ranking.statistics import beats, figure

RANKING_FORMAT = 2
Row = dict[str, Any]


def ladder_figures(climb: Climb, standing: Standing) -> dict[str, Any]:
    """A rung that the model cannot take has no score, and adds nothing to the ladder's."""
    assert standing.results is not None
    ladder, scores = climb.ladder, np.array([result["scores"] for result in standing.results]).T
    by_size = {
        rung.size: figure(own.tolist()) for rung, own in zip(climb.rungs + climb.longer, scores, strict=True)
    }
    return {
        "score": figure((scores[: len(climb.rungs)].sum(0) / len(ladder.rungs)).round(4).tolist()),
        "span": figure([result["span"] for result in standing.results]),
        "unit": ladder.unit,
        "longer": ladder.longer and by_size.get(ladder.longer.size),
        "rungs": [asdict(rung) | {"score": by_size.get(rung.size)} for rung in ladder.rungs],
        "learns_from": climb.teacher,
        "learning_rate": standing.rate,
        "rates": standing.rates(),
        "devices": sorted({result["device"] for result in standing.results}),
    }


def gathered(
    climbs: Sequence[Climb], shipped: Mapping[str, Row], store: Store
) -> tuple[list[Row], dict[str, str]]:
    """A row for each model, the user's first. Also, for each climb that has no result, the reason."""
    rows, missing = copy.deepcopy(dict(shipped)), {}
    for climb in climbs:
        entrant, name, standing = climb.entrant, climb.ladder.name, climb.standing(store)
        if entrant.label not in rows:
            own = {"core": entrant.label, "settings": entrant.model.settings}
            rows[entrant.label] = own | entrant.sizes(climb.run.device) | {"ladders": {}}
        if standing.results is None:
            missing[f"{entrant.label} on {name}"] = standing.fault or "it has not been run"
            rows[entrant.label]["ladders"].pop(name, None)
        else:
            rows[entrant.label]["ladders"][name] = ladder_figures(climb, standing)
    order = [*(label for label in rows if label not in MODELS), *(core for core in MODELS if core in rows)]
    return [rows[label] for label in order if rows[label]["ladders"]], missing


def compared(models: Sequence[Row], budget: Budget) -> list[Row]:
    """The rows, with each ladder's list of the other models that this one beats there."""

    def beaten(name: str, own: Mapping[str, Any]) -> list[str]:
        others = {row["core"]: row["ladders"][name] for row in models if name in row["ladders"]}
        return [
            core for core, other in others.items() if beats(own["score"]["seeds"], other["score"]["seeds"])
        ]

    return [
        row
        | {"ladders": {name: own | {"beats": beaten(name, own)} for name, own in row["ladders"].items()}}
        | {"budget": asdict(budget), "format": RANKING_FORMAT}
        for row in models
    ]
