"""Another deal that fits what seat 0 has seen, and scripted players who fit that deal."""

import numpy as np

from card_envs.authoring import (
    AGENT,
    CARDS,
    DECK_SIZE,
    LOTS,
    OWN,
    PERCEPTION,
    RANDOM,
    RANKS,
    SUITS,
    TOKEN,
    Array,
    Record,
    below,
    cached_kernel,
    clear,
    compiled,
    inlined,
    next_word,
    random_legal,
    shuffle,
    uniform,
)
from card_envs.games.menagerie import players, rules
from card_envs.games.menagerie.calls import SILENT
from card_envs.games.menagerie.glimpses import (
    GLIMPSED,
    HINTS,
    KNOWN,
    UNTURNED,
    clarity,
    glimpse,
    is_plain,
    likelihood,
    top_card,
    weigh_window,
)
from card_envs.games.menagerie.options import LEARNER, NAMING, PLAY
from card_envs.games.menagerie.piles import rank_is_shared, uncover
from card_envs.games.menagerie.race_truth import redraw_race

# With one glimpsed card, the chance that its old rank still matters is below (51/52) ** 1000, or 4e-9.
SWEEPS, SWAPS_A_SWEEP = 20, 50
NO_TURNING_CARD = -1


@compiled
def _save_glimpses(state: Record, options: Record) -> None:
    """Keep what the learner has glimpsed in this window."""
    now = int(state.tick)
    last_look = state.answered_at[LEARNER] if state.looks_at[LEARNER] == rules.NEVER else now
    weigh_window(state, options, min(last_look + 1, now), state.evidence.belief)
    state.saved_glimpse, state.saved_tick = glimpse(state, options, LEARNER, now), 1 + now
    if is_plain(options, now):
        state.evidence.marks[top_card(state, state.flipper)] = KNOWN


@inlined
def _weight(state: Record, options: Record, turning: int, card: int, replacement: int) -> float:
    """The likelihood of all that was seen of `card`, had it been `replacement`."""
    rank = replacement % RANKS
    earlier = likelihood(state.evidence, card, rank)
    if card != turning:
        return earlier
    clear = clarity(options, state.tick)
    now = (1 - clear) / options.ranks + (clear if state.saved_glimpse == 1 + rank else 0.0)
    return earlier * state.evidence.belief[rank] * now


@inlined
def _offer_swap(state: Record, options: Record, turning: int, card: int) -> None:
    evidence, becomes = state.evidence, state.evidence.becomes
    other = below(state.streams, CARDS, DECK_SIZE)
    if evidence.marks[other] != KNOWN:
        own, theirs = becomes[card], becomes[other]
        kept = _weight(state, options, turning, card, own) * _weight(state, options, turning, other, theirs)
        swapped = _weight(state, options, turning, card, theirs) * _weight(
            state, options, turning, other, own
        )
        if uniform(state.streams, CARDS) * kept < swapped:
            becomes[card], becomes[other] = theirs, own


@compiled
def _redraw_glimpsed_cards(state: Record, options: Record, turning: int) -> None:
    """By Metropolis's rule, since they compete for the same few ranks and cannot be drawn one by one."""
    marks = state.evidence.marks
    for _ in range(SWEEPS):
        for card in range(DECK_SIZE):
            if marks[card] & GLIMPSED or (card == turning and marks[card] != KNOWN):
                for _ in range(SWAPS_A_SWEEP):
                    _offer_swap(state, options, turning, card)


@compiled
def _shuffle_unturned_cards(state: Record, turning: int) -> None:
    marks, becomes = state.evidence.marks, state.evidence.becomes
    for card in range(DECK_SIZE):
        if marks[card] == UNTURNED and card != turning:
            # Fisher and Yates's shuffle, from the front: swap with a random unturned card up to this one.
            other = below(state.streams, CARDS, card + 1)
            while marks[other] != UNTURNED or other == turning:
                other = below(state.streams, CARDS, card + 1)
            becomes[card], becomes[other] = becomes[other], becomes[card]


@compiled
def _shuffle_suits(state: Record) -> None:
    """No seat ever sees a suit."""
    becomes = state.evidence.becomes
    for rank in range(RANKS):
        for suit in range(1, SUITS):
            card, other = suit * RANKS + rank, below(state.streams, CARDS, suit + 1) * RANKS + rank
            becomes[card], becomes[other] = becomes[other], becomes[card]


@compiled
def _replace_cards(state: Record, options: Record) -> None:
    """Lay the new cards on the table. What was seen of a card belongs to its place, and stays there."""
    evidence, becomes = state.evidence, state.evidence.becomes
    for seat in range(options.players):
        for place in range(state.held[seat]):
            state.cards[seat, place] = becomes[state.cards[seat, place]]
        uncover(state, seat)
    marks, hints = evidence.marks, evidence.hints
    for card in range(DECK_SIZE):
        while becomes[card] != card:
            other = becomes[card]
            becomes[card], becomes[other] = becomes[other], becomes[card]
            marks[card], marks[other] = marks[other], marks[card]
            for place in range(HINTS):
                hints[card, place], hints[other, place] = hints[other, place], hints[card, place]


@compiled
def _redraw_cards(state: Record, options: Record, in_window: bool) -> None:
    turning = top_card(state, state.flipper) if in_window else NO_TURNING_CARD
    for card in range(DECK_SIZE):
        state.evidence.becomes[card] = card
        if card % RANKS >= options.ranks:  # It is not in the deck, so no card can become it.
            state.evidence.marks[card] = KNOWN
    _redraw_glimpsed_cards(state, options, turning)
    _shuffle_unturned_cards(state, turning)
    _replace_cards(state, options)
    _shuffle_suits(state)
    _replace_cards(state, options)


@compiled
def redeal(state: Record, options: Record) -> None:
    """A glimpse is noisy evidence, so each deal is as likely as it makes the learner's glimpses."""
    in_window, was_shared = state.phase == PLAY and not state.over, rank_is_shared(state, options.players)
    if in_window:
        _save_glimpses(state, options)
        state.glimpse_key = next_word(state.streams, PERCEPTION)
    if options.races:
        if in_window:
            redraw_race(state, options)
        return
    if state.phase == NAMING:
        shuffle(state.streams, LOTS, state.naming_order[state.named + 1 : options.players])
        # Otherwise the sizes of the stacks show the first seat.
        if SUITS * options.ranks % options.players == 0:
            state.first_seat = below(state.streams, LOTS, options.players)
    _redraw_cards(state, options, in_window)
    # The learner has seen whether the game ended.
    while rank_is_shared(state, options.players) != was_shared:
        _redraw_cards(state, options, in_window)


@compiled
def _take_back_answer(state: Record, options: Record, seat: int) -> None:
    if state.looks_at[seat] == rules.NEVER:
        answered_ms = state.answered_at[seat] * options.tick_ms
        state.undecided += 1
        state.windows[seat] -= 1
        state.deciding_ms[seat] -= answered_ms
        if state.called[seat] != SILENT:
            state.called[seat] = SILENT
            state.calls -= 1
            state.calls_made[seat] -= 1
            state.calling_ms[seat] -= answered_ms
    state.looks_at[seat] = 0


def _replay_windows(
    states: Array, memories: Array, setups: Array, knowledge: Array, observation: Array, mask: Array
) -> None:
    setup, options = setups[0], setups[0].options
    for index in range(len(states)):
        state, now = states[index], states[index].tick
        for seat in range(setup.seats):
            memory, kind = memories[index, seat], setup.kind[seat]
            memory.is_ready, memory.idle = False, 0
            if now == 0 or kind == AGENT or state.out[seat]:
                continue
            _take_back_answer(state, options, seat)
            state.tick = 0
            while state.tick < now and rules.attends(state, options, seat):
                clear(observation)
                clear(mask)
                rules.observe(state, options, seat, observation)
                rules.legal(state, options, seat, mask)
                if kind == RANDOM:
                    action = random_legal(memory.stream, OWN, mask)
                else:
                    action = players.act(
                        memory, kind, setup.parameter[seat], options, knowledge, observation, mask
                    )
                rules.answer(state, options, seat, action)
                state.tick += 1
            state.tick, memory.is_ready, memory.idle = now, False, 0


_replay_kernel = cached_kernel(_replay_windows)


def refit_players(states: Array, memories: Array, setup: Array, knowledge: Array) -> None:
    """Let each scripted player watch the open window again, and decide on the card that is now there."""
    observation, mask = np.zeros(setup["tokens"][0], TOKEN), np.zeros(setup["wait"][0, 0] + 1, np.int8)
    _replay_kernel(states, memories, setup, knowledge, observation, mask)
