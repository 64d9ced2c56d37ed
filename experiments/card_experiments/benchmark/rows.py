"""A benchmark's results, with each agent's seeds on a task gathered into one row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from card_agents.policies.by_name import with_opponents_found
from card_agents.runs.models import NetworkModel
from card_envs.engine.definition.options import Options
from card_envs.registry import describe
from card_experiments.benchmark.cells import Cell, Task
from card_experiments.benchmark.migrations import migrated
from card_experiments.evaluation.intervals import t_figure
from card_experiments.jobs.job import Failure, Outcome
from card_experiments.jobs.store import Store

_MEMORYLESS = ("ppo", "dqn", "mlp")
_STRUCTURED = ("slot", "deck", "hands")


@dataclass
class Row:
    cells: list[Cell] = field(default_factory=list)
    outcomes: list[Outcome | None] = field(default_factory=list)

    @property
    def task(self) -> Task:
        return self.cells[0].task

    @property
    def label(self) -> str:
        return self.cells[0].label

    @property
    def agent(self) -> str:
        return self.cells[0].agent

    @property
    def learns(self) -> bool:
        return self.cells[0].trains

    @cached_property
    def options(self) -> Options:
        return describe(self.task.env, **with_opponents_found(self.task.env, self.task.options)).options

    @property
    def results(self) -> list[dict[str, Any]]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, dict)]

    @property
    def aids(self) -> dict[str, bool | None]:
        """What the learner was given. None where that is not ours to know."""
        run = self.cells[0].run
        if run is None:
            had_labels = any(result["evaluation"].get("labels") for result in self.results)
            return dict.fromkeys(("masks", "slots", "curriculum")) | {"labels": had_labels or None}
        is_users = isinstance(run.model, NetworkModel) and not run.model.is_ours
        return {
            "masks": run.model.agent != "dqn",
            "slots": None if is_users else run.model.agent in _STRUCTURED,
            "curriculum": bool(run.ladder) or any(stage.options for stage in run.curriculum),
            "labels": run.had_labels,
        }

    @property
    def has_memory(self) -> bool:
        run = self.cells[0].run
        return self.agent not in _MEMORYLESS and not (run and run.model.name == "none")

    @property
    def settings(self) -> dict[str, Any]:
        """All that its runs were configured with, but for the seed. Empty unless we trained it."""
        run = self.cells[0].run
        if run is None:
            return {}
        own = run.model_dump(include={"curriculum", "ladder", "threads", "device", "self_play"})
        return run.settings.model_dump(exclude=run.settings.unused) | run.model.settings | own

    def figure(self, name: str) -> dict[str, Any] | None:
        """`score` or `return`: with a t-interval over seeds, or for a fixed agent the interval over deals.

        None unless every seed has one, since the seeds that fail are no random sample.
        """
        figures = [result["evaluation"][name] for result in self.results]
        if len(figures) < len(self.cells) or None in figures:
            return None
        return t_figure([figure["mean"] for figure in figures]) if self.learns else figures[0]

    def mean(self, name: str) -> float | None:
        figure = self.figure(name)
        return None if figure is None else figure["mean"]


def rows_of(cells: Iterable[Cell], store: Store) -> list[Row]:
    rows: dict[tuple[str, str], Row] = {}
    for cell in cells:
        row = rows.setdefault((cell.task.label, cell.label), Row())
        row.cells.append(cell)
        outcome = store.outcome(cell)
        row.outcomes.append(migrated(outcome) if isinstance(outcome, dict) else outcome)
    return list(rows.values())


def by_task(rows: Iterable[Row]) -> dict[str, list[Row]]:
    tasks: dict[str, list[Row]] = {}
    for row in rows:
        tasks.setdefault(row.task.label, []).append(row)
    return tasks


def with_recall(row: Row, rows: Sequence[Row]) -> Row | None:
    """The same agent on the same task with its memory problem removed, by the option `recall`."""
    if getattr(row.options, "recall", True):
        return None
    wanted = vars(row.options) | {"recall": True}
    return next((other for other in rows if other.label == row.label and vars(other.options) == wanted), None)


def status(outcome: Outcome | None) -> str:
    """One word for what has come of a cell."""
    if isinstance(outcome, Failure):
        return "diverged" if outcome.diverged else "failed"
    return "not run" if outcome is None else "done"


def records(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """One flat record for each cell, for CSV and JSON."""
    flat = []
    for row in rows:
        across_seeds = row.figure("score") or {}
        for cell, outcome in zip(row.cells, row.outcomes, strict=True):
            result = outcome if isinstance(outcome, dict) else {}
            evaluation = result.get("evaluation", {})
            flat.append(
                {
                    "task": row.task.label,
                    "env": row.task.env,
                    "agent": row.label,
                    "seed": cell.seed,
                    "status": status(outcome),
                    "steps": row.task.steps if row.learns else 0,
                    **row.aids,
                    "episodes": row.task.episodes,
                    **{name: (evaluation.get(name) or {}).get("mean") for name in ("score", "return")},
                    **{f"agent_score_{part}": across_seeds.get(part) for part in ("mean", "low", "high")},
                    "cpu_seconds": result.get("cpu_seconds"),
                    "error": outcome.message if isinstance(outcome, Failure) else None,
                }
            )
    return flat
