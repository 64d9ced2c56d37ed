"""Evaluating a Stable-Baselines3 model while it trains."""

import itertools
import math
import os
import pickle
import shutil
import zipfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from stable_baselines3.common.callbacks import BaseCallback

from card_agents.policies.by_name import find_policy, with_opponents_found
from card_agents.policies.sb3_models import statistics_paths
from card_agents.policies.sb3_statistics import STATISTICS_IN_ZIP
from card_agents.policies.sb3_zips import steps_trained
from card_agents.system.files import replacing, reserve_files, write_atomically
from card_envs.engine.definition.options import integer
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED
from card_envs.errors import InputError
from card_envs.registry import describe, resolve_id
from card_experiments.evaluation.episodes import REFERENCES, check_deals, play_episodes, play_reference
from card_experiments.evaluation.scoring import why_no_score
from card_experiments.evaluation.text_tables import csv_text

BEST, SCORES, CURVE = "best_model.zip", "scores.csv", "curve.png"
STATISTICS = statistics_paths(Path(BEST))[0].name
_FILES = (BEST, STATISTICS, SCORES, CURVE)


class EvaluationCallback(BaseCallback):
    """Scores the model about `every` so many steps, and at the end, keeping both its masks and its state.

    It plays `episodes` tuning deals, which are neither training's nor `evaluate`'s, so choosing the best
    model flatters no later score. With `out`, it keeps that model there as best_model.zip, with any
    `VecNormalize` statistics, a scores.csv and a curve.png. `options` are the environment's. `rows` holds
    the figures so far.

    What an earlier start left in `out` is first copied to `out/earlier-N`. If the model goes on from that
    start's best or later, then that best is scored again, and stays until it is beaten.
    """

    def __init__(
        self,
        env_id: str,
        every: int = 100_000,
        episodes: int = 500,
        out: str | os.PathLike[str] | None = None,
        deterministic: bool = False,
        verbose: int = 1,
        **options: Any,
    ) -> None:
        super().__init__(verbose)
        integer(1, 2**62).check("every", every)
        check_deals(episodes, 0)
        self._env_id = resolve_id(env_id)
        self._options = with_opponents_found(self._env_id, options)
        self._variant = describe(self._env_id, **self._options)
        self._every, self._episodes, self._deterministic = every, episodes, deterministic
        self._folder = None if out is None else Path(out).expanduser()
        self.rows: list[dict[str, float]] = []
        self.best_score, self._due = -math.inf, 0
        self._followed: Any = None  # The model that `rows` are about.
        self._scores_written = b""
        if self._folder is not None:
            reserve_files(self._folder, _FILES)

    def _on_training_start(self) -> None:
        if self.model is not self._followed:
            self._followed, self.rows, self.best_score, self._due = self.model, [], -math.inf, 0
            if self._folder is not None:
                self._take_over(self._folder)
        elif self.rows and self.model.num_timesteps < self.rows[-1]["steps"]:
            self._due = 0  # A second `learn` counts from 0 again.

    def _take_over(self, folder: Path) -> None:
        self._scores_written = _content(folder / SCORES)
        if found := [folder / name for name in _FILES if (folder / name).exists()]:
            names = (folder / f"earlier-{number}" for number in itertools.count(1))
            earlier = next(name for name in names if not os.path.lexists(name))
            earlier.mkdir()
            for file in found:
                with replacing(earlier / file.name) as draft:
                    shutil.copy2(file, draft)
            if self.verbose:
                print(f"The earlier start's files are kept in {earlier}")
        with suppress(InputError, FileNotFoundError):  # A model that cannot play here is not this run's.
            if 0 < (steps := steps_trained(folder / BEST)) <= self.model.num_timesteps:
                self.rows.append(self._row(folder / BEST, steps))
                self.best_score = self.rows[0]["score"]

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps >= self._due:
            self._due = (self.model.num_timesteps // self._every + 1) * self._every
            self._evaluate()

    def _on_training_end(self) -> None:
        self._evaluate()

    @cached_property
    def _scale(self) -> tuple[float, float]:
        """The returns that score 0 and 1. NaN where `evaluate` would give no score."""
        roster = self._variant.game.roster(self._variant.options, self._variant.options.learner_seat)
        deals = (self._env_id, self._options, self._episodes, 0, FIRST_TUNING_SEED)
        ends = {name: play_reference(name, *deals).returns for name in REFERENCES if name in roster}
        if why_no_score(ends):
            return math.nan, math.nan
        return float(ends["random"].mean()), float(ends["expert"].mean())

    def _row(self, agent: Any, steps: int) -> dict[str, float]:
        policy, game = find_policy(agent, self._env_id, self._options), self._variant.game
        deals = (self._env_id, self._episodes, 0, self._deterministic, self._options)
        played = play_episodes(policy, *deals, first_seed=FIRST_TUNING_SEED)
        mean, (low, high) = played.returns.mean(), self._scale
        metrics = game.unweighted({name: each.mean() for name, each in game.weighted(played.metrics).items()})
        figures = {"score": (mean - low) / (high - low), "return": mean, **metrics}
        return {"steps": steps} | {name: float(value) for name, value in figures.items()}

    def _evaluate(self) -> None:
        self.rows.append(row := self._row(self.model, self.model.num_timesteps))
        for name, value in list(row.items())[1:]:
            self.logger.record(f"eval/{name}", value)
        if self.verbose:
            print(f"{row['steps']:>11,} steps: score {row['score']:.3f}, return {row['return']:.3f}")
        is_best = row["return"] >= max(each["return"] for each in self.rows)
        if is_best:
            self.best_score = row["score"]
        if self._folder is not None:
            self._save_scores(self._folder)
            if is_best:
                self._save_model(self._folder)
            self._save_curve(self._folder)

    def _save_scores(self, folder: Path) -> None:
        if _content(folder / SCORES) != self._scores_written:
            raise InputError(f"another run has written to {folder}: give each its own out")
        self._scores_written = csv_text(
            [list(self.rows[0]), *(list(row.values()) for row in self.rows)]
        ).encode()
        write_atomically(folder / SCORES, self._scores_written)

    def _save_model(self, folder: Path) -> None:
        """The .zip holds its statistics too, so that a kill between the two files parts nothing."""
        normalizer = self.model.get_vec_normalize_env()
        statistics = b"" if normalizer is None else pickle.dumps(normalizer)
        with replacing(folder / BEST) as draft:
            self.model.save(draft)
            if statistics:
                with zipfile.ZipFile(draft, "a") as archive:
                    archive.writestr(STATISTICS_IN_ZIP, statistics)
            (folder / STATISTICS).unlink(missing_ok=True)
        if statistics:
            write_atomically(folder / STATISTICS, statistics)

    def _save_curve(self, folder: Path) -> None:
        figure = Figure(figsize=(6, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.plot(
            [row["steps"] for row in self.rows], [row["score"] for row in self.rows], "o-", markersize=4
        )
        axes.set_title(f"{type(self.model).__name__} on {self._env_id}", parse_math=False, fontsize=10)
        axes.set(xlabel="environment steps", ylabel="score (0 random, 1 expert)")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        with replacing(folder / CURVE) as draft:
            figure.savefig(draft, dpi=110)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
