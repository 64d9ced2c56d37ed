"""A cell is one agent on one task with one seed: trained, evaluated, and kept as one JSON file."""

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from card_agents.cores import CORES
from card_agents.policies.by_name import find_policy
from card_agents.runs.migrations import identity
from card_agents.runs.run import Run
from card_agents.user_input.importing import import_object
from card_envs.engine.definition.game import Handicap
from card_envs.registry import describe, resolve_id
from card_experiments.benchmark.migrations import as_named
from card_experiments.evaluation.scoring import compare, scores_under
from card_experiments.jobs.fingerprints import Fingerprints
from card_experiments.jobs.store import cell_name
from card_experiments.jobs.training import read_metrics, train_if_needed

CURVE_POINTS = 40


@dataclass(frozen=True)
class Task:
    """An id with its options and budget, and the deals on which its agents are scored."""

    label: str
    env: str
    options: dict[str, Any]
    steps: int
    episodes: int
    evaluation_seed: int
    handicap_values: list[int]  # Each agent is also scored with the game's handicap at each of these.

    @property
    def handicap(self) -> Handicap | None:
        return describe(self.env).game.handicap if self.handicap_values else None


@dataclass(frozen=True)
class Cell:
    task: Task
    stored_label: str  # What the config calls the agent. The cell's files are named after it.
    kind: Literal["ours", "learner", "fixed"]  # Trained by `train`, by a user's function, or not at all.
    agent: str
    seed: int | None = None
    run: Run | None = None
    inputs: Fingerprints = field(default_factory=Fingerprints)

    @property
    def trains(self) -> bool:
        return self.kind != "fixed"

    @property
    def label(self) -> str:
        """What reports call the agent. A network and a core can have one name, so it says which this is."""
        first, comma, rest = self.stored_label.partition(", ")
        if self.run and first in CORES and first in (self.run.model.name, self.run.model.agent):
            return self.run.model.label + comma + rest
        return self.stored_label

    def _described(self) -> dict[str, Any]:
        own = {"label": self.stored_label, "kind": self.kind, "agent": self.agent, "seed": self.seed}
        return {"task": asdict(self.task), **own, "run": self.run and self.run.as_config()}

    @property
    def name(self) -> str:
        described = self._described()
        described |= {"task": as_named(described["task"]), "run": self.run and identity(self.run)}
        if not self.trains:
            described["task"]["steps"] = None
        return cell_name(
            [self.task.label, self.stored_label, *([] if self.seed is None else [f"seed{self.seed}"])],
            described,
        )

    def __str__(self) -> str:
        return f"{self.label} on {self.task.label}" + ("" if self.seed is None else f", seed {self.seed}")

    def headline(self, result: dict[str, Any]) -> str:
        return f"return {result['evaluation']['return']['mean']:.3f}"

    def execute(self, folder: Path) -> dict[str, Any]:
        task, started = self.task, time.process_time()
        policy = _policy(self, folder)
        rows = read_metrics(folder) if self.run else []
        seconds = float(rows[-1]["cpu_seconds"]) if rows else time.process_time() - started
        deals = (task.env, task.episodes, task.evaluation_seed)
        comparison = compare({self.label: policy}, *deals, options=task.options)
        handicaps = [{task.handicap.option: value} for value in task.handicap_values] if task.handicap else []
        handicapped = scores_under(handicaps, policy, comparison, task.options)
        return {
            "cell": self._described(),
            "cpu_seconds": round(seconds, 1),
            "evaluation": comparison.results[0],
            "references": {result["agent"]: result["return"]["mean"] for result in comparison.references},
            "handicap_scores": [score and score["mean"] for score in handicapped],
            "curve": _curve([row for row in rows if row.get("return")], self.run),
        }


def _policy(cell: Cell, folder: Path) -> Any:
    task = cell.task
    if cell.run is not None:
        train_if_needed(cell.run, folder)
        return find_policy(folder, task.env, task.options, device=cell.run.device)
    if cell.kind == "learner":
        folder.mkdir(parents=True, exist_ok=True)
        return import_object(cell.agent)(
            resolve_id(task.env), dict(task.options), task.steps, cell.seed, folder
        )
    return cell.agent


def _curve(rows: list[dict[str, str]], run: Run | None) -> list[list[float]]:
    """Steps, stage and mean return in training, thinned by pooling neighbouring rows of a stage.

    A ladder's rungs below the game itself count as stage 0.
    """
    pools: dict[tuple[int, int], list[dict[str, str]]] = {}
    for row in rows:
        place = (int(row["steps"]) - 1) * CURVE_POINTS // int(rows[-1]["steps"])
        is_below = run and int(row.get("rung", 1)) <= len(run.ladder)
        pools.setdefault((place, 0 if is_below else int(row["stage"])), []).append(row)
    points = []
    for (_, stage), pool in pools.items():
        total = sum(float(row["return"]) * int(row["episodes"]) for row in pool)
        mean = total / sum(int(row["episodes"]) for row in pool)
        points.append([int(pool[-1]["steps"]), stage, round(mean, 4)])
    return points
