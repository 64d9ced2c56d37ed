"""Menagerie from above, for analysis: all that is on the table."""

import numpy as np

from card_envs.engine.cards import DECK_SIZE, RANKS
from card_envs.engine.fields import Field, category, quantity
from card_envs.engine.records import Array
from card_envs.games.menagerie.options import NAME_COUNT, MenagerieOptions

_AS_OBSERVED = ("phase", "flipper", "tick", "stack", "pile", "flips_left")


def fields(options: MenagerieOptions) -> list[Field]:
    seats, cards = ("seat", options.players), ("card", DECK_SIZE)
    return [
        category("holder", options.players, "The seat that holds the card.", cards),
        quantity(
            "place", 0, DECK_SIZE - 1, "Its place there: the pile from the bottom, then the stack.", cards
        ),
        category("name", 1 + NAME_COUNT, "0 before it is picked, else 1 + the name's action.", seats),
        category("top", 1 + RANKS, "0 no face-up card, else 1 + its true rank.", seats),
        category("has_called", 2, "1 if the seat has a call under way in this window.", seats),
        *(field for field in options.fields() if field.name in _AS_OBSERVED),
    ]


def true_state(tables: Array, options: MenagerieOptions) -> dict[str, Array]:
    name, top, called, held, pile = (
        tables[key][:, : options.players] for key in ("name", "top", "called", "held", "pile")
    )
    table, seat, place = np.nonzero(np.arange(DECK_SIZE) < held[..., np.newaxis])
    holders, places = np.zeros((2, len(tables), DECK_SIZE), np.int64)
    cards = tables["cards"][table, seat, place]
    holders[table, cards], places[table, cards] = seat, place
    return {
        "holder": holders,
        "place": places,
        "name": name,
        "top": top,
        "has_called": (called != 0) & ~tables["over"][:, np.newaxis],
        "phase": tables["phase"],
        "flipper": tables["flipper"],
        "tick": tables["tick"],
        "stack": held - pile,
        "pile": pile,
        "flips_left": options.max_flips - tables["flips"],
    }
