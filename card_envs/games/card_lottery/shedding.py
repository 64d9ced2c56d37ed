"""The shedding game. The table plays it for real, and the expert plays it in its head."""

import numpy as np

from card_envs.authoring import Record, compiled, inlined, left_of, record
from card_envs.games.card_lottery.hands import below_in_suit, count, only, ranked_above
from card_envs.games.card_lottery.options import BEATEN, MAX_PLAYERS, TAKEN, THROWN_BACK, WAIT

POSITION = record(
    ("hands", np.int64, (MAX_PLAYERS,)),
    ("leader", np.int64),
    ("defender", np.int64),
    ("led", np.int64),  # While it awaits its answer, it is in no hand.
    ("tricks_left", np.int64),
)


@inlined
def next_with_cards(position: Record, players: int, seat: int) -> int:
    """`seat` if it has cards, or else the nearest on its left that has."""
    for _ in range(players):
        if position.hands[seat]:
            break
        seat = left_of(seat, 1, players)
    return seat


@compiled
def lead(position: Record, players: int, card: int) -> None:
    position.hands[position.leader] &= ~only(card)
    position.led = card
    position.defender = next_with_cards(position, players, left_of(position.leader, 1, players))


@inlined
def replies(position: Record) -> int:
    """The cards among which the defender must choose. With none, they take the card."""
    hand = position.hands[position.defender]
    higher = hand & ranked_above(position.led)
    return higher if higher else hand & below_in_suit(position.led)


@compiled
def defend(position: Record, players: int, reply: int) -> int:
    """End the trick, and return its outcome."""
    hands, defender = position.hands, position.defender
    if reply == WAIT:
        outcome, next_leader = TAKEN, left_of(defender, 1, players)
        hands[defender] |= only(position.led)
    else:
        outcome, next_leader = BEATEN, defender
        hands[defender] &= ~only(reply)
        if only(reply) & below_in_suit(position.led):
            outcome = THROWN_BACK
            hands[position.leader] |= only(position.led) | only(reply)
    position.leader = next_with_cards(position, players, next_leader)
    position.tricks_left -= 1
    return outcome


@inlined
def is_over(position: Record, players: int) -> bool:
    holders = 0
    for seat in range(players):
        holders += 1 if position.hands[seat] else 0
    return holders <= 1 or position.tricks_left <= 0


@compiled
def has_lost(position: Record, players: int, seat: int) -> bool:
    """Whether, in a game that is over, the seat holds cards and nobody holds more."""
    held = count(position.hands[seat])
    for other in range(players):
        if count(position.hands[other]) > held:
            return False
    return held > 0


@compiled
def outcome_for(position: Record, players: int, seat: int) -> float:
    """The losers share -1 and the others +1, unless nobody or everybody loses."""
    losers = 0
    for other in range(players):
        losers += 1 if has_lost(position, players, other) else 0
    if losers == 0 or losers == players:
        return 0.0
    return -1 / losers if has_lost(position, players, seat) else 1 / (players - losers)
