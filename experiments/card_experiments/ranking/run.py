"""`rank`: from models to their profile and its folder."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from card_agents.contract.checks import try_core
from card_agents.cores import CORES, MODELS
from card_agents.system.devices import local_device, usable_device
from card_agents.user_input.trust import current_trust
from card_agents.user_input.values import converted, normal_key, refuse_unknown
from card_envs.errors import InputError
from card_experiments.jobs.store import Store
from card_experiments.jobs.workers import Workers
from card_experiments.ranking import report
from card_experiments.ranking.cells import LadderCell
from card_experiments.ranking.climbs import Climb
from card_experiments.ranking.folder import claimed, stored_result
from card_experiments.ranking.forecast import expected_seconds
from card_experiments.ranking.models import Entrant, entrants, references
from card_experiments.ranking.protocol import BUDGETS, DEFAULT_LADDERS, LABELS, LADDERS, REWARDS, Budget
from card_experiments.ranking.published import shipped_rows
from card_experiments.ranking.report import Ranking
from card_experiments.ranking.summary import compared, gathered
from card_experiments.training.rehearsal import longest_episode, rereading_cost

_LIMITS = {"steps": (1, 10**11), "seeds": (1, 100), "episodes": (10, 10_000), "seed": (0, 100_000)}


def rank(
    models: Any = (),
    quick: bool = False,
    *,
    ladders: Sequence[str] | str = (),
    rewards: bool = False,
    out: str | os.PathLike[str] | None = None,
    retrain: bool = False,
    report_only: bool = False,
    device: Any = "cpu",
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = True,
    **budget: Any,
) -> Ranking:
    """Profile models beside ours, as `card-envs rank` does. Finished cells are not run again.

    Args:
        models: One model, a list, or a dict from labels to models. A model is a name such as
            "delta(heads=4)", or a class or a function that builds a core or a plain module from its width.
            It may be defined in a notebook.
        quick: Use the small budget.
        ladders: By default, the four that can be learned from labels.
        rewards: Learn by PPO, and not from the expert's games.
        out: The folder for the cells and the report.
        retrain: Train those of our models that are named, in place of their published results.
        report_only: Train nothing. With no models, give the result that the folder holds.
        device: Where torch trains.
        workers: Local processes, by default one a core.
        ray: The address of a Ray cluster to use instead.
        progress: Tell of the progress on standard error.
        **budget: `steps`, `seeds`, `episodes` or `seed`, for a budget of your own.
    """

    def tell(news: str) -> None:
        if progress:
            print(news, file=sys.stderr)

    (names, objects), chosen = references(models), _budget(quick, budget)
    asked = [normal_key(name) for name in ([ladders] if isinstance(ladders, str) else ladders)]
    refuse_unknown(asked, LADDERS, "the ladders")
    teachers = {
        name: LABELS if ladder.takes_labels and not rewards else REWARDS
        for name, ladder in LADDERS.items()
        if name in (asked or DEFAULT_LADDERS)
    }
    folder = Path(out or Path("runs", f"rank-{chosen.name}" + "-rewards" * rewards)).expanduser()
    if (stored := stored_result(folder, report_only, bool(names))) is not None:
        return stored
    if chosen.name not in BUDGETS and not names:
        raise InputError("no results are published for a budget of your own: name the models to train")
    if ray is None:
        usable_device(device)
    with replace(current_trust(), objects=objects).applied(), Workers(workers, ray, tell) as pool:
        entered, shipped = entrants(names), shipped_rows(chosen, teachers)
        climbs = [
            Climb(entrant, LADDERS[name], teacher, chosen, str(device))
            for entrant in entered
            for name, teacher in teachers.items()
            if retrain or name not in shipped.get(entrant.label, {}).get("ladders", {})
        ]
        for entrant in entered:
            _check(entrant, [climb for climb in climbs if climb.entrant is entrant], str(device), tell)
        with claimed(folder):
            if not report_only:
                _finish(climbs, Store(folder), pool)
            rows, missing = gathered(climbs, shipped, Store(folder))
            shown = {*MODELS, *(entrant.label for entrant in entered)}
            sizes = [row for row in rows if row["core"] not in shown]
            rows = [row for row in rows if row["core"] in shown]
            ranking = Ranking(compared(rows, chosen), folder, missing, sizes)
            report.write_report(ranking)
    expected = CORES if REWARDS in teachers.values() else MODELS
    if absent := [core for core in expected if core not in (*(row["core"] for row in rows), *names)]:
        tell(f"Such results are not shipped for {', '.join(absent)}: name them to train them here")
    return ranking


def _budget(quick: bool, given: dict[str, Any]) -> Budget:
    refuse_unknown(given, _LIMITS, "the arguments of rank")
    usual = BUDGETS["quick" if quick else "full"]
    own = {key: converted(key, value, int, _LIMITS[key]) for key, value in given.items() if value is not None}
    return usual if replace(usual, **own) == usual else replace(usual, **own, name="custom")


def _check(entrant: Entrant, climbs: list[Climb], device: str, tell: Callable[[str], None]) -> None:
    if climbs and not entrant.model.is_ours:
        tops = [(climb.ladder.env, (climb.rungs + climb.longer)[-1].options) for climb in climbs]
        longest = max(longest_episode(*top) for top in tops)
        try_core(entrant.model.core, entrant.model.settings, local_device(device), longest)
    for climb in climbs:
        if climb.teacher == REWARDS and (cost := rereading_cost(climb.run)):
            tell(f"On {climb.ladder.name}: {cost}")


def _finish(climbs: list[Climb], store: Store, workers: Workers) -> None:
    if unfinished := [climb for climb in climbs if climb.standing(store).due]:
        minutes = max(1, round(expected_seconds(unfinished, workers.count) / 60))
        workers.tell(
            f"This should take about {minutes} minute{'s' * (minutes > 1)}, or less if it is resumed"
        )

    def due() -> list[LadderCell]:
        cells = (cell for climb in unfinished for cell in climb.standing(store).due)
        return sorted(cells, key=lambda cell: -cell.run.steps)

    workers.finish_rounds(due, store)
