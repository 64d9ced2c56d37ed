"""Evaluating a Stable-Baselines3 model while it trains."""

import math
import os
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from stable_baselines3.common.callbacks import BaseCallback

from card_agents.policies.by_name import with_opponents_found
from card_agents.policies.sb3_models import policy_of, statistics_paths
from card_agents.system.files import replacing, reserve_files, write_atomically
from card_envs.engine.definition.options import integer
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED
from card_envs.registry import describe, resolve_id
from card_experiments.evaluation.episodes import check_deals, play_episodes, reference_figures
from card_experiments.evaluation.text_tables import csv_text

BEST, STATE, CURVE = "best_model.zip", "scores.csv", "curve.png"


class EvaluationCallback(BaseCallback):
    """Scores the model about `every` so many steps, and at the end, keeping both its masks and its state.

    It plays `episodes` tuning deals, which are neither training's nor `evaluate`'s, so choosing the best
    model flatters no later score. With `out`, it keeps that model there as best_model.zip, with any
    `VecNormalize` statistics, a scores.csv and a curve.png. `options` are the environment's. `rows` holds
    the figures so far.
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
        self._game = describe(self._env_id, **self._options).game
        self._every, self._episodes, self._deterministic = every, episodes, deterministic
        self._folder = None if out is None else Path(out).expanduser()
        self.rows: list[dict[str, float]] = []
        self.best_score, self._due = -math.inf, 0
        if self._folder is not None:
            reserve_files(self._folder, [BEST, statistics_paths(Path(BEST))[0].name, STATE, CURVE])

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps >= self._due:
            self._due = (self.model.num_timesteps // self._every + 1) * self._every
            self._evaluate()

    def _on_training_end(self) -> None:
        self._evaluate()

    def _evaluate(self) -> None:
        deals = (self._env_id, self._episodes, 0, self._deterministic, self._options)
        played = play_episodes(policy_of(self.model), *deals, first_seed=FIRST_TUNING_SEED)
        low, high, _ = reference_figures(self._env_id, self._options, self._episodes, FIRST_TUNING_SEED)
        mean = float(played.returns.mean())
        score = (mean - low) / (high - low) if high > low else math.nan
        metrics = self._game.unweighted(
            {name: each.mean() for name, each in self._game.weighted(played.metrics).items()}
        )
        row = {"steps": self.model.num_timesteps, "score": score, "return": mean, **metrics}
        self.rows.append({name: value if name == "steps" else float(value) for name, value in row.items()})
        for name, value in list(row.items())[1:]:
            self.logger.record(f"eval/{name}", value)
        if self.verbose:
            print(f"{row['steps']:>11,} steps: score {score:.3f}, return {mean:.3f}")
        if mean >= max(each["return"] for each in self.rows):
            self.best_score = score
            self._save_model()
        self._save_curve()

    def _save_model(self) -> None:
        if self._folder is None:
            return
        if (normalizer := self.model.get_vec_normalize_env()) is not None:
            with replacing(statistics_paths(self._folder / BEST)[0]) as draft:
                normalizer.save(str(draft))
        with replacing(self._folder / BEST) as draft:
            self.model.save(draft)

    def _save_curve(self) -> None:
        if self._folder is None:
            return
        write_atomically(
            self._folder / STATE, csv_text([list(self.rows[0]), *(list(row.values()) for row in self.rows)])
        )
        figure = Figure(figsize=(6, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.plot(
            [row["steps"] for row in self.rows], [row["score"] for row in self.rows], "o-", markersize=4
        )
        axes.set_title(f"{type(self.model).__name__} on {self._env_id}", parse_math=False, fontsize=10)
        axes.set(xlabel="environment steps", ylabel="score (0 random, 1 expert)")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        with replacing(self._folder / CURVE) as draft:
            figure.savefig(draft, dpi=110)
