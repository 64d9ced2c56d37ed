"""A rollout as minibatches of whole episodes."""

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
        count = self.observations.shape[1]
        if count <= most_tables:
            return [self]
        (steps, places), made = np.divmod(self.choices, count), []
        for tables in np.array_split(np.arange(count), -(-count // most_tables)):
            if len(rows := np.flatnonzero((places >= tables[0]) & (places <= tables[-1]))):
                observations = self.observations[: steps[rows[-1]] + 1].take(tables, 1)
                choices = steps[rows] * len(tables) + places[rows] - tables[0]
                columns = [each.take(rows, 0) for each in self[2:] if each is not None]
                made.append(Minibatch(observations, choices, *columns))
        return made


def minibatches(rollout: Rollout, advantages: Array, count: int) -> list[Minibatch]:
    """Up to `count`, of about as many steps each. Episodes of like length go together, to spare padding."""
    if not rollout.is_choice.any():
        return []
    of_choices = advantages[rollout.is_choice]
    normalised = (advantages - of_choices.mean()) / (of_choices.std() + np.float32(1e-8))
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
