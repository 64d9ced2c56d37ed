"""A ranking's cells: one core, or one scripted player, on one ladder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

import card_envs
from card_agents.learners.episodes.rollout import Tables
from card_agents.learners.episodes.runners import runner_for
from card_agents.policies.by_name import find_policy
from card_agents.runs.migrations import identity
from card_agents.runs.run import Run
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED
from card_envs.registry import describe
from card_experiments.benchmark.cells import read_metrics, train_if_needed
from card_experiments.evaluation.episodes import Observer, deal_seed, play_episodes, reference_figures
from card_experiments.jobs.store import cell_name
from card_experiments.ranking.protocol import PASSING_SCORE, LadderSpec, Rung, rungs_passed, span

EVALUATION_SEED = 2
LAG_EDGES = [1, 3, 5, 9, 17, 33, 65]  # Each bin of the recall curve starts at one of these.

# From a rung and the first seed of its deals to the returns, the tokens and the lengths of its episodes.
_Play = Callable[[Rung, int], tuple[Array, Array, Array]]


class TokenLog(Observer):
    """Keeps every observation of one batch of episodes."""

    def begin(self, envs: Any, first: int, observations: Array) -> None:
        self.tokens = [observations]

    def after(self, live: Array, observations: Array, rewards: Array, info: dict[str, Any]) -> None:
        self.tokens.append(observations)


@dataclass(frozen=True)
class LadderCell:
    """With a `run`, a core climbs the ladder and is scored on every rung. Without, `agent` is scripted.

    A tuning cell is scored on tuning deals, and only up to the first rung that it fails.
    """

    ladder: LadderSpec
    agent: str
    episodes: int
    run: Run | None = None
    is_tuning: bool = False
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def trains(self) -> bool:
        return self.run is not None

    @property
    def name(self) -> str:
        ladder = [
            self.ladder.env,
            [(rung.options, rung.share) for rung in self.ladder.rungs],
            self.ladder.recall_rungs,
        ]
        settings = [ladder, self.agent, self.episodes, self.is_tuning, self.run and identity(self.run)]
        return cell_name([self.ladder.name, self.agent, *self._role()], settings)

    def _role(self) -> list[str]:
        if self.run is None:
            return []
        return [
            f"tuning at {self.run.settings.learning_rate:g}" if self.is_tuning else f"seed {self.run.seed}"
        ]

    def __str__(self) -> str:
        return ", ".join([f"{self.agent} on {self.ladder.name}", *self._role()])

    def headline(self, result: dict[str, Any]) -> str:
        scores = result["scores"]
        if passed := rungs_passed(scores):
            return f"passed {passed} of {len(self.ladder.rungs)} rungs, span {span(self.ladder, scores)}"
        return f"passed no rung; scored {scores[0]:.2f} on the first"

    def execute(self, folder: Path) -> dict[str, Any]:
        result: dict[str, Any] = {}
        if self.run is not None:
            train_if_needed(self.run, folder)
            last = read_metrics(folder)[-1]
            result = {
                "steps": int(last["steps"]),
                "cpu_seconds": float(last["cpu_seconds"]),
                "device": self.run.device,
            }
        play = self._scripted if self.run is None else self._learned(self.run, folder)
        first_seed = FIRST_TUNING_SEED if self.is_tuning else deal_seed(EVALUATION_SEED, 0)
        scores, recall = [], {}
        for rung in self.ladder.rungs:
            returns, tokens, lengths = play(rung, first_seed)
            low, high, _ = reference_figures(self.ladder.env, rung.options, len(returns), first_seed)
            scores.append(round((float(returns.mean()) - low) / (high - low), 4))
            if self.is_tuning and scores[-1] < PASSING_SCORE:
                break
            if rung.size in self.ladder.recall_rungs and not self.is_tuning:
                recall[str(rung.size)] = self._recall_counts(rung, tokens, lengths)
        return result | {"scores": scores, "recall": recall}

    def _learned(self, run: Run, folder: Path) -> _Play:
        policy = find_policy(folder, run.env, run.network_options, device=run.device)
        policy.set_random_seed(0)
        runner = runner_for(policy)

        def play(rung: Rung, first_seed: int) -> tuple[Array, Array, Array]:
            rollout = Tables(run.env, rung.episodes(self.episodes), rung.options, policy).play(
                runner, first_seed
            )
            return rollout.returns, rollout.observations, rollout.lengths

        return play

    def _scripted(self, rung: Rung, first_seed: int) -> tuple[Array, Array, Array]:
        env_id, episodes, log = self.ladder.env, rung.episodes(self.episodes), TokenLog()
        player = card_envs.scripted(self.agent, env_id, **rung.options)
        played = play_episodes(
            player, env_id, episodes, 0, False, rung.options, first_seed=first_seed, observer=log
        )
        return played.returns, np.array(log.tokens), played.steps

    def _recall_counts(self, rung: Rung, tokens: Array, lengths: Array) -> list[list[int]]:
        """For each bin of lags: the trials, and those that succeeded."""
        assert self.ladder.recall_trials is not None
        fields = describe(self.ladder.env, **(self.run.network_options if self.run else rung.options)).fields(
            "tokens"
        )
        lags, found = resolve_name(self.ladder.recall_trials)(fields.decode(tokens), lengths)
        bins = np.digitize(lags, LAG_EDGES) - 1
        return [np.bincount(chosen, minlength=len(LAG_EDGES)).tolist() for chosen in (bins, bins[found])]
