"""Lottery from above, for analysis: all that is on the table, and another deal that fits."""

import numpy as np

from card_envs.authoring import (
    CARDS,
    DECK_SIZE,
    LOTS,
    MAX_TOKENS,
    TOKEN,
    Array,
    Field,
    Record,
    below,
    cached_kernel,
    category,
    compiled,
    shuffle,
)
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


def true_state(states: Array, options: LotteryOptions) -> dict[str, Array]:
    players = options.players
    places = (np.arange(players) - states["first_seat"][:, np.newaxis]) % players
    return {
        "chips": (states["standing"] - states["pile"])[:, :players],
        "pile": states["pile"][:, :players],
        "rounds_left": states["rounds_left"],
        "first_card": np.take_along_axis(states["decks"][:, FIRST], places, 1),
        "second_card": np.take_along_axis(states["decks"][:, SECOND], places, 1),
    }


@compiled
def redeal(state: Record, options: Record) -> None:
    """Every round is dealt from whole decks, and nobody sees where dealing starts."""
    for dealer in (FIRST, SECOND):
        shuffle(state.streams, CARDS, state.decks[dealer, : options.deck_size])
    state.first_seat = below(state.streams, LOTS, options.players)


def _mark_stakes(states: Array, setups: Array, seat: int, observation: Array, best: Array) -> None:
    options = setups[0].options
    for index in range(len(states)):
        rules.observe(states[index], options, seat, observation)
        best[index, options.max_stake - 1 if is_behind(options, observation) else 0] = True


_stakes_kernel = cached_kernel(_mark_stakes)


def best_actions(
    states: Array, options: LotteryOptions, setup: Array, seat: int, legal: Array, best: Array
) -> None:
    """The expert's stake."""
    _stakes_kernel(states, setup, seat, np.zeros(MAX_TOKENS, TOKEN), best)
