"""A cell of the study: one model, trained on one outside task from one seed."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from card_agents.learners.episode_ppo import EpisodePPO
from card_agents.learners.episodes.runners import runner_for
from card_agents.learners.label_learner import LabelLearner, steady_rate
from card_agents.runs.models import CoreModel
from card_agents.runs.settings import OurPPOSettings
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED
from card_experiments.evaluation.episodes import deal_seed
from card_experiments.evaluation.published import HELD_OUT_SEED
from card_experiments.jobs.fingerprints import Fingerprints
from card_experiments.jobs.store import cell_name
from card_experiments.studies.transfer import labelled, sequences
from card_experiments.studies.transfer.plan import Task
from card_experiments.studies.transfer.rewarded import POPGymEpisodes
from card_experiments.training.loop import fixed_arithmetic
from card_experiments.training.stages import training_seeds

_SCORED_EPISODES = 200


@dataclass(frozen=True)
class TransferCell:
    """With a `share` of the task's steps below 1, it is for tuning, and is scored on tuning data."""

    model: CoreModel
    task: Task
    rate: float
    share: float
    seed: int
    run, inputs, trains = None, Fingerprints(), True

    @property
    def name(self) -> str:
        settings = [self.model.settings, asdict(self.task), self.rate, self.share]
        return cell_name([self.task.name, self.model.full_name, f"seed {self.seed}"], settings)

    def __str__(self) -> str:
        return (
            f"{self.model.full_name} on {self.task.name}, {self.share:.0%} at {self.rate:g}, seed {self.seed}"
        )

    def headline(self, result: dict[str, Any]) -> str:
        return ", ".join(f"{name} {value:.3f}" for name, value in result["measures"].items())

    def execute(self, folder: Path) -> dict[str, Any]:
        with fixed_arithmetic(threads=1):
            measures = self._from_rewards() if self.task.popgym else self._from_labels()
        merit = measures["return"] if self.task.popgym else -measures["loss"]
        return {
            "merit": round(merit, 6),
            "measures": {name: round(each, 4) for name, each in measures.items()},
        }

    @property
    def _first_scored_seed(self) -> int:
        return FIRST_TUNING_SEED if self.share < 1 else deal_seed(HELD_OUT_SEED, 0)

    def _trained(self, kind: Any, spaces: Any, source: Any) -> Any:
        def rate(remaining: float) -> float:
            return self.rate * steady_rate(1 - remaining)

        settings, seed = OurPPOSettings(**self.task.settings), training_seeds(self.seed, 0)[0]
        learner = kind(self.model, spaces, source, settings, rate, seed, torch.device("cpu"))
        return runner_for(learner.learn(round(self.share * self.task.steps)).policy)

    def _from_rewards(self) -> dict[str, float]:
        """It is scored by its likeliest actions, since training keeps the entropy high."""
        episodes = POPGymEpisodes(self.task.popgym, self.task.settings["num_envs"], self.seed)
        runner = self._trained(EpisodePPO, episodes.spaces(), episodes)
        scored = POPGymEpisodes(self.task.popgym, _SCORED_EPISODES, self.seed)
        return {"return": float(scored.played(runner, self._first_scored_seed, True).returns.mean())}

    def _from_labels(self) -> dict[str, float]:
        task = _sequence_task(self.task.sequences)
        runner = self._trained(LabelLearner, labelled.spaces(task), labelled.Sequences(task, self.seed))
        batches = task.batches(
            np.random.default_rng(self._first_scored_seed), "tuning" if self.share < 1 else "test"
        )
        return labelled.measured(runner, batches, task.vocabulary)


@cache
def _sequence_task(name: str) -> sequences.SequenceTask:
    return getattr(sequences, name)()
