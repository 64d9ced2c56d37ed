"""Games that the expert plays, and the questions that they put to a model that reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from card_agents.kernels.actions import take_first_legal
from card_agents.kernels.tape import Memory
from card_agents.learners.episodes.minibatches import split_tables
from card_agents.learners.episodes.rollout import Tables
from card_agents.learners.episodes.runners import Runner
from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.policies import NotFiniteError
from card_envs.engine.runtime.truth import best_actions
from card_envs.errors import InputError


class Games(NamedTuple):
    """A *question* is a choice at which some legal action is worse than the best."""

    observations: Array  # [steps, tables, ...], up to the last question.
    questions: Array  # Where they are, counting steps and tables together. The rest have a row for each.
    masks: Array
    labels: Array

    def parts(self, most_tables: int) -> Iterator["Games"]:
        """The games, in even parts of at most so many."""
        for observations, questions, rows in split_tables(self.observations, self.questions, most_tables):
            yield Games(observations, questions, self.masks[rows], self.labels[rows])

    def read_by(self, runner: Runner, is_learning: bool = False) -> Array:
        """The runner's outputs at the questions, from one pass."""
        memory = Memory(self.observations.shape[1])
        outputs = runner.forward(self.observations, memory, self.questions, self.masks, is_learning)
        if not np.isfinite(outputs[:, : self.masks.shape[1]]).all():
            raise NotFiniteError
        return outputs


@dataclass
class Tally:
    """Questions, and how many are answered rightly: by a model's likeliest action, its draw, and a guess."""

    asked: int = 0
    right: int = 0
    by_drawing: float = 0.0
    by_guessing: float = 0.0

    def add(self, games: Games, outputs: Array) -> None:
        """Count a model's outputs at the questions of these games."""
        logits = np.where(games.masks, outputs[:, : games.masks.shape[1]], -np.inf)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        self.asked += len(logits)
        self.right += int(games.labels[np.arange(len(logits)), logits.argmax(1)].sum())
        self.by_drawing += float((odds.sum(1, where=games.labels) / odds.sum(1)).sum())
        self.by_guessing += float((games.labels.sum(1) / games.masks.sum(1)).sum())

    @property
    def score(self) -> float:
        """From 0 for guessing to 1 for no wrong answer."""
        return (self.right - self.by_guessing) / (self.asked - self.by_guessing)

    @property
    def sampled_score(self) -> float:
        """The same, for answers that are drawn."""
        return (self.by_drawing - self.by_guessing) / (self.asked - self.by_guessing)


class ExpertTables(Tables):
    """Tables at which the expert plays."""

    def deal(self, seed: int) -> Games:
        """Table i plays the deal of `seed + i`.

        Each move is drawn evenly from the best ones: the scripted expert's habits give answers away.
        """
        batch, random = self._batch, np.random.default_rng(seed)
        batch.reset(seed)
        live, is_choice, reports = np.ones(batch.size, bool), np.empty(batch.size, bool), batch.reports[0]
        terminated, truncated = reports["terminated"], reports["truncated"]
        tokens, asked = [], []
        while live.any():
            tokens.append(batch.tokens[0])
            if take_first_legal(self._masks, live, batch.actions[0], is_choice):
                best = best_actions(batch)
                counts = best.sum(1)
                firsts = counts.cumsum() - counts
                batch.actions[0] = best.nonzero()[1][firsts + random.integers(counts)]
                tables = np.flatnonzero(live & (counts < self._masks.sum(1)))
                asked.append(((len(tokens) - 1) * batch.size + tables, self._masks[tables], best[tables]))
            batch.step()
            live &= ~(terminated | truncated)
        if not any(len(questions) for questions, _, _ in asked):
            raise InputError("the expert's games have no choice at which one action is better than another")
        questions, masks, labels = map(np.concatenate, zip(*asked, strict=True))
        seen = np.concatenate(tokens[: questions[-1] // batch.size + 1])
        shown = self._padding.observations(self._encode(seen))
        observations = shown.reshape(-1, batch.size, shown.shape[1])
        return Games(observations, questions, self._padding.masks(masks), self._padding.masks(labels))
