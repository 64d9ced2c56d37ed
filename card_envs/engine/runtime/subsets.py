"""Stepping some tables of a batch, for trainers that leave the others standing."""

import copy

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.engine.runtime.batch import Batch

_BY_TABLE = ("states", "memories")
_BY_SEAT_AND_TABLE = ("actions", "tokens", "masks", "reports")


def step_only(batch: Batch, which: Array) -> None:
    """Play `batch.actions` at the tables that `which` marks: they are copied out, stepped, and put back."""
    if which.all():
        batch.step()
        return
    part, tables = copy.copy(batch), np.flatnonzero(which)
    part.size, part.opponents = len(tables), [opponent.at(tables) for opponent in batch.opponents]
    for name in (*_BY_TABLE, *_BY_SEAT_AND_TABLE):
        setattr(part, name, getattr(batch, name).take(tables, axis=int(name in _BY_SEAT_AND_TABLE)))
    part._gather_arrays()
    part.step()
    batch.tokens = batch.tokens.copy()  # The old array may have been handed out.
    for name in _BY_TABLE:
        getattr(batch, name)[tables] = getattr(part, name)
    for name in _BY_SEAT_AND_TABLE:
        getattr(batch, name)[:, tables] = getattr(part, name)
    for opponent, stepped in zip(batch.opponents, part.opponents, strict=True):
        opponent.take_back(tables, stepped)
