"""What lies behind a batch's observations, from the game's module `truth`. It is for analysis and labels."""

from typing import Any

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seeds import random_seed, table_seeds


def true_state(batch: Batch) -> dict[str, Array]:
    """The game's true state, with a row for each table."""
    batch.require_dealt()
    state = batch.variant.game.truth("true_state")(batch.states, batch.variant.options)
    return {name: np.array(state[name], np.int64) for name in batch.variant.true_fields("tokens")}


def redeal(batch: Batch, seed: Any) -> None:
    """Redraw what the learner has not seen. Table i is reseeded with `seed + i`."""
    batch.require_dealt()
    seeds = [random_seed() if each is None else each for each in table_seeds(seed, batch.size)]
    batch.kernels.redeal(batch.states, batch.memories, batch.setup, np.array(seeds, np.uint64))
    if batch.variant.game.offers("truth", "refit_players"):
        batch.variant.game.truth("refit_players")(batch.states, batch.memories, batch.setup, batch.knowledge)


def action_values(batch: Batch, seat: int) -> Array:
    """`[table, action]`: exact values for a seat, where the game has a solver."""
    batch.require_dealt()
    return batch.variant.game.truth("action_values")(batch.states, batch.variant.options, batch.setup, seat)


def regrets(values: Array) -> Array:
    """What each action loses to the best of these `action_values`. A gap of mere rounding is none."""
    lost = np.fmax.reduce(values, axis=-1, keepdims=True) - values
    return lost * (lost > 1e-9)


def best_actions(batch: Batch) -> Array:
    """`[table, action]`: True for each action that `expert` would hold best in the learner's place.

    It goes by what that seat has been shown in this episode. A row is never empty, and never illegal.
    """
    batch.require_dealt()
    seat, mark = batch.seats[0], batch.variant.game.truth("best_actions")
    legal = batch.masks[0, :, : batch.setup["wait"][0, seat] + 1].astype(bool)
    best = np.zeros_like(legal)
    mark(batch.states, batch.variant.options, batch.setup, seat, legal, best)
    return np.where(legal.sum(axis=1, keepdims=True) == 1, legal, best)
