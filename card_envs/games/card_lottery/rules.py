"""The rules of Card Lottery: its phases, and what each seat sees. The banker's seat follows the players'."""

import numpy as np

from card_envs.authoring import (
    DECK_SIZE,
    Array,
    Record,
    compiled,
    draw_first_seat,
    inlined,
    left_of,
    mark_cards,
    record,
    seat_seen_from,
    shuffle_deck,
    state_record,
)
from card_envs.games.card_lottery import shedding
from card_envs.games.card_lottery.bank import NOBODY, PRIZES, pay_bank, play_round
from card_envs.games.card_lottery.hands import count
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

STATE = state_record(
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
def deal(state: Record, options: Record, chosen: Record) -> None:
    for card in range(DECK_SIZE):
        state.dealer_deck[card] = state.banker_deck[card] = card
    shuffle_deck(state.streams, state.dealer_deck, chosen, 0)
    shuffle_deck(state.streams, state.banker_deck, chosen, 1)
    state.first_seat = state.position.leader = draw_first_seat(state.streams, options.players, chosen)
    state.fund, state.prizes_left = options.fund, options.prizes
    state.position.tricks_left = options.max_tricks


@inlined
def finished(state: Record, options: Record, seat: int) -> bool:
    return state.phase == OVER


@inlined
def decides(state: Record, options: Record, seat: int) -> bool:
    if state.phase == LEADING:
        return seat == state.position.leader
    if state.phase == DEFENDING:
        return seat == state.position.defender
    return state.phase == PLACING and seat == options.players


@inlined
def attends(state: Record, options: Record, seat: int) -> bool:
    return state.trick.outcome != NO_TRICK or state.phase == ROUND_SHOWN or decides(state, options, seat)


@compiled
def legal_chips(state: Record, options: Record, mask: Array) -> None:
    """What leaves a fund that the later prizes can take, at 1 to `max_prize` chips each."""
    later = state.prizes_left - 1
    least = max(1, state.fund - later * options.max_prize)
    for chips in range(least, min(options.max_prize, state.fund - later) + 1):
        mask[chips - 1] = 1


@inlined
def legal(state: Record, options: Record, seat: int, mask: Array) -> None:
    if not decides(state, options, seat):
        mask[options.max_prize if seat == options.players else WAIT] = 1
    elif state.phase == PLACING:
        legal_chips(state, options, mask)
    else:
        cards = state.position.hands[seat] if state.phase == LEADING else shedding.replies(state.position)
        mark_cards(mask, cards, 1)
        mask[WAIT] = cards == 0


@compiled
def observe_prizes(state: Record, options: Record, observer: int, observation: Array) -> None:
    at, prizes = options.at, state.prizes
    for prize in range(PRIZES_A_ROUND):
        observation[at.prize_chips + prize] = prizes.chips[prize]
        if state.phase == ROUND_SHOWN:
            observation[at.prize_rank + prize] = 1 + prizes.rank[prize]
            observation[at.prize_paid + prize] = prizes.paid[prize]
            if prizes.seat[prize] != NOBODY:
                observation[at.prize_seat + prize] = 1 + seat_seen_from(
                    observer, prizes.seat[prize], options.players
                )
    observation[at.fund], observation[at.prizes_left] = state.fund, state.prizes_left


@inlined
def observe_trick(trick: Record, options: Record, observer: int, observation: Array) -> None:
    at = options.at
    observation[at.trick_outcome] = trick.outcome
    observation[at.trick_leader] = 1 + seat_seen_from(observer, trick.leader, options.players)
    observation[at.trick_defender] = 1 + seat_seen_from(observer, trick.defender, options.players)
    observation[at.trick_led] = 1 + trick.led
    observation[at.trick_reply] = 0 if trick.reply == WAIT else 1 + trick.reply


@compiled
def observe(state: Record, options: Record, seat: int, observation: Array) -> None:
    at, players, position = options.at, options.players, state.position
    observer = 0 if seat == players else seat  # The banker counts seats from player 0.
    picked_up = state.phase >= LEADING
    for offset in range(players):
        other = left_of(observer, offset, players)
        observation[at.holding + offset] = count(position.hands[other])
        observation[at.chips + offset] = state.chips[other]
        if options.recall or not picked_up:
            mark_cards(observation[at.table :], position.hands[other], 1 + offset)
    observation[at.phase] = state.phase
    observation[at.leader] = seat_seen_from(observer, position.leader, players)
    observation[at.tricks_left] = position.tricks_left
    if not picked_up:
        observe_prizes(state, options, observer, observation)
    elif seat != players:
        mark_cards(observation[at.hand :], position.hands[seat], 1)
    if state.phase == DEFENDING:
        observation[at.led] = 1 + position.led
    if state.trick.outcome != NO_TRICK:
        observe_trick(state.trick, options, observer, observation)


@compiled
def place_chips(state: Record, options: Record, chips: int, rewards: Array) -> None:
    placed = options.prizes - state.prizes_left
    if placed == 0:
        # Paid on the first step rather than in the deal, so that rewards account for every chip.
        for seat in range(options.players):
            pay_bank(state, options, seat, options.ante, rewards)
    state.prizes.chips[placed % PRIZES_A_ROUND] = chips
    state.fund -= chips
    state.prizes_left -= 1
    if state.prizes_left % PRIZES_A_ROUND == 0:
        play_round(state, options, rewards)
        state.phase = ROUND_SHOWN


@compiled
def lead_or_end(state: Record, options: Record, rewards: Array) -> None:
    position, players = state.position, options.players
    state.phase = OVER if shedding.is_over(position, players) else LEADING
    if state.phase == OVER:
        for seat in range(players):
            if shedding.has_lost(position, players, seat):
                pay_bank(state, options, seat, count(position.hands[seat]), rewards)
            if not options.reward_chips:
                rewards[seat] = shedding.outcome_for(position, players, seat)


@compiled
def close_round(state: Record, options: Record, rewards: Array) -> None:
    position = state.position
    state.prizes.chips[:] = 0
    if state.prizes_left > 0:
        state.phase = PLACING
        position.leader = left_of(position.leader, 1, options.players)
    else:
        position.leader = shedding.next_with_cards(position, options.players, state.first_seat)
        lead_or_end(state, options, rewards)


@compiled
def advance(state: Record, options: Record, actions: Array, rewards: Array) -> None:
    position, trick = state.position, state.trick
    if state.phase == LEADING:
        shedding.lead(position, options.players, actions[position.leader])
        state.phase, trick.outcome = DEFENDING, NO_TRICK
    elif state.phase == DEFENDING:
        trick.leader, trick.defender = position.leader, position.defender
        trick.led, trick.reply = position.led, actions[position.defender]
        trick.outcome = shedding.defend(position, options.players, trick.reply)
        lead_or_end(state, options, rewards)
    elif state.phase == PLACING:
        place_chips(state, options, 1 + actions[options.players], rewards)
    else:
        close_round(state, options, rewards)


@compiled
def measure(state: Record, options: Record, seat: int, metrics: Array) -> None:
    held = 0 if seat == options.players else count(state.position.hands[seat])
    lost = held > 0 and state.phase == OVER and shedding.has_lost(state.position, options.players, seat)
    metrics[0], metrics[1], metrics[2] = 1.0 if lost else 0.0, state.chips[seat], held
