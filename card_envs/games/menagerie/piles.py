"""Stacks and piles.

A seat's cards lie in one row: the pile from bottom to top, then the stack from top to bottom. Turning a card,
or turning the pile over, only moves the boundary between the two.
"""

from card_envs.authoring import DECK_SIZE, RANKS, SUITS, Array, Record, compiled, inlined

NO_CARD = 0


@inlined
def player_count(options: Record) -> int:
    """The mask changes nothing, but shows the compiler that loops over seats are too short to vectorise."""
    return options.players & 15


@inlined
def uncover(state: Record, seat: int) -> None:
    pile = state.pile[seat]
    state.top[seat] = 1 + state.cards[seat, pile - 1] % RANKS if pile > 0 else NO_CARD


@inlined
def turn_card(state: Record, seat: int) -> None:
    if state.pile[seat] == state.held[seat]:
        state.pile[seat] = 0
    state.pile[seat] += 1
    uncover(state, seat)


@compiled
def hand_over(state: Record, giver: int, receiver: int, count: int, rewards: Array) -> None:
    """Put the top `count` cards of the giver's pile under the receiver's stack, the lowest first."""
    if count == 0:
        return
    start, held = state.pile[giver] - count, state.held[giver]
    given, received = state.cards[giver, start:held], state.cards[receiver, state.held[receiver] :]
    for place in range(count):
        received[place] = given[place]
    for place in range(count, len(given)):
        given[place - count] = given[place]
    state.pile[giver] -= count
    state.held[giver] -= count
    state.held[receiver] += count
    uncover(state, giver)
    rewards[giver] -= count / DECK_SIZE
    rewards[receiver] += count / DECK_SIZE


@inlined
def rank_is_shared(state: Record, players: int) -> bool:
    """Whether two players hold a common rank, without which no race can ever come."""
    earlier = left_over = 0
    for seat in range(players):
        left_over |= state.held[seat] % SUITS
    if left_over:  # Somebody holds only a part of a rank.
        return True
    for seat in range(players):
        ranks = 0
        for place in range(state.held[seat]):
            ranks |= 1 << (int(state.cards[seat, place]) % RANKS)
            if ranks & earlier:
                return True
        earlier |= ranks
    return False
