"""The rules of Card Lottery: its phases, and what each seat sees. The banker's seat follows the players'."""

import numpy as np

from card_envs.engine.cards import DECK_SIZE
from card_envs.engine.dealing import draw_first_seat, shuffle_deck
from card_envs.engine.jit import compiled, inlined
from card_envs.engine.records import Array, Record, record, table_record
from card_envs.engine.rulebook import left_of, seat_seen_from
from card_envs.games.card_lottery import shedding
from card_envs.games.card_lottery.bank import NOBODY, PRIZES, pay_bank, play_round
from card_envs.games.card_lottery.hands import count, mark
from card_envs.games.card_lottery.options import (
    DEFENDING,
    LEADING,
    MAX_PLAYERS,
    NO_TRICK,
    OVER,
    PLACING,
    PRIZES_A_ROUND,
    ROUND_SHOWN,
    WAIT,
)

TRICK = record(*((name, np.int64) for name in ("outcome", "leader", "defender", "led", "reply")))

TABLE = table_record(
    ("phase", np.int64),
    ("position", shedding.POSITION),  # Before the shedding: the face-up cards, and the round's first seat.
    ("trick", TRICK),  # The one just ended, until the next card is led.
    ("fund", np.int64),
    ("prizes_left", np.int64),
    ("chips", np.int32, (MAX_PLAYERS + 1,)),
    ("prizes", PRIZES),
    ("first_seat", np.int64),
    ("dealt", np.int64),
    ("shown", np.int64),  # The cards that have ever lain face up.
    ("new_cards", np.int64, (MAX_PLAYERS,)),  # Empty between steps.
    ("dealer_deck", np.int8, (DECK_SIZE,)),
    ("banker_deck", np.int8, (DECK_SIZE,)),
)


@compiled
def deal(table: Record, options: Record, chosen: Record) -> None:
    for card in range(DECK_SIZE):
        table.dealer_deck[card] = table.banker_deck[card] = card
    shuffle_deck(table.streams, table.dealer_deck, chosen, 0)
    shuffle_deck(table.streams, table.banker_deck, chosen, 1)
    table.first_seat = table.position.leader = draw_first_seat(table.streams, options.players, chosen)
    table.fund, table.prizes_left = options.fund, options.prizes
    table.position.tricks_left = options.max_tricks


@inlined
def finished(table: Record, options: Record, seat: int) -> bool:
    return table.phase == OVER


@inlined
def decides(table: Record, options: Record, seat: int) -> bool:
    if table.phase == LEADING:
        return seat == table.position.leader
    if table.phase == DEFENDING:
        return seat == table.position.defender
    return table.phase == PLACING and seat == options.players


@inlined
def attends(table: Record, options: Record, seat: int) -> bool:
    return table.trick.outcome != NO_TRICK or table.phase == ROUND_SHOWN or decides(table, options, seat)


@compiled
def legal_chips(table: Record, options: Record, mask: Array) -> None:
    """What leaves a fund that the later prizes can take, at 1 to `max_prize` chips each."""
    later = table.prizes_left - 1
    least = max(1, table.fund - later * options.max_prize)
    for chips in range(least, min(options.max_prize, table.fund - later) + 1):
        mask[chips - 1] = 1


@inlined
def legal(table: Record, options: Record, seat: int, mask: Array) -> None:
    if not decides(table, options, seat):
        mask[options.max_prize if seat == options.players else WAIT] = 1
    elif table.phase == PLACING:
        legal_chips(table, options, mask)
    else:
        cards = table.position.hands[seat] if table.phase == LEADING else shedding.replies(table.position)
        mark(mask, cards, 1)
        mask[WAIT] = cards == 0


@compiled
def observe_prizes(table: Record, options: Record, observer: int, seen: Array) -> None:
    at, prizes = options.at, table.prizes
    for prize in range(PRIZES_A_ROUND):
        seen[at.prize_chips + prize] = prizes.chips[prize]
        if table.phase == ROUND_SHOWN:
            seen[at.prize_rank + prize] = 1 + prizes.rank[prize]
            seen[at.prize_paid + prize] = prizes.paid[prize]
            if prizes.seat[prize] != NOBODY:
                seen[at.prize_seat + prize] = 1 + seat_seen_from(
                    observer, prizes.seat[prize], options.players
                )
    seen[at.fund], seen[at.prizes_left] = table.fund, table.prizes_left


@inlined
def observe_trick(trick: Record, options: Record, observer: int, seen: Array) -> None:
    at = options.at
    seen[at.trick_outcome] = trick.outcome
    seen[at.trick_leader] = 1 + seat_seen_from(observer, trick.leader, options.players)
    seen[at.trick_defender] = 1 + seat_seen_from(observer, trick.defender, options.players)
    seen[at.trick_led] = 1 + trick.led
    seen[at.trick_reply] = 0 if trick.reply == WAIT else 1 + trick.reply


@compiled
def observe(table: Record, options: Record, seat: int, seen: Array) -> None:
    at, players, position = options.at, options.players, table.position
    observer = 0 if seat == players else seat  # The banker counts seats from player 0.
    picked_up = table.phase >= LEADING
    for offset in range(players):
        other = left_of(observer, offset, players)
        seen[at.holding + offset] = count(position.hands[other])
        seen[at.chips + offset] = table.chips[other]
        if options.recall or not picked_up:
            mark(seen[at.table :], position.hands[other], 1 + offset)
    seen[at.phase] = table.phase
    seen[at.leader] = seat_seen_from(observer, position.leader, players)
    seen[at.tricks_left] = position.tricks_left
    if not picked_up:
        observe_prizes(table, options, observer, seen)
    elif seat != players:
        mark(seen[at.hand :], position.hands[seat], 1)
    if table.phase == DEFENDING:
        seen[at.led] = 1 + position.led
    if table.trick.outcome != NO_TRICK:
        observe_trick(table.trick, options, observer, seen)


@compiled
def place_chips(table: Record, options: Record, chips: int, rewards: Array) -> None:
    placed = options.prizes - table.prizes_left
    if placed == 0:
        # Paid on the first step rather than in the deal, so that rewards account for every chip.
        for seat in range(options.players):
            pay_bank(table, options, seat, options.ante, rewards)
    table.prizes.chips[placed % PRIZES_A_ROUND] = chips
    table.fund -= chips
    table.prizes_left -= 1
    if table.prizes_left % PRIZES_A_ROUND == 0:
        play_round(table, options, rewards)
        table.phase = ROUND_SHOWN


@compiled
def lead_or_end(table: Record, options: Record, rewards: Array) -> None:
    position, players = table.position, options.players
    table.phase = OVER if shedding.is_over(position, players) else LEADING
    if table.phase == OVER:
        for seat in range(players):
            if shedding.has_lost(position, players, seat):
                pay_bank(table, options, seat, count(position.hands[seat]), rewards)
            if not options.reward_chips:
                rewards[seat] = shedding.outcome_for(position, players, seat)


@compiled
def close_round(table: Record, options: Record, rewards: Array) -> None:
    position = table.position
    table.prizes.chips[:] = 0
    if table.prizes_left > 0:
        table.phase = PLACING
        position.leader = left_of(position.leader, 1, options.players)
    else:
        position.leader = shedding.next_with_cards(position, options.players, table.first_seat)
        lead_or_end(table, options, rewards)


@compiled
def advance(table: Record, options: Record, actions: Array, rewards: Array) -> None:
    position, trick = table.position, table.trick
    if table.phase == LEADING:
        shedding.lead(position, options.players, actions[position.leader])
        table.phase, trick.outcome = DEFENDING, NO_TRICK
    elif table.phase == DEFENDING:
        trick.leader, trick.defender = position.leader, position.defender
        trick.led, trick.reply = position.led, actions[position.defender]
        trick.outcome = shedding.defend(position, options.players, trick.reply)
        lead_or_end(table, options, rewards)
    elif table.phase == PLACING:
        place_chips(table, options, 1 + actions[options.players], rewards)
    else:
        close_round(table, options, rewards)


@compiled
def measure(table: Record, options: Record, seat: int, metrics: Array) -> None:
    held = 0 if seat == options.players else count(table.position.hands[seat])
    lost = held > 0 and table.phase == OVER and shedding.has_lost(table.position, options.players, seat)
    metrics[0], metrics[1], metrics[2] = 1.0 if lost else 0.0, table.chips[seat], held
