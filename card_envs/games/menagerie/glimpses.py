"""Glimpses of a turning card, and the record of what seat 0 can know of each card.

Only `redeal` reads that record. No rule depends on it.
"""

import math

import numpy as np

from card_envs.authoring import DECK_SIZE, RANKS, Array, Record, compiled, inlined, keyed, record, word_below
from card_envs.games.menagerie.options import LEARNER, MAX_PLAYERS
from card_envs.games.menagerie.piles import NO_CARD, player_count, uncover

# A card's marks. Below GLIMPSED, each bit is a rank that it cannot have.
UNTURNED, GLIMPSED, KNOWN = 0, 1 << RANKS, 2 << RANKS
# A hint is `RANKS * steps + rank`: that rank is exp(steps / STEPS_A_NAT) times as likely as one with none.
HINTS, STEPS_A_NAT, MOST_STEPS = 3, 256, 5000

# It is packed so that a snapshot of a table stays under 2 KB.
EVIDENCE = record(
    ("belief", np.float32, (RANKS,)),  # What the glimpses before the table's `saved_tick` came to.
    ("marks", np.uint16, (DECK_SIZE,)),
    ("hints", np.uint16, (DECK_SIZE, HINTS)),  # The likeliest ranks of a card that was only glimpsed.
    ("becomes", np.int8, (DECK_SIZE,)),  # Working space: the card that a redeal puts in each card's place.
)


@inlined
def is_plain(options: Record, tick: int) -> bool:
    return options.clarity == 100 if options.clarity else tick * options.tick_ms >= options.turning_ms


@inlined
def clarity(options: Record, tick: int) -> float:
    """The chance that a glimpse is true, and not a random rank."""
    if options.clarity:
        return options.clarity / 100
    return min((tick + 1) * options.tick_ms / (options.turning_ms + options.tick_ms), 1.0)


@inlined
def glimpse(state: Record, options: Record, seat: int, tick: int) -> int:
    """The turning card as a seat sees it on a tick. A look-up, so that observing changes nothing."""
    if seat == LEARNER and state.saved_tick == 1 + tick:
        return state.saved_glimpse
    word = keyed(state.glimpse_key, int(tick) * MAX_PLAYERS + seat)
    if options.clarity:
        true = word_below(word, 100) < options.clarity
    else:
        true = word_below(word, options.turning_ms + options.tick_ms) < (tick + 1) * options.tick_ms
    return state.top[state.flipper] if true else 1 + word_below(word << np.uint64(32), options.ranks)


@compiled
def weigh_glimpse(belief: Array, options: Record, tick: int, glimpsed: int) -> None:
    """Bayes' rule, from a uniform prior."""
    if tick == 0:
        belief[: options.ranks] = 1 / options.ranks
    if is_plain(options, tick):
        belief[:] = 0
        belief[glimpsed - 1] = 1
        return
    clear = clarity(options, tick)
    gain = belief[glimpsed - 1] * options.ranks * clear / (1 - clear)
    belief[glimpsed - 1] += gain
    for rank in range(options.ranks):
        belief[rank] /= 1 + gain


@compiled
def weigh_window(state: Record, options: Record, until: int, belief: Array) -> None:
    """Write what the learner's glimpses of the turning card before tick `until` come to."""
    for rank in range(options.ranks):
        belief[rank] = state.evidence.belief[rank] if state.saved_tick > 1 else 1 / options.ranks
    for tick in range(0, until, 1 + options.latency_ms // options.tick_ms):
        if tick + 1 >= state.saved_tick:
            weigh_glimpse(belief, options, tick, glimpse(state, options, LEARNER, tick))


@inlined
def top_card(state: Record, seat: int) -> int:
    return state.cards[seat, state.pile[seat] - 1]


@inlined
def likelihood(evidence: Record, card: int, rank: int) -> float:
    """Of what earlier windows showed of a card that is not KNOWN, had it this rank."""
    if evidence.marks[card] >> rank & 1:
        return 0.0
    for hint in evidence.hints[card]:
        if hint % RANKS == rank:
            return math.exp(hint // RANKS / STEPS_A_NAT)
    return 1.0


@compiled
def _keep_as_hints(belief: Array, hints: Array) -> None:
    """The ranks that get no hint share equally what is left."""
    chosen, rest, others = 0, 0.0, 0
    for place in range(HINTS):
        best = -1
        for rank in range(RANKS):
            if not chosen >> rank & 1 and (best < 0 or belief[rank] > belief[best]):
                best = rank
        hints[place], chosen = best, chosen | 1 << best
    for rank in range(RANKS):
        if belief[rank] > 0 and not chosen >> rank & 1:
            rest, others = rest + belief[rank], others + 1
    usual = max(rest / max(others, 1), belief[hints[0]] * math.exp(-MOST_STEPS / STEPS_A_NAT), 1e-30)
    for place in range(HINTS):
        hints[place] += RANKS * round(STEPS_A_NAT * math.log(max(belief[hints[place]] / usual, 1.0)))


@inlined
def add_first_glimpse(state: Record, options: Record, hints: Array) -> bool:
    """The short way for a window of which only tick 0 was seen. False if no hint is free for its rank."""
    rank, clear = glimpse(state, options, LEARNER, 0) - 1, clarity(options, 0)
    for place in range(HINTS):
        steps = hints[place] // RANKS
        if steps == 0 or hints[place] % RANKS == rank:
            steps += round(STEPS_A_NAT * math.log(1 + options.ranks * clear / (1 - clear)))
            hints[place] = RANKS * min(steps, MOST_STEPS) + rank
            return True
    return False


@compiled
def _note_lost_card(state: Record, options: Record, card: int) -> None:
    """Calls took the turning card from view. How they were settled tells whether it had a match."""
    evidence, last_look, tops = state.evidence, state.answered_at[LEARNER], state.turned_top
    is_known, ruled_out = is_plain(options, last_look), 0
    for seat in range(player_count(options)):
        if seat != state.flipper and tops[seat] != NO_CARD:
            is_known |= tops[seat] == tops[state.flipper]
            ruled_out |= 1 << int(tops[seat] - 1)
    if is_known:
        evidence.marks[card] = KNOWN
        return
    evidence.marks[card] |= GLIMPSED | ruled_out
    state.top[state.flipper] = tops[state.flipper]  # Glimpses are looked up from it.
    if last_look > 0 or state.saved_tick or not add_first_glimpse(state, options, evidence.hints[card]):
        weigh_window(state, options, last_look + 1, evidence.belief)
        for rank in range(RANKS):
            evidence.belief[rank] *= likelihood(evidence, card, rank)
        _keep_as_hints(evidence.belief, evidence.hints[card])
    uncover(state, state.flipper)


@inlined
def note_settling(state: Record, options: Record, card: int, next_flipper: int) -> None:
    """The cards that stay on top will be seen plain. So only a `card` that is gone needs any work."""
    for seat in range(player_count(options)):
        if state.pile[seat] > 0 and seat != next_flipper:
            state.evidence.marks[top_card(state, seat)] = KNOWN
    if state.evidence.marks[card] != KNOWN:
        _note_lost_card(state, options, card)
