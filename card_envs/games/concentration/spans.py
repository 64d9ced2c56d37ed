"""How many cards a model holds, from how often it names the partner of a card."""

from functools import cache
from math import comb

import numpy as np


@cache
def score_when_holding(held: int, cards: int) -> float:
    """From 0 for guessing to 1, for a player who keeps `held` of `cards` different pairs' cards at random.

    It is asked for the partner of a random card, until one pair is left. It names a partner that it holds,
    and otherwise guesses among the cards that it does not hold.
    """
    lost, right, by_chance, asked = cards - held, 0.0, 0.0, range(3, cards, 2)
    for others in asked:
        right += held / cards
        by_chance += 1 / others
        for rivals in range(
            min(lost, others)
        ):  # Lost cards on the table besides the partner, which is lost too.
            ways = comb(lost - 1, rivals) * comb(held, others - 1 - rivals)
            right += lost / cards * ways / comb(cards - 1, others - 1) / (1 + rivals)
    return (right - by_chance) / (len(asked) - by_chance)


def cards_held(score: float, cards: int) -> float:
    """How many that player keeps, if it scores so. It knows a last card by the others, so that counts."""
    counts = [*range(cards - 1), cards]
    return float(np.interp(score, [score_when_holding(held, cards) for held in counts], counts))
