"""Seats around a table."""

from card_envs.engine.compiler.decorators import compiled, inlined
from card_envs.engine.definition.records import Array


@inlined
def left_of(seat: int, places: int, players: int) -> int:
    """The seat `places` (0..players) to the left. A subtraction is much cheaper than a remainder."""
    return seat + places - players if seat + places >= players else seat + places


@inlined
def seat_seen_from(observer: int, seat: int, players: int) -> int:
    """A seat's index in an observation, where 0 is the observer and 1 their left neighbour."""
    return seat - observer if seat >= observer else seat - observer + players


@compiled
def share_of_win(scores: Array, seat: int) -> float:
    """1/k if the seat is among the k with the highest score, else 0."""
    level = 0
    for score in scores:
        if score > scores[seat]:
            return 0.0
        level += 1 if score == scores[seat] else 0
    return 1 / level
