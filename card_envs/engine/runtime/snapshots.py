"""Saving a batch at one moment, and going on from there."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.errors import InputError

if TYPE_CHECKING:
    from card_envs.engine.runtime.batch import Batch


@dataclass(frozen=True)
class Snapshot:
    """A batch at one moment. It fits any batch with the same game, options and seating, and the same
    size unless it is of one table, which then fills them all."""

    fit: tuple[Any, ...]
    arrays: tuple[bytes, ...]
    opponents: tuple[Any, ...]
    returns: tuple[float, ...] | None = None  # Each episode's rewards so far, if the adapter adds them up.
    adapter: Any = None  # What an adapter keeps besides, such as whose turn it is.


def restore_arrays(arrays: Sequence[Array], saved: Sequence[bytes]) -> None:
    """Fill each array from what its `tobytes` gave."""
    for array, content in zip(arrays, saved, strict=True):
        array[...] = np.frombuffer(content, array.dtype).reshape(array.shape)


def _fit(batch: "Batch") -> tuple[Any, ...]:
    setup = batch.setup[0]
    seating = (
        setup["kind"].tobytes(),
        setup["parameter"].tobytes(),
        *(each.identity for each in batch.opponents),
    )
    records = (str(batch.states.dtype), str(batch.memories.dtype))
    return batch.variant.game.name, batch.size, batch.variant.options.integers(), seating, records


def _arrays(batch: "Batch") -> tuple[Array, ...]:
    """Policy opponents answer as soon as they are shown a step, so their actions are state too."""
    return batch.states, batch.memories, batch.actions[1 : None if batch.opponents else 1]


def restored_returns(batch: "Batch", snapshot: Snapshot) -> Array:
    """Each table's return so far, once `snapshot` has been restored. It is NaN where that does not say."""
    return np.where(batch.states["steps"] == 0, 0.0, snapshot.returns or np.nan)


def take_snapshot(batch: "Batch") -> Snapshot:
    """A snapshot of every table."""
    batch.require_dealt()
    arrays = tuple(array.tobytes() for array in _arrays(batch))
    return Snapshot(_fit(batch), arrays, copy.deepcopy(tuple(each.caller.state for each in batch.opponents)))


def restore_snapshot(batch: "Batch", snapshot: Snapshot) -> None:
    """Go on from a snapshot. One that does not fit is refused, and changes nothing."""
    if not isinstance(snapshot, Snapshot):
        raise InputError(f"set_state takes what get_state returned; got {type(snapshot).__name__}")
    aspects = ("game", "number of tables", "set of options", "set of opponents", "release of card-envs")
    for aspect, theirs, ours in zip(aspects, snapshot.fit, _fit(batch), strict=True):
        if theirs != ours and not (aspect == "number of tables" and theirs == 1):
            raise InputError(f"this snapshot was taken with another {aspect}")
    copies = batch.size // snapshot.fit[1]
    tables, memories, actions = snapshot.arrays
    actions = np.frombuffer(actions, batch.actions.dtype).repeat(copies).tobytes()  # By agent.
    restore_arrays(_arrays(batch), (tables * copies, memories * copies, actions))
    for opponent, state in zip(batch.opponents, snapshot.opponents, strict=True):
        opponent.caller.state = state and tuple(part.repeat(copies, axis=1) for part in state)
    batch.is_dealt = True
    batch.observe()
