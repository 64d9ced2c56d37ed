"""The rules of Menagerie. `piles.py` moves cards, `glimpses.py` blurs them and `calls.py` settles calls."""

import numpy as np

from card_envs.engine.cards import DECK_SIZE
from card_envs.engine.dealing import draw_first_seat, shuffle_deck
from card_envs.engine.jit import compiled, inlined
from card_envs.engine.records import Array, Record, table_record
from card_envs.engine.rulebook import left_of, seat_seen_from, share_of_win
from card_envs.engine.streams import LOTS, PERCEPTION, next_word, shuffle
from card_envs.games.menagerie.calls import NOBODY, SILENT, next_player_in, settle_calls
from card_envs.games.menagerie.glimpses import (
    EVIDENCE,
    KNOWN,
    LEARNER,
    glimpse,
    is_plain,
    note_called_card,
    note_cards_at_rest,
    top_card,
)
from card_envs.games.menagerie.options import (
    INTRODUCTION,
    MAX_PLAYERS,
    NAME_COUNT,
    NAMING,
    PASS,
    PLAY,
    REFLEX_CALL,
    REFLEX_NAME,
    REFLEX_PASS,
    REFLEX_WAIT,
    SAYING_MS,
    WAIT,
)
from card_envs.games.menagerie.piles import NO_CARD, rank_is_shared, turn_card

NEVER = np.iinfo(np.int16).max
_SEATS = (MAX_PLAYERS,)

TABLE = table_record(
    ("over", np.bool_),
    ("phase", np.int8),
    ("first_seat", np.int8),
    ("flipper", np.int8),
    ("named", np.int8),
    ("flips", np.int16),
    # The window. Times count from the turning of its card.
    ("glimpse_key", np.uint64),
    ("tick", np.int16),
    # Glimpses are looked up from the card's rank, so a redeal saves the learner's.
    ("saved_tick", np.int16),  # 0, or 1 + the tick of the last redeal.
    ("saved_glimpse", np.int8),
    ("closes_at", np.int16),  # The tick after the last decision so far.
    ("undecided", np.int8),
    ("calls", np.int8),
    ("spoken_ms", np.int16),  # The end of the last call that was settled.
    ("thinking_ms", np.int32),  # What the wall clock adds to `latency_ms` for the next answer.
    ("dropped", np.int32),
    ("looks_at", np.int16, _SEATS),  # The next tick that a seat attends.
    ("answered_at", np.int16, _SEATS),  # The last tick that it attended, once it has stopped watching.
    ("call_ends_ms", np.int16, _SEATS),
    ("called", np.int8, _SEATS),  # Names and ranks are kept as observations show them: from 1, or 0 for none.
    ("turned_top", np.int8, _SEATS),  # The top cards that matches go by while penalties change the piles.
    # The players.
    ("out", np.int8, _SEATS),
    ("name", np.int8, _SEATS),
    ("top", np.int8, _SEATS),
    ("pile", np.int8, _SEATS),
    ("held", np.int8, _SEATS),
    ("naming_order", np.int8, _SEATS),
    ("windows", np.int16, _SEATS),
    ("deciding_ms", np.int32, _SEATS),
    ("calling_ms", np.int32, _SEATS),
    ("calls_made", np.int16, _SEATS),
    ("calls_right", np.int16, _SEATS),
    ("flips_survived", np.int16, _SEATS),
    ("races_won", np.int16, _SEATS),
    ("races_lost", np.int16, _SEATS),
    ("wrong_names", np.int16, _SEATS),
    ("false_calls", np.int16, _SEATS),
    ("cards", np.int8, (MAX_PLAYERS, DECK_SIZE)),
    ("evidence", EVIDENCE),
)


@compiled
def deal(table: Record, options: Record, chosen: Record) -> None:
    # The deck lies in the last row, whose own cards never overtake those still to be dealt.
    deck = table.cards[MAX_PLAYERS - 1]
    for card in range(DECK_SIZE):
        deck[card] = card
    shuffle_deck(table.streams, deck, chosen, 0)
    seat = table.first_seat = draw_first_seat(table.streams, options.players, chosen)
    for place in range(DECK_SIZE):
        table.cards[seat, table.held[seat]] = deck[place]
        table.held[seat] += 1
        seat = left_of(seat, 1, options.players)
    for seat in range(options.players):
        table.naming_order[seat] = seat
        table.looks_at[seat] = NEVER
    if options.reflex:
        begin_play(table, options)
    else:
        shuffle(table.streams, LOTS, table.naming_order[: options.players])
        ask_for_name(table)


@inlined
def finished(table: Record, options: Record, seat: int) -> bool:
    return table.over | (table.out[seat] != 0)


@inlined
def attends(table: Record, options: Record, seat: int) -> bool:
    return table.looks_at[seat] <= table.tick


@inlined
def legal(table: Record, options: Record, seat: int, mask: Array) -> None:
    if options.reflex:
        mask[REFLEX_CALL] = mask[REFLEX_PASS] = mask[REFLEX_WAIT] = 1
    elif table.phase == PLAY:
        for action in range(WAIT + 1):
            mask[action] = 1
        mask[table.name[seat] - 1] = 0
    elif table.phase == NAMING and seat == table.flipper:
        mask[:NAME_COUNT] = 1
        for earlier in range(table.named):
            mask[table.name[table.naming_order[earlier]] - 1] = 0
    else:
        mask[WAIT] = 1


@inlined
def observe(table: Record, options: Record, seat: int, seen: Array) -> None:
    at, players = options.at, options.players
    names_shown = options.recall or table.phase != PLAY
    for offset in range(players):
        other = left_of(seat, offset, players)
        seen[at.name + offset] = table.name[other] if names_shown or offset == 0 else 0
        seen[at.top + offset] = table.top[other]
        seen[at.stack + offset] = table.held[other] - table.pile[other]
        seen[at.pile + offset] = table.pile[other]
    flipper = seat_seen_from(seat, table.flipper, players)
    if table.phase == PLAY and not table.over and not is_plain(options, table.tick):
        seen[at.top + flipper] = glimpse(table, options, seat, table.tick)
    if options.cue and seen[at.top] != NO_CARD:
        for offset in range(1, players):
            seen[at.match + offset] = seen[at.top + offset] == seen[at.top]
    seen[at.phase], seen[at.flipper], seen[at.tick] = table.phase, flipper, table.tick
    seen[at.flips_left] = options.max_flips - table.flips


@inlined
def ask_for_name(table: Record) -> None:
    table.flipper = table.naming_order[table.named]
    table.looks_at[table.flipper] = 0


@compiled
def take_name(table: Record, options: Record, name: int) -> None:
    table.name[table.flipper] = 1 + name
    table.looks_at[table.flipper] = NEVER
    table.named += 1
    if table.named < options.players:
        ask_for_name(table)
    else:
        table.phase, table.flipper = INTRODUCTION, table.first_seat
        table.looks_at[:] = 0


@compiled
def open_window(table: Record, options: Record, flipper: int) -> None:
    turn_card(table, flipper)
    table.flipper = flipper
    table.flips += 1
    table.glimpse_key = next_word(table.streams, PERCEPTION)
    table.closes_at = table.undecided = table.calls = table.spoken_ms = 0
    table.saved_tick = table.answered_at[LEARNER] = 0
    for seat in range(options.players):
        table.called[seat] = SILENT
        if not table.out[seat]:
            table.looks_at[seat] = 0
            table.undecided += 1
            table.flips_survived[seat] = table.flips


@inlined
def begin_play(table: Record, options: Record) -> None:
    table.phase = PLAY
    open_window(table, options, table.first_seat)


@inlined
def stop_watching(table: Record, options: Record, seat: int, tick: int) -> None:
    table.looks_at[seat], table.answered_at[seat] = NEVER, table.tick
    table.undecided -= 1
    table.closes_at = max(table.closes_at, min(tick + 1, options.ticks))
    table.windows[seat] += 1
    table.deciding_ms[seat] += min(tick * options.tick_ms, options.window_ms)


@inlined
def answer(table: Record, options: Record, seat: int, action: int) -> None:
    """Take a seat's answer to this tick. A late one lands on a later tick, and those between go unseen."""
    tick = int(table.tick)
    if options.reflex:
        action = (REFLEX_NAME, PASS, WAIT)[action]
    if seat == LEARNER and options.latency_ms + table.thinking_ms > 0:
        tick += (options.latency_ms + table.thinking_ms) // options.tick_ms
    if tick >= options.ticks:
        table.dropped += 1
        stop_watching(table, options, seat, options.ticks)
    elif action != WAIT:
        stop_watching(table, options, seat, tick)
        if action != PASS:
            table.called[seat] = 1 + action
            table.call_ends_ms[seat] = tick * options.tick_ms + options.reaction_ms + SAYING_MS[action]
            table.calls += 1
            table.calls_made[seat] += 1
            table.calling_ms[seat] += tick * options.tick_ms
    elif tick + 1 == options.ticks:
        stop_watching(table, options, seat, options.ticks)
    else:
        table.looks_at[seat] = tick + 1


@compiled
def close_window(table: Record, options: Record, rewards: Array) -> None:
    players, loser, was_called = options.players, NOBODY, table.calls > 0
    if was_called:
        note_called_card(table, options)
        loser = settle_calls(table, options, rewards)
        for seat in range(players):
            table.out[seat] = table.held[seat] == 0
        table.over = not rank_is_shared(table, players)
    else:
        table.evidence.marks[top_card(table, table.flipper)] = KNOWN
    # The clock has counted whole ticks. The last may be cut short, and a call may outlast the window.
    ticked_ms = table.tick * options.tick_ms
    table.clock_ms += max(min(ticked_ms, options.window_ms), table.spoken_ms) - ticked_ms
    table.tick = 0
    if table.over or table.flips == options.max_flips:
        table.over = True
    elif loser == NOBODY:
        open_window(table, options, next_player_in(table, players, table.flipper))
    else:
        open_window(table, options, next_player_in(table, players, loser) if table.out[loser] else loser)
    if was_called:
        note_cards_at_rest(table, options)


@inlined
def advance(table: Record, options: Record, actions: Array, rewards: Array) -> None:
    if table.phase == PLAY:
        for seat in range(options.players):
            if attends(table, options, seat):
                answer(table, options, seat, actions[seat])
        table.tick += 1
        table.clock_ms += options.tick_ms
        if table.undecided == 0 and table.tick >= table.closes_at:
            close_window(table, options, rewards)
    elif table.phase == NAMING:
        take_name(table, options, actions[table.flipper])
    else:
        begin_play(table, options)


@compiled
def measure(table: Record, options: Record, seat: int, metrics: Array) -> None:
    metrics[0], metrics[1] = table.held[seat], share_of_win(table.held[: options.players], seat)
    metrics[2], metrics[3] = table.races_won[seat], table.races_lost[seat]
    metrics[4], metrics[5] = table.wrong_names[seat], table.false_calls[seat]
    metrics[6] = table.deciding_ms[seat] / max(table.windows[seat], 1)
    metrics[7], metrics[8] = table.flips_survived[seat], table.calls_made[seat]
    metrics[9] = table.calling_ms[seat] / max(table.calls_made[seat], 1)
    metrics[10] = table.calls_right[seat] / max(table.calls_made[seat], 1)
