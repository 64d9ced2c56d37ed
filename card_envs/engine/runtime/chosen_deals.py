"""A deal that the user chooses through the options of `reset`."""

import difflib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from card_envs.engine.definition.layout import CHOSEN_DEAL
from card_envs.engine.definition.options import is_integer
from card_envs.engine.definition.records import Array
from card_envs.engine.helpers.cards import DECK_SIZE, card_name
from card_envs.errors import InputError

RESET_OPTIONS = ("decks", "first_seat")
_CARD_BY_NAME = {
    spelling: card
    for card in range(DECK_SIZE)
    for spelling in (card_name(card), card_name(card).replace("10", "T"))
}


def parse_card(card: Any) -> int:
    """A card's number, from its name or its number."""
    if is_integer(card) and 0 <= card < DECK_SIZE:
        return int(card)
    if isinstance(card, str) and card.isascii() and card.strip().upper() in _CARD_BY_NAME:
        return _CARD_BY_NAME[card.strip().upper()]
    raise InputError(f"{card!r} is not a card: write a rank and a suit, such as 2C, 10H or AS, or give 0..51")


def own_reset_options(given: Any, game_options: Collection[str]) -> Any:
    """Without other libraries' options, such as Minari's. What looks meant for us stays, to be refused."""
    if not isinstance(given, Mapping):
        return given
    return {
        key: value
        for key, value in given.items()
        if key in game_options
        or key == "seed"
        or difflib.get_close_matches(str(key).lower(), RESET_OPTIONS, cutoff=0.75)
    }


def chosen_deal(choice: Mapping[str, Any] | None, decks: Sequence[Sequence[int]], players: int) -> Array:
    """Check `reset`'s options against a game's decks, and pack them for its `deal`."""
    choice = {} if choice is None else choice
    if not isinstance(choice, Mapping):
        raise InputError(f"reset options got {choice!r}; they take a dict with decks or first_seat")
    for key in choice:
        if key not in RESET_OPTIONS:
            raise InputError(f"unknown reset option {key!r}; the options are decks and first_seat")
    chosen = np.zeros(1, CHOSEN_DEAL)
    first_seat = choice.get("first_seat")
    if first_seat is not None and not (is_integer(first_seat) and 0 <= first_seat < players):
        raise InputError(f"reset option first_seat got {first_seat!r}; it takes a seat in 0..{players - 1}")
    chosen["first_seat"] = -1 if first_seat is None else first_seat
    for number, cards in enumerate(_top_cards(choice.get("decks", []), decks)):
        chosen["counts"][0, number] = len(cards)
        chosen["cards"][0, number, : len(cards)] = cards
    return chosen


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _top_cards(tops: Any, decks: Sequence[Sequence[int]]) -> list[list[int]]:
    if not _is_list(tops) or not all(map(_is_list, tops)):
        raise InputError(
            f'reset option decks got {tops!r}; it takes a list of lists, such as [["AS", "10H"]]'
        )
    if len(tops) > len(decks):
        raise InputError(f"reset option decks got {len(tops)} decks; this game has {len(decks)}")
    parsed = [[parse_card(card) for card in top] for top in tops]
    for number, cards in enumerate(parsed):
        for card in Counter(cards) - Counter(decks[number]):
            raise InputError(
                f"reset option decks has {cards.count(card)} of {card_name(card)} in deck {number}, "
                f"which holds {list(decks[number]).count(card)}"
            )
    return parsed
