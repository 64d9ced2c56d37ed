"""Teaching a task of sequences by the learner that reads the expert's games, and scoring it."""

from collections.abc import Iterator

import numpy as np
from gymnasium.spaces import Discrete
from scipy.special import log_softmax

from card_agents.learners.episodes.expert_games import Games
from card_agents.learners.episodes.runners import Runner
from card_agents.policies.network_policy import NetworkPolicy
from card_envs.engine.definition.fields import TOKEN, Fields, category
from card_envs.engine.definition.records import Array
from card_experiments.studies.transfer.sequences import UNASKED, Batch, SequenceTask

# A step shows its token and those just before it, which amounts to the short convolution that Arora et al.
# (2024) put before every layer. Otherwise a model of one layer could not join a key to the value after it.
SHOWN = 3


def spaces(task: SequenceTask) -> tuple[Fields, Discrete]:
    """What a model observes and answers. Before a sequence's start it sees 0."""
    tokens = category("tokens", task.vocabulary + 1, "1 + each token, newest first", per=("lag", SHOWN))
    return Fields([tokens], "tokens"), Discrete(task.vocabulary)


def as_games(batch: Batch, vocabulary: int) -> Games:
    """Each answer is a question, at which every token is legal."""
    padded = np.pad(batch.tokens.astype(TOKEN) + 1, ((SHOWN - 1, 0), (0, 0)))
    observations = np.stack([padded[SHOWN - 1 - lag : len(padded) - lag] for lag in range(SHOWN)], -1)
    questions = np.flatnonzero(batch.answers != UNASKED)
    labels = np.zeros((len(questions), vocabulary), bool)
    labels[np.arange(len(questions)), batch.answers.ravel()[questions]] = True
    return Games(observations, questions, np.ones_like(labels), labels)


class Sequences:
    """The learner's lessons: fresh batches, with no curriculum."""

    score = 0.0

    def __init__(self, task: SequenceTask, seed: int) -> None:
        self._batches, self._vocabulary = (
            task.batches(np.random.default_rng(seed), "training"),
            task.vocabulary,
        )

    def draw(self, policy: NetworkPolicy) -> tuple[int, Games]:
        return 0, as_games(next(self._batches), self._vocabulary)

    def note(self, rung: int, games: Games, logits: Array) -> None:
        pass


def measured(runner: Runner, batches: Iterator[Batch], vocabulary: int) -> dict[str, float]:
    """The accuracy and the loss in bits, and the loss on any marked answers."""
    hits, losses, marked = [], [], []
    for batch in batches:
        games = as_games(batch, vocabulary)
        log_probs = log_softmax(games.read_by(runner)[:, :vocabulary], 1)
        hits.append(log_probs.argmax(1) == games.labels.argmax(1))
        losses.append(-log_probs[games.labels] / np.log(2))
        if batch.is_marked is not None:
            marked.append(losses[-1][batch.is_marked.ravel()[games.questions]])
    found = {"accuracy": hits, "loss": losses, "marked_loss": marked}
    return {name: float(np.concatenate(parts).mean()) for name, parts in found.items() if parts}
