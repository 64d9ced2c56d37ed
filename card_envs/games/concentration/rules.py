"""The rules of Concentration."""

import numpy as np

from card_envs.authoring import (
    CARDS,
    LOTS,
    PERCEPTION,
    RANKS,
    SUITS,
    Array,
    Record,
    below,
    clear,
    color_of,
    compiled,
    copy_into,
    draw_first_seat,
    inlined,
    left_of,
    seat_seen_from,
    share_of_win,
    shuffle,
    shuffle_deck,
    state_record,
)
from card_envs.games.concentration.constants import (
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
    SWAPPED,
    TAKEN,
)

STATE = state_record(
    ("turns", np.int32),
    ("pairs_left", np.int32),
    ("mover", np.int32),
    ("cards_up", np.int32),  # 1 in the middle of a turn; 2 while a finished turn is in view.
    ("study_left", np.int32),  # Steps of the study, the swaps and the delay, this one included.
    ("event_slot", np.uint8),  # The last event, as observations show it.
    ("event_face", np.uint8),
    ("outcome", np.uint8),
    ("other", np.uint8),  # 0, or 1 + the slot whose card changed places with `event_slot`'s on this step.
    ("first", np.uint8),
    ("second", np.uint8),
    ("pairs", np.int16, (MAX_PLAYERS,)),
    ("status", np.int16, (MAX_SLOTS,)),
    ("face", np.int16, (MAX_SLOTS,)),
    ("can_turn", np.int8, (MAX_SLOTS,)),
    ("shown", np.int8, (MAX_SLOTS,)),
    ("cards", np.int8, (MAX_SLOTS,)),  # A card that was not laid stays here, in an empty slot.
    ("study_order", np.uint8, (MAX_SLOTS,)),  # The slots that hold a card.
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
def announce(state: Record, slot: int, face: int, outcome: int) -> None:
    state.event_slot, state.event_face, state.outcome = 1 + slot, face, outcome


@inlined
def exchange(values: Array, one: int, other: int) -> None:
    values[one], values[other] = values[other], values[one]


@inlined
def study_card(state: Record, options: Record, slot: int) -> None:
    announce(state, slot, 1 + class_of(state.cards[slot], options), STUDIED)
    state.shown[slot] = True
    if options.recall:
        state.face[slot] = state.event_face


@compiled
def swap_cards(state: Record, options: Record) -> None:
    """Two cards drawn by lot change places. If that is shown, the next step shows the second."""
    place = below(state.streams, LOTS, options.cards)
    other_place = (place + 1 + below(state.streams, LOTS, options.cards - 1)) % options.cards
    slot, other = state.study_order[place], state.study_order[other_place]
    exchange(state.cards, slot, other)
    state.other = 1 + other
    if options.unseen_swaps:
        exchange(state.face, slot, other)
        announce(state, slot, 0, SWAPPED)
    else:
        study_card(state, options, slot)


@compiled
def show_study_step(state: Record, options: Record) -> None:
    """Each card once, then the swaps, then the delay, then an empty step on which play begins."""
    step, other = options.study_steps - state.study_left, state.other
    state.other = 0
    if step < options.cards:
        study_card(state, options, state.study_order[step])
    elif other and not options.unseen_swaps:
        study_card(state, options, other - 1)
    elif step < options.cards + options.swap_steps:
        swap_cards(state, options)
    elif options.decoys and state.study_left > 0:
        decoy_slot = below(state.streams, PERCEPTION, options.slots)
        announce(state, decoy_slot, 1 + below(state.streams, PERCEPTION, options.classes), DECOY)
    else:
        state.event_slot, state.event_face, state.outcome = 0, 0, NOTHING


@compiled
def begin_study(state: Record, options: Record) -> None:
    place = 0
    for slot in range(options.slots):
        state.study_order[place] = slot
        place += state.can_turn[slot]
    shuffle(state.streams, LOTS, state.study_order[: options.cards])
    state.study_left = options.study_steps
    show_study_step(state, options)


@compiled
def empty_spare_slots(state: Record, options: Record, chosen: int) -> None:
    """Leave only `cards`. Every class gets as many pairs, and classes drawn by lot get one more.

    The cards claim their places in a random order, after the `chosen` ones of a stacked deck.
    """
    order, kept = state.study_order[: options.slots], state.face  # Both are free until the study.
    for slot in range(options.slots):
        order[slot] = slot
    shuffle(state.streams, CARDS, order[chosen:])
    usual, extra_pairs = 2 * (options.pairs // options.classes), options.pairs % options.classes
    for slot in order:
        each = class_of(state.cards[slot], options)
        if kept[each] == usual + 2 or (kept[each] == usual and extra_pairs == 0):
            state.status[slot], state.can_turn[slot] = TAKEN, False
        else:
            extra_pairs -= kept[each] == usual
            kept[each] += 1
    clear(kept)


@compiled
def deal(state: Record, options: Record, chosen: Record) -> None:
    slot = 0
    while slot < options.slots:
        for suit in range(SUITS):
            for rank in range(options.ranks):
                state.cards[slot] = suit * RANKS + rank
                state.can_turn[slot] = True
                slot += 1
    shuffle_deck(state.streams, state.cards[: options.slots], chosen, 0)
    if options.cards < options.slots:
        empty_spare_slots(state, options, chosen.counts[0])
    state.mover = draw_first_seat(state.streams, options.players, chosen)
    state.pairs_left = options.pairs
    if options.study_steps:
        begin_study(state, options)


@inlined
def finished(state: Record, options: Record, seat: int) -> bool:
    return state.pairs_left == 0 or state.turns == options.max_turns


@inlined
def attends(state: Record, options: Record, seat: int) -> bool:
    return seat == state.mover or state.cards_up == 2 or options.events != 0 or state.study_left > 0


@inlined
def legal(state: Record, options: Record, seat: int, mask: Array) -> None:
    if seat != state.mover or state.study_left > 0:
        mask[options.slots] = 1
        return
    copy_into(mask, 0, state.can_turn, options.slots)


@inlined
def observe_board(state: Record, options: Record, tokens: Array) -> None:
    at = options.at
    copy_into(tokens, at.status, state.status, options.slots)
    copy_into(tokens, at.face, state.face, options.slots)
    if state.outcome == SWAPPED:
        tokens[at.status + state.event_slot - 1] = tokens[at.status + state.other - 1] = SWAPPED
    elif state.outcome >= STUDIED:
        tokens[at.status + state.event_slot - 1] = state.outcome
        tokens[at.face + state.event_slot - 1] = state.event_face


@compiled
def observe_recall(state: Record, options: Record, observation: Array) -> None:
    wanted = state.face[state.first] if state.cards_up == 1 else -1
    for slot in range(options.slots):
        known = (state.face[slot] != 0) & (state.status[slot] != TAKEN)
        observation[slot] = (SEEN_PARTNER if state.face[slot] == wanted else SEEN) if known else NOT_SEEN
    if state.cards_up == 1:
        observation[state.first] = SEEN


@inlined
def observe_event(state: Record, options: Record, tokens: Array) -> None:
    at = options.at
    tokens[at.slot], tokens[at.face], tokens[at.outcome] = state.event_slot, state.event_face, state.outcome
    if options.recall:
        observe_recall(state, options, tokens[at.seen :])
    if options.unseen_swaps:
        tokens[at.other] = state.other


@inlined
def observe(state: Record, options: Record, seat: int, observation: Array) -> None:
    at = options.at
    if options.events:
        observe_event(state, options, observation)
    else:
        observe_board(state, options, observation)
    observation[at.pairs] = state.pairs[seat]
    for offset in range(1, options.players):
        observation[at.pairs + offset] = state.pairs[left_of(seat, offset, options.players)]
    observation[at.mover] = seat_seen_from(seat, state.mover, options.players)
    observation[at.turns_left] = options.max_turns - state.turns


@inlined
def put_away(state: Record, options: Record, slot: int) -> None:
    state.status[slot] = TAKEN if state.status[slot] == TAKEN else FACE_DOWN
    if not options.recall:
        state.face[slot] = 0


@inlined
def end_turn(state: Record, options: Record, rewards: Array) -> None:
    # In arithmetic rather than in branches, since a processor cannot guess which turns make a pair.
    is_pair = state.face[state.first] == state.face[state.second]
    is_miss = not is_pair
    state.status[state.first] = state.status[state.second] = is_pair * TAKEN + is_miss * MISSED
    state.can_turn[state.first] = state.can_turn[state.second] = is_miss
    state.pairs[state.mover] += is_pair
    state.pairs_left -= is_pair
    state.turns += 1
    if options.players == 1:
        rewards[0] = is_pair / options.pairs - is_miss / options.max_turns
        return
    for seat in range(options.players):
        rewards[seat] = -1 * is_pair / (options.pairs * (options.players - 1))
    rewards[state.mover] = is_pair / options.pairs
    state.mover = left_of(state.mover, 1 * is_miss, options.players)


@inlined
def advance(state: Record, options: Record, actions: Array, rewards: Array) -> None:
    if state.study_left > 0:
        state.study_left -= 1
        show_study_step(state, options)
        return
    if state.cards_up == 2:
        put_away(state, options, state.first)
        put_away(state, options, state.second)
        state.cards_up = 0
    slot = np.uint8(actions[state.mover])
    state.face[slot] = 1 + class_of(state.cards[slot], options)
    state.can_turn[slot], state.shown[slot] = False, True
    state.cards_up += 1
    if state.cards_up == 1:
        state.first = slot
        state.status[slot] = FIRST_CARD
    else:
        state.second = slot
        end_turn(state, options, rewards)
    announce(state, slot, state.face[slot], state.status[slot])  # type: ignore[arg-type]


@compiled
def measure(state: Record, options: Record, seat: int, metrics: Array) -> None:
    cleared = 1.0 if state.pairs_left == 0 else 0.0
    won = cleared if options.players == 1 else share_of_win(state.pairs[: options.players], seat)
    metrics[0], metrics[1], metrics[2], metrics[3] = state.turns, state.pairs[seat], cleared, won
