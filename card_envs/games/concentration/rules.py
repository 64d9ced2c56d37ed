"""The rules of Concentration."""

import numpy as np

from card_envs.engine.cards import RANKS, SUITS
from card_envs.engine.dealing import draw_first_seat, shuffle_deck
from card_envs.engine.jit import compiled, inlined
from card_envs.engine.records import Array, Record, table_record
from card_envs.engine.rulebook import color_of, copy_into, left_of, seat_seen_from, share_of_win
from card_envs.engine.streams import LOTS, PERCEPTION, below, shuffle
from card_envs.games.concentration.options import (
    BY_CARD,
    BY_COLOR,
    BY_RANK,
    DECOY,
    FACE_DOWN,
    FIRST_CARD,
    MAX_PLAYERS,
    MAX_SLOTS,
    MISSED,
    NOT_SEEN,
    NOTHING,
    SEEN,
    SEEN_PARTNER,
    STUDIED,
    TAKEN,
)

TABLE = table_record(
    ("turns", np.int32),
    ("pairs_left", np.int32),
    ("mover", np.int32),
    ("cards_up", np.int32),  # 1 in the middle of a turn; 2 while a finished turn is in view.
    ("study_left", np.int32),  # Steps of the study and its delay, this one included.
    ("event_slot", np.uint8),  # The last event, as observations show it.
    ("event_face", np.uint8),
    ("outcome", np.uint8),
    ("first", np.uint8),
    ("second", np.uint8),
    ("pairs", np.int16, (MAX_PLAYERS,)),
    ("status", np.int16, (MAX_SLOTS,)),
    ("face", np.int16, (MAX_SLOTS,)),
    ("can_turn", np.int8, (MAX_SLOTS,)),
    ("shown", np.int8, (MAX_SLOTS,)),
    ("cards", np.int8, (MAX_SLOTS,)),
    ("study_order", np.uint8, (MAX_SLOTS,)),
)


@inlined
def class_of(card: int, options: Record) -> int:
    if options.match == BY_RANK:
        return card % RANKS
    if options.match == BY_COLOR:
        return color_of(card)
    if options.match == BY_CARD:
        return SUITS * (card % RANKS) + card // RANKS
    return 2 * (card % RANKS) + color_of(card)


@inlined
def announce(table: Record, slot: int, face: int, outcome: int) -> None:
    table.event_slot, table.event_face, table.outcome = 1 + slot, face, outcome


@compiled
def show_study_step(table: Record, options: Record) -> None:
    """Each card once, then the delay, then an empty step on which play begins."""
    step = options.study_steps - table.study_left
    if step < options.slots:
        slot = table.study_order[step]
        announce(table, slot, 1 + class_of(table.cards[slot], options), STUDIED)
        table.shown[slot] = True
        if options.recall:
            table.face[slot] = table.event_face
    elif options.decoys and table.study_left > 0:
        decoy_slot = below(table.streams, PERCEPTION, options.slots)
        announce(table, decoy_slot, 1 + below(table.streams, PERCEPTION, options.classes), DECOY)
    else:
        table.event_slot, table.event_face, table.outcome = 0, 0, NOTHING


@compiled
def begin_study(table: Record, options: Record) -> None:
    for slot in range(options.slots):
        table.study_order[slot] = slot
    shuffle(table.streams, LOTS, table.study_order[: options.slots])
    table.study_left = options.study_steps
    show_study_step(table, options)


@compiled
def deal(table: Record, options: Record, chosen: Record) -> None:
    slot = 0
    while slot < options.slots:
        for suit in range(SUITS):
            for rank in range(options.ranks):
                table.cards[slot] = suit * RANKS + rank
                table.can_turn[slot] = True
                slot += 1
    shuffle_deck(table.streams, table.cards[: options.slots], chosen, 0)
    table.mover = draw_first_seat(table.streams, options.players, chosen)
    table.pairs_left = options.pairs
    if options.study_steps:
        begin_study(table, options)


@inlined
def finished(table: Record, options: Record, seat: int) -> bool:
    return table.pairs_left == 0 or table.turns == options.max_turns


@inlined
def attends(table: Record, options: Record, seat: int) -> bool:
    return seat == table.mover or table.cards_up == 2 or options.events != 0 or table.study_left > 0


@inlined
def legal(table: Record, options: Record, seat: int, mask: Array) -> None:
    if seat != table.mover or table.study_left > 0:
        mask[options.slots] = 1
        return
    copy_into(mask, 0, table.can_turn, options.slots)


@inlined
def observe_board(table: Record, options: Record, tokens: Array) -> None:
    at = options.at
    copy_into(tokens, at.status, table.status, options.slots)
    copy_into(tokens, at.face, table.face, options.slots)
    if table.outcome >= STUDIED:
        tokens[at.status + table.event_slot - 1] = table.outcome
        tokens[at.face + table.event_slot - 1] = table.event_face


@compiled
def observe_recall(table: Record, options: Record, seen: Array) -> None:
    wanted = table.face[table.first] if table.cards_up == 1 else -1
    for slot in range(options.slots):
        known = (table.face[slot] != 0) & (table.status[slot] != TAKEN)
        seen[slot] = (SEEN_PARTNER if table.face[slot] == wanted else SEEN) if known else NOT_SEEN
    if table.cards_up == 1:
        seen[table.first] = SEEN


@inlined
def observe_event(table: Record, options: Record, tokens: Array) -> None:
    at = options.at
    tokens[at.slot], tokens[at.face], tokens[at.outcome] = table.event_slot, table.event_face, table.outcome
    if options.recall:
        observe_recall(table, options, tokens[at.seen :])


@inlined
def observe(table: Record, options: Record, seat: int, seen: Array) -> None:
    at = options.at
    if options.events:
        observe_event(table, options, seen)
    else:
        observe_board(table, options, seen)
    seen[at.pairs] = table.pairs[seat]
    for offset in range(1, options.players):
        seen[at.pairs + offset] = table.pairs[left_of(seat, offset, options.players)]
    seen[at.mover] = seat_seen_from(seat, table.mover, options.players)
    seen[at.turns_left] = options.max_turns - table.turns


@inlined
def put_away(table: Record, options: Record, slot: int) -> None:
    if table.status[slot] == MISSED:
        table.status[slot] = FACE_DOWN
    if not options.recall:
        table.face[slot] = 0


@inlined
def take_pair(table: Record, options: Record, rewards: Array) -> None:
    table.status[table.first] = table.status[table.second] = TAKEN
    table.pairs[table.mover] += 1
    table.pairs_left -= 1
    for seat in range(options.players):
        rewards[seat] = (
            1 / options.pairs if seat == table.mover else -1 / (options.pairs * (options.players - 1))
        )


@inlined
def miss(table: Record, options: Record, rewards: Array) -> None:
    table.status[table.first] = table.status[table.second] = MISSED
    table.can_turn[table.first] = table.can_turn[table.second] = True
    if options.players == 1:
        rewards[0] = -1 / options.max_turns
    table.mover = left_of(table.mover, 1, options.players)


@inlined
def advance(table: Record, options: Record, actions: Array, rewards: Array) -> None:
    if table.study_left > 0:
        table.study_left -= 1
        show_study_step(table, options)
        return
    if table.cards_up == 2:
        put_away(table, options, table.first)
        put_away(table, options, table.second)
        table.cards_up = 0
    slot = actions[table.mover]
    table.face[slot] = 1 + class_of(table.cards[slot], options)
    table.can_turn[slot], table.shown[slot] = False, True
    table.cards_up += 1
    if table.cards_up == 1:
        table.first = slot
        table.status[slot] = FIRST_CARD
    else:
        table.second = slot
        table.turns += 1
        if table.face[slot] == table.face[table.first]:
            take_pair(table, options, rewards)
        else:
            miss(table, options, rewards)
    announce(table, slot, table.face[slot], table.status[slot])


@compiled
def measure(table: Record, options: Record, seat: int, metrics: Array) -> None:
    cleared = 1.0 if table.pairs_left == 0 else 0.0
    won = cleared if options.players == 1 else share_of_win(table.pairs[: options.players], seat)
    metrics[0], metrics[1], metrics[2], metrics[3] = table.turns, table.pairs[seat], cleared, won
