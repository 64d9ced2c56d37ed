"""Another deal that fits all that has been shown. Anyone at the table sees which slots hold a card."""

from card_envs.authoring import CARDS, LOTS, Record, below, compiled, inlined, shuffle, uniform
from card_envs.games.concentration.constants import TAKEN
from card_envs.games.concentration.rules import class_of, exchange

_ODDS_STEP = 1.3  # Any factor gives the same distribution. This one needs few attempts.


@inlined
def _is_hidden(state: Record, slot: int) -> bool:
    return not state.shown[slot] and state.status[slot] != TAKEN


@compiled
def _count_shown(state: Record, options: Record, each: int) -> int:
    count = 0
    for slot in range(options.slots):
        if state.shown[slot] and class_of(state.cards[slot], options) == each:
            count += 1
    return count


@compiled
def _draw_classes_with_extra_pair(state: Record, options: Record, usual: int) -> int:
    """A bit for each class that has a pair more than the `usual` cards, drawn by Bayes' rule.

    Each class is drawn alone, at odds in proportion to its likelihood ratio, until their number is right.
    """
    wanted, scale = options.pairs % options.classes, 1.0
    while True:
        classes, count = 0, 0
        for each in range(options.classes):
            left = usual - _count_shown(state, options, each)
            odds = scale * (usual + 2) * (usual + 1) / max((left + 2) * (left + 1), 1)
            if left < 0 or uniform(state.streams, CARDS) * (1 + odds) < odds:
                classes, count = classes | 1 << each, count + 1
        if count == wanted:
            return classes
        scale *= _ODDS_STEP if count < wanted else 1 / _ODDS_STEP


@compiled
def _redraw_laid_cards(state: Record, options: Record) -> None:
    """Fill the hidden slots, class by class, from all cards that were never shown, laid or not."""
    usual, slot = 2 * (options.pairs // options.classes), 0
    extra = _draw_classes_with_extra_pair(state, options, usual)
    for each in range(options.classes):
        for _ in range(usual + 2 * (extra >> each & 1) - _count_shown(state, options, each)):
            while not _is_hidden(state, slot):
                slot += 1
            for source in range(options.slots):
                is_placed = state.shown[source] or (source < slot and _is_hidden(state, source))
                if not is_placed and class_of(state.cards[source], options) == each:
                    exchange(state.cards, slot, source)
                    break
            slot += 1


@compiled
def _shuffle_hidden_cards(state: Record, options: Record) -> int:
    """Returns how many there are."""
    hidden = 0
    for slot in range(options.slots):
        if not _is_hidden(state, slot):
            continue
        # Fisher and Yates's shuffle, from the front: swap with a random hidden slot up to this one.
        hidden += 1
        skip, other = below(state.streams, CARDS, hidden), -1
        while skip >= 0:
            other += 1
            skip -= 1 if _is_hidden(state, other) else 0
        exchange(state.cards, slot, other)
    return hidden


@compiled
def _redraw_half_shown_swap(state: Record, options: Record) -> None:
    """The card in view may have come from any slot that held one of its class."""
    slot, other, candidates = state.event_slot - 1, state.other - 1, 1
    for source in state.study_order[: options.cards]:
        is_alike = 1 + class_of(state.cards[source], options) == state.event_face
        if is_alike and source != slot and source != other:
            candidates += 1
            if below(state.streams, LOTS, candidates) == 0:
                state.other = 1 + source
    exchange(state.cards, other, state.other - 1)


@compiled
def redeal(state: Record, options: Record) -> None:
    """Redraw the cards that nobody has seen, and the order in which the study will show them."""
    if options.cards < options.slots:
        _redraw_laid_cards(state, options)
    hidden = _shuffle_hidden_cards(state, options)
    if state.study_left > 0:
        shuffle(state.streams, LOTS, state.study_order[options.cards - hidden : options.cards])
    if state.other and not options.unseen_swaps:
        _redraw_half_shown_swap(state, options)
