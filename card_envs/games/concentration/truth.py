"""Concentration from above: all that is on the table, another deal that fits, and exact values."""

from types import SimpleNamespace

import numpy as np

from card_envs.authoring import (
    RANKS,
    SUITS,
    Array,
    Field,
    InputError,
    Record,
    cached_kernel,
    category,
    compiled,
    quantity,
    regrets,
)
from card_envs.games.concentration import players, rules, solver
from card_envs.games.concentration.constants import MISSED, TAKEN
from card_envs.games.concentration.options import ConcentrationOptions
from card_envs.games.concentration.redealing import redeal as redeal

UNSEEN, KNOWN, STAGE = range(3)  # The rows of `counts`, whose columns are classes.


def fields(options: ConcentrationOptions) -> list[Field]:
    slots = ("slot", options.slots)
    return [
        category(
            "cards",
            options.classes,
            "The class of the card in each slot, or 0 if none was laid there.",
            slots,
        ),
        category("shown", 2, "1 once anyone has seen it.", slots),
        category(
            "status",
            1 + MISSED,
            "0 face down, 1 taken or empty, 2 first card of this turn, 3 just missed.",
            slots,
        ),
        quantity("pairs", 0, options.slots // 2, "Pairs taken.", ("seat", options.players)),
        category("mover", options.players, "The seat that turns the next card."),
        quantity("turns_left", 0, options.turn_limit, "Turns until the limit ends the game."),
        quantity("study_left", 0, max(options.study_steps, options.slots), "Steps to go until play begins."),
    ]


def true_state(states: Array, options: ConcentrationOptions) -> dict[str, Array]:
    as_compiled = SimpleNamespace(**options.integers())
    classes = np.array([rules.class_of(card, as_compiled) for card in range(RANKS * SUITS)])
    cards, shown, status = (states[name][:, : options.slots] for name in ("cards", "shown", "status"))
    return {
        "cards": np.where((status == TAKEN) & (shown == 0), 0, classes[cards]),
        "shown": shown,
        "status": status,
        "pairs": states["pairs"][:, : options.players],
        "mover": states["mover"],
        "turns_left": options.turn_limit - states["turns"],
        "study_left": states["study_left"],
    }


@compiled
def _count_cards(state: Record, options: Record, counts: Array) -> None:
    """What a flawless memory knows. While a study lasts, that is what it is about to know: every card."""
    counts[:] = 0
    for slot in range(options.slots):
        if state.status[slot] != TAKEN:
            is_known = state.shown[slot] != 0 or state.study_left > 0
            counts[KNOWN if is_known else UNSEEN, rules.class_of(state.cards[slot], options)] += 1


@compiled
def _read_position(state: Record, options: Record, position: Record, counts: Array) -> None:
    """The stages are sorted, since the solver values a run of equal ones only once."""
    _count_cards(state, options, counts)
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
    state: Record, options: Record, position: Record, counts: Array, values: Array, worth: Array
) -> None:
    first = rules.class_of(state.cards[state.first], options)
    place = _place_of(position, counts[STAGE, first])
    unseen = solver.unseen_second_card(position, values, place)
    other = solver.known_second_card(position, values, place, solver.NO_CLASS)
    partner = solver.known_second_card(position, values, place, place) if counts[KNOWN, first] > 1 else 0.0
    for slot in range(options.slots):
        if state.can_turn[slot] and not state.shown[slot]:
            worth[slot] = unseen
        elif state.can_turn[slot]:
            worth[slot] = partner if rules.class_of(state.cards[slot], options) == first else other


@compiled
def _value_first_cards(
    state: Record, options: Record, position: Record, counts: Array, values: Array, worth: Array
) -> None:
    unseen = solver.unseen_first_card(position, values)
    for slot in range(options.slots):
        if not state.can_turn[slot] or not np.isnan(worth[slot]):
            continue
        if not state.shown[slot] and state.study_left == 0:
            worth[slot] = unseen
            continue
        stage = counts[STAGE, rules.class_of(state.cards[slot], options)]
        value, _ = solver.best_second_card(position, values, _place_of(position, stage))
        for later in range(slot, options.slots):
            is_known = state.can_turn[later] and (state.shown[later] or state.study_left > 0)
            if is_known and counts[STAGE, rules.class_of(state.cards[later], options)] == stage:
                worth[later] = value


def _action_values(
    states: Array, setups: Array, seat: int, positions: Array, counts: Array, values: Array, out: Array
) -> None:
    """A hidden card's own class is never read: only how many of each class are hidden."""
    options, position = setups[0].options, positions[0]
    for index in range(len(states)):
        state, worth = states[index], out[index]
        if rules.finished(state, options, seat):
            worth[options.slots] = 0.0
            continue
        _read_position(state, options, position, counts)
        if state.cards_up == 1:
            _value_second_cards(state, options, position, counts, values, worth)
        else:
            _value_first_cards(state, options, position, counts, values, worth)
        if seat != state.mover or state.study_left > 0:
            best = -np.inf
            for slot in range(options.slots):
                best = worth[slot] if worth[slot] > best else best
                worth[slot] = np.nan
            worth[options.slots] = best if seat == state.mover else -best


_action_values_kernel = cached_kernel(_action_values, "Concentration's action values")


def action_values(states: Array, options: ConcentrationOptions, setup: Array, seat: int) -> Array:
    if reason := options.why_unsolvable():
        raise InputError(reason)
    values = solver.solve(options.classes, options.copies, options.players)
    out, counts = np.full((len(states), options.slots + 1), np.nan), np.zeros((3, options.classes), np.int64)
    _action_values_kernel(states, setup, seat, np.zeros(1, solver.POSITION), counts, values, out)
    return out


def _mark_greedy_moves(states: Array, setups: Array, counts: Array, legal: Array, best: Array) -> None:
    """Any card of a known pair; failing that, any unseen card."""
    options = setups[0].options
    for index in range(len(states)):
        state, found = states[index], False
        _count_cards(state, options, counts)
        first = rules.class_of(state.cards[state.first], options)
        for slot in range(options.slots):
            if legal[index, slot] and state.shown[slot]:
                each = rules.class_of(state.cards[slot], options)
                best[index, slot] = each == first if state.cards_up == 1 else counts[KNOWN, each] > 1
                found |= best[index, slot]
        if not found:
            for slot in range(options.slots):
                best[index, slot] = legal[index, slot] and not state.shown[slot]


_greedy_moves_kernel = cached_kernel(_mark_greedy_moves)


def best_actions(
    states: Array, options: ConcentrationOptions, setup: Array, seat: int, legal: Array, best: Array
) -> None:
    """The actions of the highest value or, without a solver, all that `greedy` finds equally good."""
    if not players.expert_uses_solver(options):
        _greedy_moves_kernel(states, setup, np.zeros((3, options.classes), np.int64), legal, best)
        return
    moving = ~legal[:, -1]
    best[moving] = regrets(action_values(states[moving], options, setup, seat)) == 0
