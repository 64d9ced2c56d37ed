"""The rules of Lottery. One step is one round."""

import numpy as np

from card_envs.authoring import (
    CARDS,
    DECK_SIZE,
    RANKS,
    Array,
    Record,
    below,
    color_of,
    compiled,
    draw_first_seat,
    inlined,
    left_of,
    share_of_win,
    shuffle_deck,
    state_record,
)
from card_envs.games.lottery.options import FIRST, MAX_PLAYERS, SECOND, SPLIT_SUITS

STATE = state_record(
    ("rounds_left", np.int32),
    ("stake", np.int32),
    ("first_seat", np.int32),
    ("standing", np.int32, (MAX_PLAYERS,)),  # The balance plus the pile, so staking leaves it unchanged.
    ("pile", np.int32, (MAX_PLAYERS,)),
    ("rank", np.int8, (2, MAX_PLAYERS)),  # By dealer and seat, as observed: 0 before the first round.
    ("color", np.int8, (2, MAX_PLAYERS)),
    ("decks", np.int8, (2, DECK_SIZE)),
)


@compiled
def deal(state: Record, options: Record, chosen: Record) -> None:
    for dealer in (FIRST, SECOND):
        deck = state.decks[dealer, : options.deck_size]
        for suit in range(options.deck_size // RANKS):
            two = RANKS * (SPLIT_SUITS[dealer][suit] if options.split_deck else suit)
            for rank in range(RANKS):
                deck[suit * RANKS + rank] = two + rank
        shuffle_deck(state.streams, deck, chosen, dealer)
    state.first_seat = draw_first_seat(state.streams, options.players, chosen)
    state.rounds_left = options.rounds


@inlined
def finished(state: Record, options: Record, seat: int) -> bool:
    return state.rounds_left == 0


@inlined
def attends(state: Record, options: Record, seat: int) -> bool:
    return True


@inlined
def legal(state: Record, options: Record, seat: int, mask: Array) -> None:
    mask[: options.max_stake + 1] = 1


@inlined
def observe(state: Record, options: Record, seat: int, observation: Array) -> None:
    at = options.at
    for offset in range(options.players):
        other = left_of(seat, offset, options.players)
        observation[at.chips + offset] = state.standing[other] - state.pile[other]
        observation[at.pile + offset] = state.pile[other]
        observation[at.first_rank + offset] = state.rank[FIRST, other]
        observation[at.first_color + offset] = state.color[FIRST, other]
        observation[at.second_rank + offset] = state.rank[SECOND, other]
        observation[at.second_color + offset] = state.color[SECOND, other]
    observation[at.rounds_left], observation[at.stake] = state.rounds_left, state.stake


@compiled
def agreed_stake(actions: Array, abstain: int) -> int:
    """The lower median of the proposals, or 1 if there are none."""
    proposals = 0
    for action in actions:
        proposals += 1 if action != abstain else 0
    median = abstain
    for action in actions:
        if action < median:
            no_higher = 0
            for other in actions:
                no_higher += 1 if other <= action else 0
            if 2 * no_higher >= proposals:
                median = action
    return 1 if median == abstain else 1 + median


@compiled
def give_cards(state: Record, options: Record, dealer: int) -> None:
    deck = state.decks[dealer]
    for place in range(options.players):
        seat = left_of(state.first_seat, place, options.players)
        state.rank[dealer, seat] = 1 + deck[place] % RANKS
        state.color[dealer, seat] = 1 + color_of(deck[place])


@compiled
def reshuffle(state: Record, options: Record, dealer: int) -> None:
    """Only as far down as the next round will reach."""
    deck = state.decks[dealer]
    for place in range(options.players):
        other = place + below(state.streams, CARDS, options.deck_size - place)
        deck[place], deck[other] = deck[other], deck[place]


@inlined
def pay(state: Record, payer: int, receiver: int, chips: int) -> None:
    state.standing[payer] -= chips
    state.standing[receiver] += chips


@inlined
def matches(state: Record, seat: int, owner: int) -> bool:
    return state.rank[FIRST, seat] == state.rank[SECOND, owner]


@compiled
def settle_pile(state: Record, players: int, owner: int) -> None:
    """Everything that follows from `owner`'s second card. No pile's settlement depends on another's."""
    claimants = 0
    for seat in range(players):
        claimants += 1 if matches(state, seat, owner) else 0
    if claimants == 0:
        return
    if matches(state, owner, owner):
        state.pile[owner] = 0
        for seat in range(players):
            pay(state, seat, owner, 1)
    share = state.pile[owner] // claimants
    state.pile[owner] -= share * claimants
    for seat in range(players):
        if matches(state, seat, owner):
            color_chip = 1 if state.color[FIRST, seat] == state.color[SECOND, owner] else 0
            pay(state, owner, seat, share + color_chip)


@compiled
def advance(state: Record, options: Record, actions: Array, rewards: Array) -> None:
    players = options.players
    state.stake = agreed_stake(actions[:players], options.max_stake)
    for seat in range(players):
        state.pile[seat] += state.stake
        rewards[seat] = -state.standing[seat]
    for dealer in (FIRST, SECOND):
        give_cards(state, options, dealer)
        reshuffle(state, options, dealer)
    for owner in range(players):
        settle_pile(state, players, owner)
    state.rounds_left -= 1
    if state.rounds_left == 0:
        state.pile[:] = 0
    for seat in range(players):
        if options.reward_chips:
            rewards[seat] += state.standing[seat]
        else:
            rewards[seat] = share_of_win(state.standing[:players], seat) if state.rounds_left == 0 else 0.0


@compiled
def measure(state: Record, options: Record, seat: int, metrics: Array) -> None:
    metrics[0], metrics[1] = state.standing[seat], share_of_win(state.standing[: options.players], seat)
