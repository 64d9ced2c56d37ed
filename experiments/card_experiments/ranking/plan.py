"""Which cells a ranking has: first a sweep of learning rates, then the seeds at the best rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from card_agents.cores import CORES
from card_envs.registry import describe
from card_experiments.configs.resolving import make_run
from card_experiments.jobs.fingerprints import fingerprints
from card_experiments.jobs.store import Store
from card_experiments.ranking.cells import LadderCell
from card_experiments.ranking.protocol import (
    GAP_BASE,
    GAP_CORE,
    GAP_LADDER,
    LEARNING_RATES,
    RUN_CONFIG,
    Budget,
    LadderSpec,
    rungs_passed,
)
from card_experiments.training.rehearsal import rehearse

TUNING_SEED = 1_000  # Not among the seeds that are reported, so that choosing a rate flatters none of them.


class Climb:
    """One core on one ladder."""

    def __init__(self, core: str, ladder: LadderSpec, budget: Budget, device: str = "cpu") -> None:
        *lower, top = (options for rung in ladder.rungs for options in (*rung.practice, rung.options))
        # A rung is laid over the top one, so it must also undo the options that only the top one sets.
        plain = {name: getattr(describe(ladder.env).options, name) for name in top}
        words = {"options": top, "ladder": [plain | options for options in lower], "steps": budget.steps}
        words |= {"imitate": "expert"} if budget.supervised else {}
        self.run = make_run(ladder.env, RUN_CONFIG, ladder.config, {"core": core, "device": device, **words})
        self.core, self.ladder, self._budget = self.run.model.name, ladder, budget
        if not self.run.model.is_ours:
            rehearse(self.run)
        self._inputs = {} if self.core in CORES else fingerprints(ladder.env, {}, [self.core])

    def _cell(self, rate: float, seed: int) -> LadderCell:
        run = self.run.but(seed=seed, settings=self.run.settings.but(learning_rate=rate))
        return LadderCell(
            self.ladder, self.core, self._budget.episodes, run, seed == TUNING_SEED, self._inputs
        )

    def tuning_cells(self) -> list[LadderCell]:
        return [self._cell(rate, TUNING_SEED) for rate in LEARNING_RATES]

    def best_rate(self, store: Store) -> float | None:
        """The rate that passed the most rungs, then scored best on the next. None until the sweep is done.

        A rate at which training failed, as by diverging, is out of the running.
        """
        outcomes = [store.outcome(cell) for cell in self.tuning_cells()]
        heights = {
            rate: (rungs_passed(outcome["scores"]), outcome["scores"][-1])
            for rate, outcome in zip(LEARNING_RATES, outcomes, strict=True)
            if isinstance(outcome, dict)
        }
        return None if None in outcomes else max(heights, key=heights.__getitem__, default=None)

    def seed_cells(self, store: Store) -> list[LadderCell]:
        rate = self.best_rate(store)
        return [] if rate is None else [self._cell(rate, seed) for seed in range(self._budget.seeds)]

    def results(self, store: Store) -> list[dict[str, Any]] | None:
        """Each seed's result, if all are there: leaving out a seed that failed would flatter the core."""
        outcomes = [store.outcome(cell) for cell in self.seed_cells(store)]
        finished = [outcome for outcome in outcomes if isinstance(outcome, dict)]
        return finished if len(finished) == self._budget.seeds else None


@dataclass(frozen=True)
class Plan:
    """`named` are the cores to train, where results are missing. Our others are shown if theirs exist."""

    named: list[str]
    ladders: list[LadderSpec]
    budget: Budget
    climbs: list[Climb]
    players: list[LadderCell]

    @property
    def to_train(self) -> list[Climb]:
        return [climb for climb in self.climbs if climb.core in self.named]


def make_plan(
    cores: Sequence[str], ladders: Sequence[LadderSpec], budget: Budget, device: str = "cpu"
) -> Plan:
    """Every mistake in a core, the device or a rung is met here, before any training."""
    named = list(dict.fromkeys(make_run(ladders[0].env, {"core": core}).model.name for core in cores))
    climbs = [
        Climb(core, ladder, budget, device) for core in dict.fromkeys([*named, *CORES]) for ladder in ladders
    ]
    if GAP_BASE in ladders:
        climbs.append(Climb(GAP_CORE, GAP_LADDER, budget, device))
    players = [LadderCell(ladder, name, budget.episodes) for ladder in ladders for name in ladder.players]
    return Plan(named, list(ladders), budget, climbs, players)
