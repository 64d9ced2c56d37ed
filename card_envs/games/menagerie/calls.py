"""Settling the calls of a window: races, wrong names and false calls."""

from card_envs.engine.jit import compiled
from card_envs.engine.records import Array, Record
from card_envs.engine.rulebook import left_of
from card_envs.engine.streams import LOTS, below
from card_envs.games.menagerie.piles import NO_CARD, hand_over

NOBODY = -1
SILENT = 0


@compiled
def next_player_in(table: Record, players: int, seat: int) -> int:
    for places in range(1, players):
        if not table.out[left_of(seat, places, players)]:
            return left_of(seat, places, players)
    return seat


@compiled
def nearest_match(table: Record, players: int, caller: int) -> int:
    if table.turned_top[caller] != NO_CARD:
        for places in range(1, players):
            if table.turned_top[left_of(caller, places, players)] == table.turned_top[caller]:
                return left_of(caller, places, players)
    return NOBODY


@compiled
def owner_of(table: Record, players: int, name: int) -> int:
    for seat in range(players):
        if table.name[seat] == name and not table.out[seat]:
            return seat
    return NOBODY


@compiled
def first_to_finish(table: Record, players: int) -> int:
    """The caller whose call ends first of those not yet settled, ties by lot."""
    first, tied = NOBODY, 0
    for seat in range(players):
        if table.called[seat] == SILENT:
            continue
        if first == NOBODY or table.call_ends_ms[seat] < table.call_ends_ms[first]:
            first, tied = seat, 1
        elif table.call_ends_ms[seat] == table.call_ends_ms[first]:
            tied += 1
            if below(table.streams, LOTS, tied) == 0:
                first = seat
    return first


@compiled
def addressee(table: Record, options: Record, caller: int) -> int:
    """Whom a call is for: the owner of the name, or by reflex the nearest match."""
    if options.reflex:
        return nearest_match(table, options.players, caller)
    return owner_of(table, options.players, table.called[caller])


@compiled
def is_right(table: Record, caller: int, named: int) -> bool:
    return named != NOBODY and table.turned_top[named] == table.turned_top[caller] != NO_CARD


@compiled
def settle_call(table: Record, options: Record, caller: int, rewards: Array) -> int:
    """Returns the loser of the race if the call is correct."""
    players = options.players
    named, match = addressee(table, options, caller), nearest_match(table, players, caller)
    if match == NOBODY:
        table.false_calls[caller] += 1
        receiver = next_player_in(table, players, caller) if named == NOBODY else named
        hand_over(table, caller, receiver, table.pile[caller], rewards)
        return NOBODY
    if not is_right(table, caller, named):
        table.wrong_names[caller] += 1
        hand_over(table, caller, match, 1, rewards)
        return NOBODY
    table.races_won[caller] += 1
    table.races_lost[named] += 1
    hand_over(table, named, caller, table.pile[named], rewards)
    return named


@compiled
def settle_calls(table: Record, options: Record, rewards: Array) -> int:
    """Settle calls up to the first correct one, and return the loser of that race, if there is one."""
    players = options.players
    for seat in range(players):
        table.turned_top[seat] = table.top[seat]
    for seat in range(players):
        if table.called[seat] != SILENT and is_right(table, seat, addressee(table, options, seat)):
            table.calls_right[seat] += 1
    loser = NOBODY
    while loser == NOBODY and table.calls > 0:
        caller = first_to_finish(table, players)
        loser = settle_call(table, options, caller, rewards)
        table.spoken_ms = table.call_ends_ms[caller]
        table.called[caller] = SILENT
        table.calls -= 1
    return loser
