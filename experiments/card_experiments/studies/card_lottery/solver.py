"""Card Lottery's endgames, solved exactly for a player among `lowest` opponents."""

from typing import NamedTuple

import numba
import numpy as np

from card_envs.authoring import DECK_SIZE, Array, Record, compiled
from card_envs.games.card_lottery import shedding
from card_envs.games.card_lottery.hands import lowest_of, only
from card_envs.games.card_lottery.options import WAIT
from card_envs.games.card_lottery.players import ME

HORIZON = 48  # Tricks. Cards can go round for ever, so a player who is not out by then counts as lost.
LOST, DRAWN, WON = -1, 0, 1


class Positions(NamedTuple):
    """Tables at which seat 0 is to play a card, in the terms of `true_state`."""

    holder: Array  # [n, card]: 0, or 1 + the seat that holds the card.
    led: Array  # 0 if seat 0 leads, or 1 + the card that it must answer.
    leader: Array

    def take(self, rows: Array) -> "Positions":
        """The positions in `rows`."""
        return Positions(*(column[rows] for column in self))


@compiled
def _choices(position: Record) -> int:
    return position.hands[ME] if position.leader == ME else shedding.replies(position)


@compiled
def _play_on(position: Record, players: int, card: int) -> bool:
    """Play the card, and all that follows up to seat 0's next card. False if the game ends first."""
    if position.leader == ME:
        shedding.lead(position, players, card)
        card = -1
    while True:
        if card < 0:
            replies = shedding.replies(position)
            if replies and position.defender == ME:
                return True
            card = lowest_of(replies) if replies else WAIT
        shedding.defend(position, players, card)
        if shedding.is_over(position, players):
            return False
        if position.leader == ME:
            return True
        shedding.lead(position, players, lowest_of(position.hands[position.leader]))
        card = -1


@compiled
def _result(position: Record, players: int) -> int:
    if position.hands[ME]:
        return LOST
    return WON if shedding.outcome_for(position, players, ME) > 0 else DRAWN


@compiled
def _value(path: Array, untried: Array, players: int, card: int, budget: int) -> tuple[int, int]:
    """The best result that can follow `card` at `path[0]`, by depth-first search, and the budget left."""
    best, depth, untried[0] = LOST, 0, only(card)
    while depth >= 0 and best < WON and budget > 0:
        if not untried[depth]:
            depth -= 1
            continue
        card = lowest_of(untried[depth])
        untried[depth] &= ~only(card)
        path[depth + 1], budget = path[depth], budget - 1
        if _play_on(path[depth + 1], players, card):
            depth += 1
            untried[depth] = _choices(path[depth])
        else:
            best = max(best, _result(path[depth + 1], players))
    return best, budget


@numba.njit
def _solve(positions: Positions, players: int, budgets: Array, path: Array) -> tuple[Array, Array]:
    legal, results = np.zeros(positions.holder.shape, np.bool_), np.zeros(positions.holder.shape, np.int8)
    untried, start = np.zeros(len(path), np.int64), path[0]
    for row in range(len(legal)):
        start.hands[:] = 0
        for card in range(DECK_SIZE):
            if positions.holder[row, card]:
                start.hands[positions.holder[row, card] - 1] |= only(card)
        start.leader, start.led = positions.leader[row], positions.led[row] - 1
        start.defender, start.tricks_left = ME, HORIZON
        choices, budget = _choices(start), budgets[row]
        for card in range(DECK_SIZE):
            if choices & only(card):
                legal[row, card] = True
                results[row, card], budget = _value(path, untried, players, card, budget)
        if budget <= 0:
            results[row] = DRAWN
    return legal, results


def solve(positions: Positions, players: int, budgets: Array) -> tuple[Array, Array]:
    """Which cards are legal, and the best result that each leaves within reach. Both are `[n, card]`.

    Where a position takes more than its budget of moves to solve, all its cards count as `DRAWN`.
    """
    return _solve(positions, players, budgets, np.zeros(HORIZON + 2, shedding.POSITION))
