"""One model on one ladder: which cells tune its learning rate, and which then report on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from card_envs.errors import InputError
from card_envs.registry import describe
from card_experiments.configs.resolving import make_run
from card_experiments.jobs.fingerprints import fingerprints
from card_experiments.jobs.job import Failure, Outcome
from card_experiments.jobs.store import Store
from card_experiments.ranking.cells import LadderCell
from card_experiments.ranking.models import Entrant
from card_experiments.ranking.protocol import LEARNING_RATES, TEACHERS, Budget, LadderSpec
from card_experiments.training.rehearsal import longest_episode

# Every rate gets the first share of a run's steps from each tuning seed, and the best few get the second.
HEAT_SHARE, FINAL_SHARE, FINALISTS, TUNING_SEEDS = 0.25, 0.5, 2, 2
_SEEDS_IN_A_SET, FIRST_TUNING_RUN = 10_000, 1_000  # Tuning never uses a seed that is reported.
_GROWTH, _MOST_GROWTH = 3, 10
# A short run favours a high rate, at which more seeds collapse. So of rates that reach this, the lowest wins.
SOLVED = 0.95


@dataclass
class Standing:
    """How far a climb has got. A merit of None is that of a rate which diverged."""

    due: list[Any] = field(default_factory=list)
    heats: dict[float, float | None] = field(default_factory=dict)
    finals: dict[float, float | None] = field(default_factory=dict)
    rate: float | None = None
    results: list[dict[str, Any]] | None = None  # Of every seed: to leave one out would flatter the model.
    fault: str | None = None

    def rates(self) -> list[dict[str, float | None]]:
        """Each rate that was tried, with its merit in its heat and in any final."""
        return [
            {"rate": rate, "heat": merit} | ({"final": self.finals[rate]} if rate in self.finals else {})
            for rate, merit in self.heats.items()
        ]


class Climb:
    """Every mistake in a model's settings or a rung is met on making one."""

    def __init__(
        self, entrant: Entrant, ladder: LadderSpec, teacher: str, budget: Budget, device: str
    ) -> None:
        self.entrant, self.ladder, self.teacher, self._budget = entrant, ladder, teacher, budget
        self.rungs = [rung for rung in ladder.rungs if self._fits(rung.options)]
        if not self.rungs:
            raise InputError(f"{entrant.label} takes {entrant.max_length} steps, too few for {ladder.name}")
        *lower, top = [*ladder.practice, *(rung.options for rung in self.rungs)]
        self.longer = [ladder.longer] if ladder.longer and self._fits(ladder.longer.options) else []
        # A rung is laid over the top one, so it must also undo the options that only the top one sets.
        plain = {name: getattr(describe(ladder.env).options, name) for name in top}
        words = {"core": entrant.name, "device": device, "steps": max(1, round(ladder.share * budget.steps))}
        words |= {"network_settings": entrant.model.settings}  # Not those that are tuned for the id.
        words |= {"options": top, "ladder": [plain | options for options in lower]}
        self.run = make_run(ladder.env, TEACHERS[teacher], ladder.config, words)
        self._inputs = fingerprints(ladder.env, top, run=self.run)

    def _fits(self, options: dict[str, Any]) -> bool:
        limit = self.entrant.max_length
        return limit is None or longest_episode(self.ladder.env, options) <= limit

    @property
    def planned_steps(self) -> float:
        """Those of all its runs, unless the grid grows."""
        tuning = TUNING_SEEDS * (len(LEARNING_RATES) * HEAT_SHARE + FINALISTS * FINAL_SHARE)
        return (tuning + self._budget.seeds) * self.run.steps

    def cells(self, rate: float, share: float = 1) -> list[LadderCell]:
        """At a share of the steps they are for tuning. With all, they are reported."""
        budget, is_tuning = self._budget, share < 1
        first = budget.seed * _SEEDS_IN_A_SET + is_tuning * FIRST_TUNING_RUN
        run = self.run.but(
            settings=self.run.settings.but(learning_rate=rate), steps=max(1, round(share * self.run.steps))
        )
        rungs, episodes = self.rungs + ([] if is_tuning else self.longer), round(share * budget.episodes)
        return [
            LadderCell(
                self.entrant.label, self.ladder, rungs, run.but(seed=seed), episodes, self._inputs, is_tuning
            )
            for seed in range(first, first + (TUNING_SEEDS if is_tuning else budget.seeds))
        ]

    def standing(self, store: Store) -> Standing:
        """From the cells that are finished."""
        return standing_of(self.cells, store.outcome)


def standing_of(cells: Callable[..., list[Any]], outcome: Callable[[Any], Outcome | None]) -> Standing:
    """Tune in two rounds, on a grid that grows while its best rate lies at an edge, and then run the seeds.

    A cell that failed in any way but by diverging says nothing of its rate, so all waits for it.
    """
    standing, rates = Standing(), list(LEARNING_RATES)

    def finished(wanted: list[Any]) -> list[Any]:
        outcomes = list(map(outcome, wanted))
        for cell, each in zip(wanted, outcomes, strict=True):
            if each is None or (isinstance(each, Failure) and not each.diverged):
                standing.due.append(cell)
                standing.fault = f"{cell}: {each.message}" if each else standing.fault
        return outcomes

    def merits(tried: Sequence[float], share: float) -> dict[float, float | None]:
        outcomes = {rate: finished(cells(rate, share)) for rate in tried}
        return {
            rate: round(fmean(each["merit"] for each in own), 7)
            if all(isinstance(each, dict) for each in own)
            else None
            for rate, own in outcomes.items()
        }

    while True:
        standing.heats = merits(sorted(rates), HEAT_SHARE)
        if not standing.due:
            standing.finals = merits(_best_first(standing.heats)[:FINALISTS], FINAL_SHARE)
        if standing.due:
            return standing
        best = next(iter(_best_first(standing.finals)), min(rates))  # If all diverge, a lower one may not.
        further = float(f"{best * _GROWTH if best == max(rates) else best / _GROWTH:.1g}")
        is_allowed = min(LEARNING_RATES) / _MOST_GROWTH <= further <= max(LEARNING_RATES) * _MOST_GROWTH
        if best not in (min(rates), max(rates)) or not is_allowed:
            break
        rates.append(further)
    if standing.finals.get(best) is None:
        standing.fault = "its training diverged at every learning rate"
        return standing
    standing.rate, outcomes = best, finished(cells(best))
    if all(isinstance(each, dict) for each in outcomes):
        standing.results = outcomes
    elif not standing.due:
        standing.fault = f"a seed diverged at the tuned learning rate, {best:g}"
    return standing


def _best_first(merits: dict[float, float | None]) -> list[float]:
    finite = {rate: min(merit, SOLVED) for rate, merit in merits.items() if merit is not None}
    return sorted(finite, key=lambda rate: (-finite[rate], rate))
