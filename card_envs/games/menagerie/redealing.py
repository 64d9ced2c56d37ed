"""Another deal that fits what seat 0 has seen, and scripted players who fit that deal."""

import numpy as np

from card_envs.engine.cards import DECK_SIZE, RANKS, SUITS
from card_envs.engine.fields import TOKEN
from card_envs.engine.jit import compiled, inlined
from card_envs.engine.loading import cached_kernel
from card_envs.engine.records import OUTSIDE, RANDOM, Array, Record
from card_envs.engine.rulebook import clear
from card_envs.engine.streams import (
    CARDS,
    LOTS,
    OWN,
    PERCEPTION,
    below,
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
    LEARNER,
    UNTURNED,
    clarity,
    glimpse,
    is_plain,
    likelihood,
    top_card,
    weigh_window,
)
from card_envs.games.menagerie.options import NAMING, PLAY
from card_envs.games.menagerie.piles import rank_is_shared, uncover

# With one glimpsed card, the chance that its old rank still matters is below (51/52) ** 1000, or 4e-9.
SWEEPS, SWAPS_A_SWEEP = 20, 50
NO_TURNING_CARD = -1


@compiled
def _save_glimpses(table: Record, options: Record) -> None:
    """Keep what the learner has glimpsed in this window."""
    now = int(table.tick)
    last_look = table.answered_at[LEARNER] if table.looks_at[LEARNER] == rules.NEVER else now
    weigh_window(table, options, min(last_look + 1, now), table.evidence.belief)
    table.saved_glimpse, table.saved_tick = glimpse(table, options, LEARNER, now), 1 + now
    if is_plain(options, now):
        table.evidence.marks[top_card(table, table.flipper)] = KNOWN


@inlined
def _weight(table: Record, options: Record, turning: int, card: int, replacement: int) -> float:
    """The likelihood of all that was seen of `card`, had it been `replacement`."""
    rank = replacement % RANKS
    earlier = likelihood(table.evidence, card, rank)
    if card != turning:
        return earlier
    clear = clarity(options, table.tick)
    now = (1 - clear) / RANKS + (clear if table.saved_glimpse == 1 + rank else 0.0)
    return earlier * table.evidence.belief[rank] * now


@inlined
def _offer_swap(table: Record, options: Record, turning: int, card: int) -> None:
    evidence, becomes = table.evidence, table.evidence.becomes
    other = below(table.streams, CARDS, DECK_SIZE)
    if evidence.marks[other] != KNOWN:
        own, theirs = becomes[card], becomes[other]
        kept = _weight(table, options, turning, card, own) * _weight(table, options, turning, other, theirs)
        swapped = _weight(table, options, turning, card, theirs) * _weight(
            table, options, turning, other, own
        )
        if uniform(table.streams, CARDS) * kept < swapped:
            becomes[card], becomes[other] = theirs, own


@compiled
def _redraw_glimpsed_cards(table: Record, options: Record, turning: int) -> None:
    """By Metropolis's rule, since they compete for the same few ranks and cannot be drawn one by one."""
    marks = table.evidence.marks
    for _ in range(SWEEPS):
        for card in range(DECK_SIZE):
            if marks[card] & GLIMPSED or (card == turning and marks[card] != KNOWN):
                for _ in range(SWAPS_A_SWEEP):
                    _offer_swap(table, options, turning, card)


@compiled
def _shuffle_unturned_cards(table: Record, turning: int) -> None:
    marks, becomes = table.evidence.marks, table.evidence.becomes
    for card in range(DECK_SIZE):
        if marks[card] == UNTURNED and card != turning:
            # Fisher and Yates's shuffle, from the front: swap with a random unturned card up to this one.
            other = below(table.streams, CARDS, card + 1)
            while marks[other] != UNTURNED or other == turning:
                other = below(table.streams, CARDS, card + 1)
            becomes[card], becomes[other] = becomes[other], becomes[card]


@compiled
def _shuffle_suits(table: Record) -> None:
    """No seat ever sees a suit."""
    becomes = table.evidence.becomes
    for rank in range(RANKS):
        for suit in range(1, SUITS):
            card, other = suit * RANKS + rank, below(table.streams, CARDS, suit + 1) * RANKS + rank
            becomes[card], becomes[other] = becomes[other], becomes[card]


@compiled
def _replace_cards(table: Record, options: Record) -> None:
    """Lay the new cards on the table. What was seen of a card belongs to its place, and stays there."""
    evidence, becomes = table.evidence, table.evidence.becomes
    for seat in range(options.players):
        for place in range(table.held[seat]):
            table.cards[seat, place] = becomes[table.cards[seat, place]]
        uncover(table, seat)
    marks, hints = evidence.marks, evidence.hints
    for card in range(DECK_SIZE):
        while becomes[card] != card:
            other = becomes[card]
            becomes[card], becomes[other] = becomes[other], becomes[card]
            marks[card], marks[other] = marks[other], marks[card]
            for place in range(HINTS):
                hints[card, place], hints[other, place] = hints[other, place], hints[card, place]


@compiled
def _redraw_cards(table: Record, options: Record, in_window: bool) -> None:
    turning = top_card(table, table.flipper) if in_window else NO_TURNING_CARD
    for card in range(DECK_SIZE):
        table.evidence.becomes[card] = card
    _redraw_glimpsed_cards(table, options, turning)
    _shuffle_unturned_cards(table, turning)
    _replace_cards(table, options)
    _shuffle_suits(table)
    _replace_cards(table, options)


@compiled
def redeal(table: Record, options: Record) -> None:
    """A glimpse is noisy evidence, so each deal is as likely as it makes the learner's glimpses."""
    in_window, was_shared = table.phase == PLAY and not table.over, rank_is_shared(table, options.players)
    if in_window:
        _save_glimpses(table, options)
        table.glimpse_key = next_word(table.streams, PERCEPTION)
    if table.phase == NAMING:
        shuffle(table.streams, LOTS, table.naming_order[table.named + 1 : options.players])
        if DECK_SIZE % options.players == 0:  # Otherwise the sizes of the stacks show the first seat.
            table.first_seat = below(table.streams, LOTS, options.players)
    _redraw_cards(table, options, in_window)
    while (
        rank_is_shared(table, options.players) != was_shared
    ):  # The learner has seen whether the game ended.
        _redraw_cards(table, options, in_window)


@compiled
def _take_back_answer(table: Record, options: Record, seat: int) -> None:
    if table.looks_at[seat] == rules.NEVER:
        answered_ms = table.answered_at[seat] * options.tick_ms
        table.undecided += 1
        table.windows[seat] -= 1
        table.deciding_ms[seat] -= answered_ms
        if table.called[seat] != SILENT:
            table.called[seat] = SILENT
            table.calls -= 1
            table.calls_made[seat] -= 1
            table.calling_ms[seat] -= answered_ms
    table.looks_at[seat] = 0


def _replay_windows(
    tables: Array, minds: Array, setups: Array, knowledge: Array, observation: Array, mask: Array
) -> None:
    setup, options = setups[0], setups[0].options
    for index in range(len(tables)):
        table, now = tables[index], tables[index].tick
        for seat in range(options.players):
            mind, kind = minds[index, seat], setup.kind[seat]
            if now == 0 or kind == OUTSIDE or table.out[seat]:
                continue
            _take_back_answer(table, options, seat)
            table.tick = 0
            while table.tick < now and rules.attends(table, options, seat):
                clear(observation)
                clear(mask)
                rules.observe(table, options, seat, observation)
                rules.legal(table, options, seat, mask)
                if kind == RANDOM:
                    action = random_legal(mind.stream, OWN, mask)
                else:
                    action = players.act(
                        mind, kind, setup.parameter[seat], options, knowledge, observation, mask
                    )
                rules.answer(table, options, seat, action)
                table.tick += 1
            table.tick, mind.idle = now, 0


_replay_kernel = cached_kernel(_replay_windows)


def refit_players(tables: Array, minds: Array, setup: Array, knowledge: Array) -> None:
    """Let each scripted player watch the open window again, and decide on the card that is now there."""
    observation, mask = np.zeros(setup["tokens"][0], TOKEN), np.zeros(setup["wait"][0, 0] + 1, np.int8)
    _replay_kernel(tables, minds, setup, knowledge, observation, mask)
