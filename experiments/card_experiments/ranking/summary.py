"""From a ranking's cells to its figures, as plain data."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from card_experiments.jobs.store import Failure, Store
from card_experiments.ranking.cost import measure_costs
from card_experiments.ranking.plan import Climb, Plan
from card_experiments.ranking.protocol import GAP_BASE, GAP_CORE, GAP_LADDER, rungs_passed, span
from card_experiments.ranking.statistics import probability_of_beating, stratified, tiers

RANKING_FORMAT = 1


@dataclass(frozen=True)
class Summary:
    plan: Plan
    cores: list[dict[str, Any]]  # From the best down. This is what `--json` prints.
    players: dict[str, dict[str, dict[str, Any]]]  # By ladder and name, a scripted player's result.
    gap: list[dict[str, Any]]  # By rung, if both halves are at hand.
    failures: dict[str, str]
    incomplete: list[str]  # Cores that were named, but lack some seed.


def summarise(plan: Plan, store: Store, with_costs: bool = True) -> Summary:
    climbs: dict[str, dict[str, dict[str, Any]]] = {}
    for climb in plan.climbs:
        if (results := climb.results(store)) is not None:
            climbs.setdefault(climb.core, {})[climb.ladder.name] = _ladder_figures(climb, results, store)
    gap = _gap(climbs.get(GAP_CORE, {}))
    names = [ladder.name for ladder in plan.ladders]
    complete = {
        core: {name: own[name] for name in names} for core, own in climbs.items() if own.keys() >= set(names)
    }
    runs = {
        climb.core: climb.run
        for climb in plan.climbs
        if climb.ladder is plan.ladders[0] and climb.core in complete
    }
    costs = {core: asdict(cost) for core, cost in measure_costs(runs).items()} if with_costs else {}
    strata = {core: [ladder["run_scores"] for ladder in own.values()] for core, own in complete.items()}
    cores: list[dict[str, Any]] = [
        {
            "core": core,
            **costs.get(core, {}),
            "score": stratified(strata[core]),
            "beats": {
                other: probability_of_beating(strata[core], strata[other])
                for other in complete
                if other != core
            },
            "ladders": ladders,
            "settings": runs[core].model.settings,
            "budget": asdict(plan.budget),
            "format": RANKING_FORMAT,
        }
        for core, ladders in complete.items()
    ]
    cores.sort(key=lambda row: -row["score"]["mean"])
    for row, tier in zip(cores, tiers([row["score"] for row in cores]), strict=True):
        row["tier"] = tier
    players: dict[str, dict[str, dict[str, Any]]] = {name: {} for name in names}
    for cell in plan.players:
        if isinstance(outcome := store.outcome(cell), dict):
            players[cell.ladder.name][cell.agent] = outcome
    cells = [cell for climb in plan.to_train for cell in (*climb.tuning_cells(), *climb.seed_cells(store))]
    outcomes = {str(cell): store.outcome(cell) for cell in [*cells, *plan.players]}
    failures = {name: outcome.message for name, outcome in outcomes.items() if isinstance(outcome, Failure)}
    return Summary(plan, cores, players, gap, failures, [core for core in plan.named if core not in complete])


def _ladder_figures(climb: Climb, results: list[dict[str, Any]], store: Store) -> dict[str, Any]:
    scores = np.array([result["scores"] for result in results])
    spans = [span(climb.ladder, each) for each in scores.tolist()]
    run_scores = scores.mean(axis=1).tolist()
    return {
        "span": stratified([spans], lambda runs: runs.mean(axis=-1)) | {"seeds": spans},
        "rungs_passed": [rungs_passed(each) for each in scores.tolist()],
        "score": stratified([run_scores]),
        "run_scores": run_scores,
        "rungs": [
            {
                "size": rung.size,
                "label": rung.label,
                "options": rung.options,
                "score": stratified([each]),
                "seeds": each,
            }
            for rung, each in zip(climb.ladder.rungs, scores.T.tolist(), strict=True)
        ],
        "recall": {
            size: np.sum([result["recall"][size] for result in results], axis=0).tolist()
            for size in results[0]["recall"]
        },
        "learning_rate": climb.best_rate(store),
        "devices": sorted({result["device"] for result in results}),
    }


def _gap(ladders: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    if not ladders.keys() >= {GAP_BASE.name, GAP_LADDER.name}:
        return []
    return [
        {
            "label": without["label"],
            "without": without["score"],
            "with": given["score"],
            "gap": stratified([np.subtract(given["seeds"], without["seeds"]).tolist()]),
        }
        for without, given in zip(
            ladders[GAP_BASE.name]["rungs"], ladders[GAP_LADDER.name]["rungs"], strict=True
        )
    ]
