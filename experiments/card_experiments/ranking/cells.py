"""A ranking's cell: one run up one ladder, and its score on each rung."""

from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

import card_envs
from card_agents.learners.episodes.expert_games import ExpertTables, Tally
from card_agents.learners.episodes.rollout import Tables
from card_agents.learners.episodes.runners import Runner, runner_for
from card_agents.policies.by_name import find_policy
from card_agents.runs.migrations import identity
from card_agents.runs.run import Run
from card_envs.engine.runtime.seeds import FIRST_TUNING_SEED
from card_experiments.evaluation.episodes import deal_seed, play_episodes, reference_figures
from card_experiments.jobs.fingerprints import Fingerprints
from card_experiments.jobs.store import cell_name
from card_experiments.jobs.training import train_if_needed
from card_experiments.ranking.protocol import PASSING_SCORE, LadderSpec, Rung
from card_experiments.training.loop import fixed_arithmetic
from card_experiments.training.rehearsal import longest_episode

_FIRST_EVALUATION_SEED = 2
# Episodes of more steps than this are fewer in proportion, down to a share of the budget's.
_USUAL_STEPS, _LEAST_SHARE = 100, 0.1
_STEPS_A_PASS = 2**13
_TELLING_SCORE = 0.25  # Below this, the number held is mostly noise.
_HOPELESS_SCORE = 0.1


@dataclass(frozen=True)
class LadderCell:
    """`rungs` are those that the model can take, then any longer one. A tuning cell meets tuning deals."""

    model: str
    ladder: LadderSpec
    rungs: list[Rung]
    run: Run
    episodes: int
    inputs: Fingerprints
    is_tuning: bool
    trains = True

    @property
    def name(self) -> str:
        settings = [[rung.options for rung in self.rungs], self.episodes, self.is_tuning, identity(self.run)]
        return cell_name([self.ladder.name, self.model, self._role], settings)

    @property
    def _role(self) -> str:
        tuning = f"tuning at {self.run.settings.learning_rate:g} for {self.run.steps} steps, "
        return tuning * self.is_tuning + f"seed {self.run.seed}"

    def __str__(self) -> str:
        return f"{self.model} on {self.ladder.name}, {self._role}"

    def headline(self, result: dict[str, Any]) -> str:
        if self.is_tuning:
            return f"merit {result['merit']:.3f}"
        return f"{result['span']:g} {self.ladder.unit_for(result['span'])}"

    def execute(self, folder: Path) -> dict[str, Any]:
        run = self.run
        train_if_needed(run, folder, with_curve=not self.is_tuning)
        policy = find_policy(folder, run.env, run.network_options, device=run.device)
        policy.set_random_seed(run.seed)
        runner, scores, merits = runner_for(policy), list[float](), list[float]()
        with fixed_arithmetic(run.threads, run.device):
            for rung in self.rungs:
                score, merit = self._measured(runner, rung)
                scores.append(round(score, 4))
                merits.append(merit)
                if self.is_tuning and score < _HOPELESS_SCORE:
                    break
        if self.is_tuning:
            return {"merit": round(sum(merits) / len(self.rungs), 6)}
        return {"scores": scores, "span": self._span(scores), "device": run.device}

    def _deals(self, rung: Rung) -> tuple[int, int]:
        """How many, and the first one's seed. Each run has its own, so that an interval holds their noise."""
        share = max(min(1, _USUAL_STEPS / longest_episode(self.run.env, rung.options)), _LEAST_SHARE)
        tuning = FIRST_TUNING_SEED + (self.run.seed << 32)
        first = tuning if self.is_tuning else deal_seed(_FIRST_EVALUATION_SEED + self.run.seed, 0)
        return max(10, round(share * self.episodes)), first

    def _measured(self, runner: Runner, rung: Rung) -> tuple[float, float]:
        """The score, and a finer measure that still tells two flawless runs apart."""
        env, (count, first) = self.run.env, self._deals(rung)
        if not self.run.settings.uses_labels:
            returns = Tables(env, count, rung.options, runner.policy).play(runner, first).returns
            return (score := _scaled(returns.mean(), env, rung, count, first)), score
        games, tally = ExpertTables(env, count, rung.options, runner.policy).deal(first), Tally()
        for part in games.parts(max(1, _STEPS_A_PASS // len(games.observations))):
            tally.add(part, part.read_by(runner))
        return tally.score, tally.sampled_score

    def _span(self, scores: list[float]) -> float:
        scored = [
            (rung, score)
            for rung, score in zip(self.rungs, scores, strict=True)
            if rung != self.ladder.longer
        ]
        if self.ladder.held is not None:
            held = (self._held(rung, score) for rung, score in scored if score >= _TELLING_SCORE)
            return round(max(held, default=0.0), 1)
        # A model that never goes back to a rung may forget it, and that takes nothing from its span.
        is_reviewed = self.ladder.config.get("review_share") != 0
        passed = (takewhile if is_reviewed else filter)(lambda each: each[1] >= PASSING_SCORE, scored)
        return max((rung.size for rung, _ in passed), default=0)

    def _held(self, rung: Rung, score: float) -> float:
        if self.run.settings.uses_labels:
            # One fewer plays as well, by elimination. A higher rung tells which it is, if there is one.
            most = rung.size - (rung != self.ladder.rungs[-1])
            return min(resolve_name(str(self.ladder.held))(score, rung.size), most)
        counts = np.unique(np.linspace(0, rung.size, 9).round()).astype(int).tolist()
        own = self.run.env, tuple(rung.options.items()), self.episodes
        scores = [_scripted_score(str(self.ladder.yardstick).format(count), *own) for count in counts]
        # Several may play without a fault, and a model that does so too is known to hold only the fewest.
        rising, firsts = np.unique(np.maximum.accumulate(scores), return_index=True)
        return float(np.interp(score, rising, np.take(counts, firsts)))


def _scaled(mean: float, env_id: str, rung: Rung, episodes: int, first_seed: int) -> float:
    low, high, _ = reference_figures(env_id, rung.options, episodes, first_seed)
    return float((mean - low) / (high - low))


@cache
def _scripted_score(name: str, env_id: str, listed: tuple[tuple[str, Any], ...], episodes: int) -> float:
    options, first = dict(listed), deal_seed(_FIRST_EVALUATION_SEED, 0)
    player = card_envs.scripted(name, env_id, **options)
    played = play_episodes(player, env_id, episodes, 0, False, options, first_seed=first)
    return _scaled(played.returns.mean(), env_id, Rung(0, options), episodes, first)
