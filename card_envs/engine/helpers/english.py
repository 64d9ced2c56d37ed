"""Pieces of plain English, for games that narrate themselves."""

from collections.abc import Iterable, Sequence
from typing import SupportsIndex

from card_envs.engine.helpers.cards import RANK_NAMES, RANKS, card_name

RANK_WORDS = (
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "jack",
    "queen",
    "king",
    "ace",
)
SUIT_WORDS = ("clubs", "diamonds", "hearts", "spades")
COLOR_WORDS = ("black", "red")
_SUIT_SIGNS = "♣♦♥♠"


def a_card(*words: str) -> str:
    """Such as "a red king" or "an ace"."""
    return " ".join(["an" if words[0][0] in "aeiou" else "a", *words])


def who(offset: SupportsIndex) -> str:
    """A seat as an observation counts it: 0 is the reader, and 1 their left neighbour."""
    return f"player {offset}" if offset else "you"


def company(players: int) -> str:
    """The sentence that explains `who`."""
    if players == 1:
        return "You play alone."
    if players == 2:
        return "You play against player 1."
    return f"You play against players 1 to {players - 1}. Player 1 is on your left, and play goes that way."


def sentence(text: str) -> str:
    """With a capital letter and a full stop."""
    return f"{text[0].upper()}{text[1:]}."


def counted(count: int, noun: str) -> str:
    """Such as "1 card" or "3 cards"."""
    return f"{count} {noun}{'' if abs(count) == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    """The items with commas between them, or "none"."""
    return ", ".join(map(str, items)) or "none"


def by_seat(values: Iterable[object], names: Sequence[str] | None = None) -> str:
    """Such as "3 for you, 0 for player 1"."""
    return listed(f"{value} for {names[seat] if names else who(seat)}" for seat, value in enumerate(values))


def winners(standings: Iterable[int]) -> str:
    """The sentence that names the seats with the highest standing."""
    values = list(standings)
    best = [who(offset) for offset, value in enumerate(values) if value == max(values)]
    return sentence(" and ".join(best) + (" won" if len(best) == 1 else " share the win"))


def card_spellings(card: int) -> list[str]:
    """Other ways to write a card than `card_name`."""
    suit, rank = divmod(card, RANKS)
    in_words = [f"{name} of {SUIT_WORDS[suit]}" for name in (RANK_NAMES[rank], RANK_WORDS[rank])]
    return [*in_words, RANK_NAMES[rank] + _SUIT_SIGNS[suit], card_name(card).replace("10", "T")]
