"""How often each prize of a game is paid, for a banker who counts no cards."""

from fractions import Fraction
from math import comb

from card_envs.authoring import DECK_SIZE, SUITS
from card_envs.games.card_lottery.options import CARDS_A_ROUND, PRIZES_A_ROUND


def _chance_of_drawing(hits: int, draws: int, copies: int, deck: int) -> Fraction:
    if hits > draws:
        return Fraction(0)
    return Fraction(comb(copies, hits) * comb(deck - copies, draws - hits), comb(deck, draws))


def _chance_paid(dealt: int, earlier: int) -> Fraction:
    """A prize is paid if more cards of its rank are dealt than the round's `earlier` prizes use up."""
    return sum(
        (
            _chance_of_drawing(rivals, earlier, SUITS - 1, DECK_SIZE - 1)
            * _chance_of_drawing(cards, dealt, SUITS, DECK_SIZE)
            for rivals in range(earlier + 1)
            for cards in range(rivals + 1, SUITS + 1)
        ),
        Fraction(0),
    )


def chances_paid(players: int) -> list[Fraction]:
    """For every prize of the game, in the order laid."""
    full_round = CARDS_A_ROUND * players
    return [
        _chance_paid(min(full_round, cards_left), earlier)
        for cards_left in range(DECK_SIZE, 0, -full_round)
        for earlier in range(PRIZES_A_ROUND)
    ]
