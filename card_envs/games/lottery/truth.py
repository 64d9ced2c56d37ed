"""Lottery from above, for analysis: all that is on the table, and another deal that fits."""

import numpy as np

from card_envs.engine.cards import DECK_SIZE
from card_envs.engine.fields import TOKEN, Field, category
from card_envs.engine.jit import compiled
from card_envs.engine.loading import cached_kernel
from card_envs.engine.records import MAX_TOKENS, Array, Record
from card_envs.engine.streams import CARDS, LOTS, below, shuffle
from card_envs.games.lottery import rules
from card_envs.games.lottery.options import FIRST, SECOND, LotteryOptions
from card_envs.games.lottery.players import is_behind


def fields(options: LotteryOptions) -> list[Field]:
    seats = ("seat", options.players)
    return [
        *(field for field in options.fields() if field.name in ("chips", "pile", "rounds_left")),
        category("first_card", DECK_SIZE, "The first card that the seat will get in the next round.", seats),
        category("second_card", DECK_SIZE, "The second card that it will get.", seats),
    ]


def true_state(tables: Array, options: LotteryOptions) -> dict[str, Array]:
    players = options.players
    places = (np.arange(players) - tables["first_seat"][:, np.newaxis]) % players
    return {
        "chips": (tables["standing"] - tables["pile"])[:, :players],
        "pile": tables["pile"][:, :players],
        "rounds_left": tables["rounds_left"],
        "first_card": np.take_along_axis(tables["decks"][:, FIRST], places, 1),
        "second_card": np.take_along_axis(tables["decks"][:, SECOND], places, 1),
    }


@compiled
def redeal(table: Record, options: Record) -> None:
    """Every round is dealt from whole decks, and nobody sees where dealing starts."""
    for dealer in (FIRST, SECOND):
        shuffle(table.streams, CARDS, table.decks[dealer, : options.deck_size])
    table.first_seat = below(table.streams, LOTS, options.players)


def _mark_stakes(tables: Array, setups: Array, seat: int, observation: Array, best: Array) -> None:
    options = setups[0].options
    for index in range(len(tables)):
        rules.observe(tables[index], options, seat, observation)
        best[index, options.max_stake - 1 if is_behind(options, observation) else 0] = True


_stakes_kernel = cached_kernel(_mark_stakes)


def best_actions(
    tables: Array, options: LotteryOptions, setup: Array, seat: int, legal: Array, best: Array
) -> None:
    """The expert's stake."""
    _stakes_kernel(tables, setup, seat, np.zeros(MAX_TOKENS, TOKEN), best)
