"""The rules of Menagerie.

`piles.py` moves cards, `glimpses.py` blurs them, `calls.py` settles calls, and `races.py` is the drill.
"""

import numpy as np

from card_envs.authoring import (
    DECK_SIZE,
    LOTS,
    PERCEPTION,
    RANKS,
    SUITS,
    Array,
    Record,
    compiled,
    draw_first_seat,
    inlined,
    left_of,
    next_word,
    seat_seen_from,
    share_of_win,
    shuffle,
    shuffle_deck,
    state_record,
)
from card_envs.games.menagerie.calls import SILENT, next_player_in, saying_ms, settle_calls
from card_envs.games.menagerie.glimpses import (
    EVIDENCE,
    KNOWN,
    glimpse,
    is_plain,
    note_settling,
    top_card,
)
from card_envs.games.menagerie.options import (
    INTRODUCTION,
    LEARNER,
    MAX_PLAYERS,
    NAME_COUNT,
    NAMING,
    NOBODY,
    PASS,
    PLAY,
    REFLEX_CALL,
    REFLEX_NAME,
    REFLEX_PASS,
    REFLEX_WAIT,
    WAIT,
)
from card_envs.games.menagerie.piles import NO_CARD, player_count, rank_is_shared, turn_card
from card_envs.games.menagerie.races import answer_race, open_race

NEVER = np.iinfo(np.int16).max
_SEATS = (MAX_PLAYERS,)

STATE = state_record(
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
    # The tick after the last decision so far. In a race, the first that is too late.
    ("closes_at", np.int16),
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
def deal_stacks(state: Record, options: Record, chosen: Record) -> None:
    # The deck lies in the last row, whose own cards never overtake those still to be dealt.
    deck, seat = state.cards[MAX_PLAYERS - 1, : SUITS * options.ranks], int(state.first_seat)
    for suit in range(SUITS):
        for rank in range(options.ranks):
            deck[suit * options.ranks + rank] = suit * RANKS + rank
    shuffle_deck(state.streams, deck, chosen, 0)
    for place in range(len(deck)):
        state.cards[seat, state.held[seat]] = deck[place]
        state.held[seat] += 1
        seat = left_of(seat, 1, options.players)


@compiled
def deal_names(state: Record, options: Record) -> None:
    names = state.name[: NAME_COUNT - options.first_name]
    for place in range(len(names)):
        names[place] = 1 + options.first_name + place
    shuffle(state.streams, LOTS, names)
    names[options.players :] = 0
    introduce(state)


@compiled
def deal(state: Record, options: Record, chosen: Record) -> None:
    state.first_seat = draw_first_seat(state.streams, options.players, chosen)
    if options.races:
        state.held[: options.players] = state.pile[: options.players] = 1
    else:
        deal_stacks(state, options, chosen)
    for seat in range(options.players):
        state.naming_order[seat] = seat
        state.looks_at[seat] = NEVER
    if options.reflex:
        begin_play(state, options)
    elif options.deals_names:
        deal_names(state, options)
    else:
        shuffle(state.streams, LOTS, state.naming_order[: options.players])
        ask_for_name(state)


@inlined
def finished(state: Record, options: Record, seat: int) -> bool:
    return state.over | (state.out[seat] != 0)


@inlined
def attends(state: Record, options: Record, seat: int) -> bool:
    return state.looks_at[seat] <= state.tick


@inlined
def tick_of(state: Record, options: Record, seat: int) -> int:
    """After `skip_waits`, the table's tick is that of the seat that is furthest ahead."""
    return int(state.tick if options.races else min(state.tick, state.looks_at[seat]))


@inlined
def legal(state: Record, options: Record, seat: int, mask: Array) -> None:
    if options.reflex:
        mask[REFLEX_CALL] = mask[REFLEX_PASS] = mask[REFLEX_WAIT] = 1
    elif state.phase == PLAY:
        for action in range(WAIT + 1):
            mask[action] = action >= options.first_name
        mask[state.name[seat] - 1] = 0
    elif state.phase == NAMING and seat == state.flipper:
        mask[options.first_name : NAME_COUNT] = 1
        for earlier in range(state.named):
            mask[state.name[state.naming_order[earlier]] - 1] = 0
    else:
        mask[WAIT] = 1


@inlined
def observe(state: Record, options: Record, seat: int, observation: Array) -> None:
    at, players = options.at, player_count(options)
    # Unsigned indices need no test for counting from the end, and opponents observe twice for each card.
    top, stack, pile = np.uint64(at.top), np.uint64(at.stack), np.uint64(at.pile)
    for offset in range(np.uint64(players)):
        other = np.uint64(left_of(seat, np.int64(offset), players))  # type: ignore[arg-type]
        face_up = state.pile[other]
        observation[top + offset], observation[pile + offset] = state.top[other], face_up
        observation[stack + offset] = state.held[other] - face_up
    observation[at.name] = state.name[seat]
    if options.recall or state.phase != PLAY:
        for offset in range(1, players):
            observation[at.name + offset] = state.name[left_of(seat, offset, players)]
    flipper, tick = seat_seen_from(seat, state.flipper, players), tick_of(state, options, seat)
    if state.phase == PLAY and not state.over and not is_plain(options, tick):
        observation[at.top + flipper] = glimpse(state, options, seat, tick)
    if options.cue and observation[at.top] != NO_CARD:
        for offset in range(1, players):
            observation[at.match + offset] = observation[at.top + offset] == observation[at.top]
    observation[at.phase], observation[at.flipper], observation[at.tick] = state.phase, flipper, tick
    observation[at.flips_left] = options.max_flips - state.flips
    if options.clarity:
        observation[at.clarity] = options.clarity


@inlined
def ask_for_name(state: Record) -> None:
    state.flipper = state.naming_order[state.named]
    state.looks_at[state.flipper] = 0


@inlined
def introduce(state: Record) -> None:
    state.phase, state.flipper = INTRODUCTION, state.first_seat
    state.looks_at[:] = 0


@compiled
def take_name(state: Record, options: Record, name: int) -> None:
    state.name[state.flipper] = 1 + name
    state.looks_at[state.flipper] = NEVER
    state.named += 1
    if state.named < options.players:
        ask_for_name(state)
    else:
        introduce(state)


@compiled
def open_window(state: Record, options: Record, flipper: int) -> None:
    turn_card(state, flipper)
    state.flipper = flipper
    state.flips += 1
    state.glimpse_key = next_word(state.streams, PERCEPTION)
    state.closes_at = state.undecided = state.calls = state.spoken_ms = 0
    state.saved_tick = state.answered_at[LEARNER] = 0
    for seat in range(player_count(options)):
        state.called[seat] = SILENT
        if not state.out[seat]:
            state.looks_at[seat] = 0
            state.undecided += 1
            state.flips_survived[seat] = state.flips


@inlined
def begin_play(state: Record, options: Record) -> None:
    state.phase = PLAY
    if options.races:
        open_race(state, options, state.first_seat)
    else:
        open_window(state, options, state.first_seat)


@inlined
def stop_watching(state: Record, options: Record, seat: int, tick: int) -> None:
    state.looks_at[seat], state.answered_at[seat] = NEVER, state.looks_at[seat]
    state.undecided -= 1
    state.closes_at = max(state.closes_at, min(tick + 1, options.ticks))
    state.windows[seat] += 1
    state.deciding_ms[seat] += min(tick * options.tick_ms, options.window_ms)


@inlined
def landing(state: Record, options: Record, seat: int, action: int) -> tuple[int, int]:
    """An answer as an action of the game with names, and its tick. Those that a late one skips go unseen."""
    tick = tick_of(state, options, seat)
    if seat == LEARNER and options.latency_ms + state.thinking_ms > 0:
        tick += (options.latency_ms + state.thinking_ms) // options.tick_ms
    return (REFLEX_NAME, PASS, WAIT)[action] if options.reflex else action, tick


@inlined
def answer(state: Record, options: Record, seat: int, given: int) -> None:
    action, tick = landing(state, options, seat, given)
    if tick >= options.ticks:
        state.dropped += 1
        stop_watching(state, options, seat, options.ticks)
    elif action != WAIT:
        stop_watching(state, options, seat, tick)
        if action != PASS:
            state.called[seat] = 1 + action
            state.call_ends_ms[seat] = (
                tick * options.tick_ms + options.reaction_ms + saying_ms(options, action)
            )
            state.calls += 1
            state.calls_made[seat] += 1
            state.calling_ms[seat] += tick * options.tick_ms
    elif tick + 1 == options.ticks:
        stop_watching(state, options, seat, options.ticks)
    else:
        state.looks_at[seat] = tick + 1


@inlined
def close_window(state: Record, options: Record, rewards: Array) -> None:
    players, loser, card = player_count(options), NOBODY, top_card(state, state.flipper)
    was_called = state.calls > 0
    if was_called:
        loser = settle_calls(state, options, rewards)
        for seat in range(players):
            state.out[seat] = state.held[seat] == 0
        state.over = not rank_is_shared(state, players)
    # The clock has counted whole ticks. The last may be cut short, and a call may outlast the window.
    open_ms = min(state.closes_at * options.tick_ms, options.window_ms)
    state.clock_ms += max(open_ms, state.spoken_ms) - state.tick * options.tick_ms
    state.tick = 0
    state.over |= state.flips == options.max_flips
    last = state.flipper if loser == NOBODY else loser
    flipper = next_player_in(state, players, last) if loser == NOBODY or state.out[loser] else loser
    if was_called:
        note_settling(state, options, card, NOBODY if state.over else flipper)
    else:
        state.evidence.marks[card] = KNOWN
    if not state.over:
        open_window(state, options, flipper)


@inlined
def advance(state: Record, options: Record, actions: Array, rewards: Array) -> None:
    if state.phase == PLAY and options.races:
        action, tick = landing(state, options, LEARNER, actions[LEARNER])
        answer_race(state, options, action, tick, rewards)
    elif state.phase == PLAY:
        for seat in range(player_count(options)):
            if attends(state, options, seat):
                answer(state, options, seat, actions[seat])
        state.tick += 1
        state.clock_ms += options.tick_ms
        if state.undecided == 0 and state.tick >= state.closes_at:
            close_window(state, options, rewards)
    elif state.phase == NAMING:
        take_name(state, options, actions[state.flipper])
    else:
        begin_play(state, options)


@inlined
def skip_waits(state: Record, options: Record, seat: int, most: int) -> int:
    """Once the learner has answered, nobody sees the others' pace, so each may go ahead to its own tick."""
    if state.looks_at[LEARNER] != NEVER or state.looks_at[seat] == NEVER or state.phase != PLAY:
        return 0
    ticks = min(most, options.ticks - 1 - state.looks_at[seat])
    state.looks_at[seat] += ticks
    ahead = max(state.looks_at[seat] - state.tick, 0)
    state.tick += ahead
    state.clock_ms += ahead * options.tick_ms
    return ticks


@compiled
def measure(state: Record, options: Record, seat: int, metrics: Array) -> None:
    if not options.races:
        metrics[0], metrics[1] = state.held[seat], share_of_win(state.held[: options.players], seat)
    metrics[2], metrics[3] = state.races_won[seat], state.races_lost[seat]
    metrics[4], metrics[5] = state.wrong_names[seat], state.false_calls[seat]
    metrics[6] = state.deciding_ms[seat] / max(state.windows[seat], 1)
    metrics[7], metrics[8] = state.flips_survived[seat], state.calls_made[seat]
    metrics[9] = state.calling_ms[seat] / max(state.calls_made[seat], 1)
    metrics[10] = state.calls_right[seat] / max(state.calls_made[seat], 1)
