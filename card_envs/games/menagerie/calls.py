"""Settling the calls of a window: races, wrong names and false calls."""

from card_envs.authoring import LOTS, Array, Record, below, compiled, inlined, left_of
from card_envs.games.menagerie.options import NOBODY, REFLEX_NAME, SAYING_MS
from card_envs.games.menagerie.piles import NO_CARD, hand_over, player_count

SILENT = 0


@inlined
def saying_ms(options: Record, name: int) -> int:
    return SAYING_MS[REFLEX_NAME if options.deals_names else name]


@inlined
def next_player_in(state: Record, players: int, seat: int) -> int:
    for places in range(1, players):
        if not state.out[left_of(seat, places, players)]:
            return left_of(seat, places, players)
    return seat


@inlined
def nearest_match(state: Record, players: int, caller: int) -> int:
    if state.turned_top[caller] != NO_CARD:
        for places in range(1, players):
            if state.turned_top[left_of(caller, places, players)] == state.turned_top[caller]:
                return left_of(caller, places, players)
    return NOBODY


@inlined
def owner_of(state: Record, players: int, name: int) -> int:
    for seat in range(players):
        if state.name[seat] == name and not state.out[seat]:
            return seat
    return NOBODY


@inlined
def first_to_finish(state: Record, players: int) -> int:
    """The caller whose call ends first of those not yet settled, ties by lot."""
    first, tied = NOBODY, 0
    for seat in range(players):
        if state.called[seat] == SILENT:
            continue
        if first == NOBODY or state.call_ends_ms[seat] < state.call_ends_ms[first]:
            first, tied = seat, 1
        elif state.call_ends_ms[seat] == state.call_ends_ms[first]:
            tied += 1
            if below(state.streams, LOTS, tied) == 0:
                first = seat
    return first


@inlined
def addressee(state: Record, options: Record, caller: int) -> int:
    """Whom a call is for: the owner of the name, or by reflex the nearest match."""
    if options.reflex:
        return nearest_match(state, player_count(options), caller)
    return owner_of(state, player_count(options), state.called[caller])


@inlined
def is_right(state: Record, caller: int, named: int) -> bool:
    return named != NOBODY and state.turned_top[named] == state.turned_top[caller] != NO_CARD


@compiled
def settle_call(state: Record, options: Record, caller: int, rewards: Array) -> int:
    """Returns the loser of the race if the call is correct."""
    players = player_count(options)
    named, match = addressee(state, options, caller), nearest_match(state, players, caller)
    if match == NOBODY:
        state.false_calls[caller] += 1
        receiver = next_player_in(state, players, caller) if named == NOBODY else named
        hand_over(state, caller, receiver, state.pile[caller], rewards)
        return NOBODY
    if not is_right(state, caller, named):
        state.wrong_names[caller] += 1
        hand_over(state, caller, match, 1, rewards)
        return NOBODY
    state.races_won[caller] += 1
    state.races_lost[named] += 1
    hand_over(state, named, caller, state.pile[named], rewards)
    return named


@compiled
def settle_calls(state: Record, options: Record, rewards: Array) -> int:
    """Settle calls up to the first correct one, and return the loser of that race, if there is one."""
    players = player_count(options)
    for seat in range(players):
        state.turned_top[seat] = state.top[seat]
    for seat in range(players):
        if state.called[seat] != SILENT and is_right(state, seat, addressee(state, options, seat)):
            state.calls_right[seat] += 1
    loser = NOBODY
    while loser == NOBODY and state.calls > 0:
        caller = first_to_finish(state, players)
        loser = settle_call(state, options, caller, rewards)
        state.spoken_ms = state.call_ends_ms[caller]
        state.called[caller] = SILENT
        state.calls -= 1
    return loser
