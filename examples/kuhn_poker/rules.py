import numpy as np

from card_envs.authoring import Array, Record, compiled, draw_first_seat, shuffle_deck, state_record

from . import BET, DECK, JACK, PASS, WAIT

STATE = state_record(
    ("deck", np.int8, (3,)),  # Seat 0's card, seat 1's, and the one that is left.
    ("mover", np.int64),
    ("moves", np.int8, (3,)),  # 0, or 1 + the action.
    ("made", np.int64),
    ("over", np.bool_),
)


@compiled
def deal(state: Record, options: Record, chosen: Record) -> None:
    for place in range(3):
        state.deck[place] = DECK[place]
    shuffle_deck(state.streams, state.deck, chosen, 0)
    state.mover = draw_first_seat(state.streams, 2, chosen)


@compiled
def finished(state: Record, options: Record, seat: int) -> bool:
    return state.over


@compiled
def attends(state: Record, options: Record, seat: int) -> bool:
    return seat == state.mover


@compiled
def legal(state: Record, options: Record, seat: int, mask: Array) -> None:
    mask[PASS] = mask[BET] = seat == state.mover
    mask[WAIT] = seat != state.mover


@compiled
def observe(state: Record, options: Record, seat: int, observation: Array) -> None:
    observation[options.at.card] = state.deck[seat] - JACK
    for move in range(3):
        observation[options.at.moves + move] = state.moves[move]


@compiled
def pay(state: Record, winner: int, chips: int, rewards: Array) -> None:
    rewards[winner], rewards[1 - winner] = chips, -chips
    state.over = True


@compiled
def advance(state: Record, options: Record, actions: Array, rewards: Array) -> None:
    action, other = actions[state.mover], 1 - state.mover
    before = state.moves[state.made - 1] - 1 if state.made else WAIT
    if action == before:  # Both passed, or a bet was called: the higher card wins.
        pay(state, 0 if state.deck[0] > state.deck[1] else 1, 2 if action == BET else 1, rewards)
    elif before == BET:
        pay(state, other, 1, rewards)
    state.moves[state.made] = 1 + action
    state.made += 1
    state.mover = other
