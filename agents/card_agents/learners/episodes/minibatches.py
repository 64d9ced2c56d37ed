"""A rollout as minibatches of whole episodes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from card_agents.learners.episodes.rollout import Rollout
from card_envs.engine.definition.records import Array


class Minibatch(NamedTuple):
    """After the observations, `[steps, tables, ...]`, each array has a row for each choice."""

    observations: Array
    choices: Array  # Where they are, counting steps and tables together.
    masks: Array
    actions: Array
    log_probs: Array
    advantages: Array  # Normalised over the rollout, since a minibatch is no fair sample of it.
    returns: Array
    labels: Array | None = None

    def parts(self, most_tables: int) -> list["Minibatch"]:
        """Itself, in as few even parts as have at most so many tables each."""
        if self.observations.shape[1] <= most_tables:
            return [self]
        return [
            Minibatch(observations, choices, *(each.take(rows, 0) for each in self[2:] if each is not None))
            for observations, choices, rows in split_tables(self.observations, self.choices, most_tables)
        ]


def split_tables(
    observations: Array, choices: Array, most_tables: int
) -> Iterator[tuple[Array, Array, Array]]:
    """For as few even parts as have at most so many tables: its observations, its choices, and their rows."""
    count = observations.shape[1]
    steps, places = np.divmod(choices, count)
    for tables in np.array_split(np.arange(count), -(-count // most_tables)):
        if len(rows := np.flatnonzero((places >= tables[0]) & (places <= tables[-1]))):
            own = steps[rows] * len(tables) + places[rows] - tables[0]
            yield observations[: steps[rows[-1]] + 1].take(tables, 1), own, rows


def _standardised(values: Array, sample: Array) -> Array:
    return ((values - sample.mean()) / (sample.std() + np.float32(1e-8))).astype(np.float32)


def _credit_from_returns(rollout: Rollout) -> Array:
    """Each episode's return, over k for its k-th choice, standardised.

    It shows what a short horizon hides. Spread evenly, it would be too faint for a choice that is made once.
    """
    credit = _standardised(rollout.returns, rollout.returns) / rollout.is_choice.cumsum(0).clip(1)
    return _standardised(credit, credit[rollout.is_choice])


def minibatches(
    rollout: Rollout, advantages: Array, count: int, episode_weight: float = 0
) -> list[Minibatch]:
    """Up to `count`, of about as many steps each. Episodes of like length go together, to spare padding."""
    if not rollout.is_choice.any():
        return []
    normalised = _standardised(advantages, advantages[rollout.is_choice])
    if episode_weight:
        normalised += episode_weight * _credit_from_returns(rollout)
    columns = [rollout.masks, rollout.actions, rollout.log_probs, normalised, rollout.values + advantages]
    columns += [] if rollout.labels is None else [rollout.labels]
    columns = [column.reshape(-1, *column.shape[2:]) for column in columns]
    order = np.argsort(rollout.lengths, kind="stable")
    ends, made = rollout.lengths[order].cumsum(), []
    for tables in np.split(order, np.searchsorted(ends, ends[-1] * np.arange(1, count) / count, "right")):
        decisions, places = rollout.is_choice[:, tables].nonzero()
        if len(decisions):
            steps, rows = rollout.decision_steps[decisions], decisions * len(order) + tables[places]
            observations = rollout.observations[: steps[-1] + 1].take(tables, 1)
            made.append(
                Minibatch(
                    observations, steps * len(tables) + places, *(each.take(rows, 0) for each in columns)
                )
            )
    return made
