"""Concentration from above: all that is on the table, another deal that fits, and exact values."""

from types import SimpleNamespace

import numpy as np

from card_envs.engine.cards import RANKS, SUITS
from card_envs.engine.fields import Field, category, quantity
from card_envs.engine.jit import compiled
from card_envs.engine.loading import cached_kernel
from card_envs.engine.records import Array, Record
from card_envs.engine.streams import CARDS, LOTS, below, shuffle
from card_envs.errors import InputError
from card_envs.games.concentration import players, rules, solver
from card_envs.games.concentration.options import MISSED, TAKEN, ConcentrationOptions

UNSEEN, KNOWN, STAGE = range(3)  # The rows of `counts`, whose columns are classes.
ROUNDING = 1e-9  # Values that differ by less are equal.


def fields(options: ConcentrationOptions) -> list[Field]:
    slots = ("slot", options.slots)
    return [
        category("cards", options.classes, "The class of the card in each slot.", slots),
        category("shown", 2, "1 once anyone has seen it.", slots),
        category(
            "status", 1 + MISSED, "0 face down, 1 taken, 2 first card of this turn, 3 just missed.", slots
        ),
        quantity("pairs", 0, options.slots // 2, "Pairs taken.", ("seat", options.players)),
        category("mover", options.players, "The seat that turns the next card."),
        quantity("turns_left", 0, options.turn_limit, "Turns until the limit ends the game."),
        quantity("study_left", 0, options.slots + options.delay, "Steps of the study and its delay to go."),
    ]


def true_state(tables: Array, options: ConcentrationOptions) -> dict[str, Array]:
    as_compiled = SimpleNamespace(**options.integers())
    classes = np.array([rules.class_of(card, as_compiled) for card in range(RANKS * SUITS)])
    return {
        "cards": classes[tables["cards"][:, : options.slots]],
        "shown": tables["shown"][:, : options.slots],
        "status": tables["status"][:, : options.slots],
        "pairs": tables["pairs"][:, : options.players],
        "mover": tables["mover"],
        "turns_left": options.turn_limit - tables["turns"],
        "study_left": tables["study_left"],
    }


@compiled
def redeal(table: Record, options: Record) -> None:
    """Shuffle the cards that nobody has seen, and the order in which the study will show them."""
    hidden = 0
    for slot in range(options.slots):
        if table.shown[slot]:
            continue
        # Fisher and Yates's shuffle, from the front: swap with a random hidden slot up to this one.
        hidden += 1
        skip, other = below(table.streams, CARDS, hidden), -1
        while skip >= 0:
            other += 1
            skip -= 0 if table.shown[other] else 1
        table.cards[slot], table.cards[other] = table.cards[other], table.cards[slot]
    if table.study_left > 0:
        shuffle(table.streams, LOTS, table.study_order[options.slots - hidden : options.slots])


@compiled
def _count_cards(table: Record, options: Record, counts: Array) -> None:
    """What a flawless memory knows. While a study lasts, that is what it is about to know: every card."""
    counts[:] = 0
    for slot in range(options.slots):
        if table.status[slot] != TAKEN:
            is_known = table.shown[slot] != 0 or table.study_left > 0
            counts[KNOWN if is_known else UNSEEN, rules.class_of(table.cards[slot], options)] += 1


@compiled
def _read_position(table: Record, options: Record, position: Record, counts: Array) -> None:
    """The stages are sorted, since the solver values a run of equal ones only once."""
    _count_cards(table, options, counts)
    position.classes, position.alone = options.classes, options.players == 1
    for each in range(options.classes):
        counts[STAGE, each] = solver.stage_of(counts[UNSEEN, each], counts[KNOWN, each])
        place = each
        while place > 0 and position.stages[place - 1] > counts[STAGE, each]:
            position.stages[place] = position.stages[place - 1]
            place -= 1
        position.stages[place] = counts[STAGE, each]


@compiled
def _place_of(position: Record, stage: int) -> int:
    place = 0
    while position.stages[place] != stage:
        place += 1
    return place


@compiled
def _value_second_cards(
    table: Record, options: Record, position: Record, counts: Array, values: Array, worth: Array
) -> None:
    first = rules.class_of(table.cards[table.first], options)
    place = _place_of(position, counts[STAGE, first])
    unseen = solver.unseen_second_card(position, values, place)
    other = solver.known_second_card(position, values, place, solver.NO_CLASS)
    partner = solver.known_second_card(position, values, place, place) if counts[KNOWN, first] > 1 else 0.0
    for slot in range(options.slots):
        if table.can_turn[slot] and not table.shown[slot]:
            worth[slot] = unseen
        elif table.can_turn[slot]:
            worth[slot] = partner if rules.class_of(table.cards[slot], options) == first else other


@compiled
def _value_first_cards(
    table: Record, options: Record, position: Record, counts: Array, values: Array, worth: Array
) -> None:
    unseen = solver.unseen_first_card(position, values)
    for slot in range(options.slots):
        if not table.can_turn[slot] or not np.isnan(worth[slot]):
            continue
        if not table.shown[slot] and table.study_left == 0:
            worth[slot] = unseen
            continue
        stage = counts[STAGE, rules.class_of(table.cards[slot], options)]
        value, _ = solver.best_second_card(position, values, _place_of(position, stage))
        for later in range(slot, options.slots):
            is_known = table.can_turn[later] and (table.shown[later] or table.study_left > 0)
            if is_known and counts[STAGE, rules.class_of(table.cards[later], options)] == stage:
                worth[later] = value


def _action_values(
    tables: Array, setups: Array, seat: int, positions: Array, counts: Array, values: Array, out: Array
) -> None:
    """A hidden card's own class is never read: only how many of each class are hidden."""
    options, position = setups[0].options, positions[0]
    for index in range(len(tables)):
        table, worth = tables[index], out[index]
        if rules.finished(table, options, seat):
            worth[options.slots] = 0.0
            continue
        _read_position(table, options, position, counts)
        if table.cards_up == 1:
            _value_second_cards(table, options, position, counts, values, worth)
        else:
            _value_first_cards(table, options, position, counts, values, worth)
        if seat != table.mover or table.study_left > 0:
            best = -np.inf
            for slot in range(options.slots):
                best = worth[slot] if worth[slot] > best else best
                worth[slot] = np.nan
            worth[options.slots] = best if seat == table.mover else -best


_action_values_kernel = cached_kernel(_action_values, "Concentration's action values")


def action_values(tables: Array, options: ConcentrationOptions, setup: Array, seat: int) -> Array:
    if options.players > 2:
        raise InputError(f"the exact solver takes one or two players, not {options.players}")
    values = solver.solve(options.classes, options.copies, options.players)
    out, counts = np.full((len(tables), options.slots + 1), np.nan), np.zeros((3, options.classes), np.int64)
    _action_values_kernel(tables, setup, seat, np.zeros(1, solver.POSITION), counts, values, out)
    return out


def _mark_greedy_moves(tables: Array, setups: Array, counts: Array, legal: Array, best: Array) -> None:
    """Any card of a known pair; failing that, any unseen card."""
    options = setups[0].options
    for index in range(len(tables)):
        table, found = tables[index], False
        _count_cards(table, options, counts)
        first = rules.class_of(table.cards[table.first], options)
        for slot in range(options.slots):
            if legal[index, slot] and table.shown[slot]:
                each = rules.class_of(table.cards[slot], options)
                best[index, slot] = each == first if table.cards_up == 1 else counts[KNOWN, each] > 1
                found |= best[index, slot]
        if not found:
            for slot in range(options.slots):
                best[index, slot] = legal[index, slot] and not table.shown[slot]


_greedy_moves_kernel = cached_kernel(_mark_greedy_moves)


def best_actions(
    tables: Array, options: ConcentrationOptions, setup: Array, seat: int, legal: Array, best: Array
) -> None:
    """The actions of the highest value or, without a solver, all that `greedy` finds equally good."""
    if not players.is_solvable(options):
        _greedy_moves_kernel(tables, setup, np.zeros((3, options.classes), np.int64), legal, best)
        return
    moving = ~legal[:, -1]
    values = action_values(tables[moving], options, setup, seat)
    best[moving] = values >= np.fmax.reduce(values, axis=1, keepdims=True) - ROUNDING
