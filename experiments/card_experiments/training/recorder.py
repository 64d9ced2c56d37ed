"""Watching a run: its metrics, its progress bar and its checkpoints."""

import math
import time
from collections import defaultdict

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from tqdm import tqdm

from card_agents.contract.probes import probe
from card_agents.learners.episodes.ladder import Ladder
from card_agents.learners.episodes.learner import EpisodeLearner
from card_agents.runs.run import Run
from card_envs.engine.runtime.policies import NotFiniteError
from card_envs.registry import describe
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.folder import RunFolder

CHECKPOINT_SECONDS = 10.0
ROWS = 200  # At most about this many in metrics.csv, however long the run.


class Recorder(BaseCallback):
    """Acts between one update and the next rollout, when the weights and the step count agree."""

    def __init__(self, run: Run, folder: RunFolder, checkpoint: Checkpoint, bar: tqdm) -> None:
        super().__init__()
        self.stage = 0
        self._folder, self._checkpoint, self._bar = folder, checkpoint, bar
        self._game = describe(run.env).game
        self._metrics = list(self._game.metrics)
        self._run = run
        self._row_steps = max(1, run.steps // ROWS)
        self._last_row = checkpoint.steps
        self._episodes: defaultdict[str, list[float]] = defaultdict(list)
        self._saved_at = time.monotonic()
        self._started = self._saved_at - checkpoint.seconds
        self._cpu_started = time.process_time() - checkpoint.cpu_seconds

    @property
    def _ladder(self) -> Ladder | None:
        return self.model.ladder if self._run.ladder and isinstance(self.model, EpisodeLearner) else None

    def _on_step(self) -> bool:
        self._bar.update(min(self.model.num_timesteps, self._bar.total) - self._bar.n)
        if self._ladder and self._ladder.is_review:  # A row holds one rung's episodes.
            return True
        for table in np.flatnonzero(self.locals["dones"]):
            info = self.locals["infos"][table]
            self._episodes["return"].append(info["episode"]["r"])
            self._episodes["length"].append(info["episode"]["l"])
            for name, value in self._game.weighted({name: info[name] for name in self._metrics}).items():
                if math.isfinite(value):
                    self._episodes[name].append(value)
        return True

    def _on_rollout_start(self) -> None:
        has_climbed = self._ladder and self._ladder.rung > self._checkpoint.rung
        if has_climbed or self.model.num_timesteps >= self._last_row + self._row_steps:
            self._add_row()
        if time.monotonic() >= self._saved_at + CHECKPOINT_SECONDS:
            self._save()

    def _on_training_end(self) -> None:
        if self.model.num_timesteps > self._last_row:
            self._add_row()
        self._save()

    def _read_clocks(self) -> None:
        self._checkpoint.seconds = round(time.monotonic() - self._started, 2)
        self._checkpoint.cpu_seconds = round(time.process_time() - self._cpu_started, 2)

    def _add_row(self) -> None:
        self._read_clocks()
        self._last_row = self.model.num_timesteps
        figures = {name: float(np.mean(values)) for name, values in self._episodes.items()}
        figures = self._game.unweighted(figures) if figures else {}
        figures |= {
            name: value for name, value in self.logger.name_to_value.items() if name.startswith("train/")
        }
        row = {
            "steps": self._last_row,
            "stage": self.stage,
            **({"rung": self._checkpoint.rung + 1} if self._ladder else {}),
            "seconds": self._checkpoint.seconds,
            "cpu_seconds": self._checkpoint.cpu_seconds,
            "episodes": len(self._episodes.get("return", ())),
            **{name: float(f"{value:.6g}") for name, value in figures.items() if math.isfinite(value)},
        }
        self._checkpoint.rows.append(row)
        self._episodes.clear()
        if self._ladder:
            self._checkpoint.rung = self._ladder.rung
        if shown := {name: row[name] for name in ("rung", "return", *self._metrics[:1]) if name in row}:
            self._bar.set_postfix(shown, refresh=False)

    def _save(self) -> None:
        if not all(weight.isfinite().all() for weight in self.model.policy.parameters()):
            raise NotFiniteError("training diverged: some weights are not finite; try a lower learning_rate")
        self._read_clocks()
        self._checkpoint.take_from(self.model)
        if not self._run.model.is_ours:
            self._checkpoint.probe = probe(self.model.policy)
        self._folder.save(self._checkpoint)
        self._saved_at = time.monotonic()
