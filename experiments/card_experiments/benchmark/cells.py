"""A cell is one agent on one task with one seed: trained, evaluated, and kept as one JSON file."""

import csv
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from card_agents import load
from card_agents.importing import import_object
from card_agents.runs import METRICS, WEIGHTS
from card_envs.registry import resolve_id
from card_experiments.benchmark.store import cell_name
from card_experiments.evaluation import compare, scores_under
from card_experiments.training.config import RunConfig
from card_experiments.training.run import carry_out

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
    latency_ms: list[int]  # Each agent is also scored with these delays.


@dataclass(frozen=True)
class Cell:
    task: Task
    label: str
    kind: Literal["ours", "learner", "fixed"]  # Trained by `train`, by a user's function, or not at all.
    agent: str
    seed: int | None = None
    run: RunConfig | None = None
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def trains(self) -> bool:
        return self.kind != "fixed"

    def _described(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "inputs"}

    @property
    def name(self) -> str:
        described = self._described()
        described["run"] = self.run and self.run.identity()
        if not self.trains:
            described["task"]["steps"] = None
        return cell_name(
            [self.task.label, self.label, *([] if self.seed is None else [f"seed{self.seed}"])], described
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
        delays = [{"latency_ms": ms} for ms in task.latency_ms]
        delayed = scores_under(delays, policy, *deals, task.options) if delays else []
        return {
            "cell": self._described(),
            "cpu_seconds": round(seconds, 1),
            "evaluation": comparison.results[0],
            "references": {result["agent"]: result["return"]["mean"] for result in comparison.references},
            "latency_scores": delayed,
            "curve": _curve([row for row in rows if row.get("return")]),
        }


def train_if_needed(run: RunConfig, folder: Path) -> None:
    # An unfinished run starts again: resumed, it would not give the weights that its seed stands for.
    if not (folder / WEIGHTS).exists():
        carry_out(run, folder, resume=False, overwrite=True, progress=False)


def _policy(cell: Cell, folder: Path) -> Any:
    task = cell.task
    if cell.run is not None:
        train_if_needed(cell.run, folder)
        return load(folder, task.env, device=cell.run.device, **task.options)
    if cell.kind == "learner":
        folder.mkdir(parents=True, exist_ok=True)
        return import_object(cell.agent)(
            resolve_id(task.env), dict(task.options), task.steps, cell.seed, folder
        )
    return cell.agent


def read_metrics(folder: Path) -> list[dict[str, str]]:
    with (folder / METRICS).open() as file:
        return list(csv.DictReader(file))


def _curve(rows: list[dict[str, str]]) -> list[list[float]]:
    """Steps, stage and mean return in training, thinned by pooling neighbouring rows of a stage."""
    pools: dict[tuple[int, int], list[dict[str, str]]] = {}
    for row in rows:
        place = (int(row["steps"]) - 1) * CURVE_POINTS // int(rows[-1]["steps"])
        pools.setdefault((place, int(row["stage"])), []).append(row)
    points = []
    for (_, stage), pool in pools.items():
        total = sum(float(row["return"]) * int(row["episodes"]) for row in pool)
        mean = total / sum(int(row["episodes"]) for row in pool)
        points.append([int(pool[-1]["steps"]), stage, round(mean, 4)])
    return points
