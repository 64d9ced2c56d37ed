"""The rounds of prizes, and every payment to or from the bank."""

import numpy as np

from card_envs.authoring import DECK_SIZE, RANKS, Array, Record, compiled, left_of, record
from card_envs.games.card_lottery.hands import count, first_of, of_rank, only
from card_envs.games.card_lottery.options import CARDS_A_ROUND, PRIZES_A_ROUND

NOBODY = -1

PRIZES = record(
    ("chips", np.int16, (PRIZES_A_ROUND,)),
    ("rank", np.int8, (PRIZES_A_ROUND,)),
    ("seat", np.int8, (PRIZES_A_ROUND,)),  # Whose card matched it, or NOBODY.
    ("paid", np.int8, (PRIZES_A_ROUND,)),
)


@compiled
def pay_bank(state: Record, options: Record, seat: int, chips: int, rewards: Array) -> None:
    """The bank pays if `chips` is negative. Chips that lie on a prize are the bank's until they are won."""
    banker = options.players
    state.chips[seat] -= chips
    state.chips[banker] += chips
    rewards[banker] += chips / options.fund
    if options.reward_chips:
        rewards[seat] -= chips


@compiled
def deal_round(state: Record, options: Record) -> None:
    seat, end = state.position.leader, min(state.dealt + CARDS_A_ROUND * options.players, DECK_SIZE)
    for place in range(state.dealt, end):
        state.new_cards[seat] |= only(state.dealer_deck[place])
        seat = left_of(seat, 1, options.players)
    state.dealt = end


@compiled
def claim(cards: Array, rank: int, first_seat: int, players: int) -> int:
    """Remove the first card of `rank`, from `first_seat` leftward and lowest suit first. Returns whose."""
    for offset in range(players):
        seat = left_of(first_seat, offset, players)
        matching = cards[seat] & of_rank(rank)
        if matching:
            cards[seat] &= ~only(first_of(matching))
            return seat
    return NOBODY


@compiled
def play_round(state: Record, options: Record, rewards: Array) -> None:
    """Deal, turn up the prizes, pay them, and fine the cards that won nothing."""
    deal_round(state, options)
    prizes, face_up, first_seat = state.prizes, state.position.hands, state.position.leader
    first_prize = options.prizes - state.prizes_left - PRIZES_A_ROUND
    for prize in range(PRIZES_A_ROUND):
        rank = int(state.banker_deck[first_prize + prize]) % RANKS
        seat = claim(state.new_cards, rank, first_seat, options.players)
        prizes.rank[prize], prizes.paid[prize] = rank, seat != NOBODY
        if seat != NOBODY:
            pay_bank(state, options, seat, -int(prizes.chips[prize]), rewards)
        else:
            seat = claim(face_up, rank, first_seat, options.players)
        prizes.seat[prize] = seat
    for seat in range(options.players):
        pay_bank(state, options, seat, options.fine * count(state.new_cards[seat]), rewards)
        face_up[seat] |= state.new_cards[seat]
        state.shown |= state.new_cards[seat]
        state.new_cards[seat] = 0
