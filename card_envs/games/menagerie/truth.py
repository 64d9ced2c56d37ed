"""Menagerie from above, for analysis: all that is on the table, another deal, and the best actions."""

import numpy as np

from card_envs.authoring import (
    DECK_SIZE,
    RANKS,
    TOKEN,
    Array,
    Field,
    Record,
    cached_kernel,
    category,
    clear,
    compiled,
    quantity,
)
from card_envs.games.menagerie import players, rules
from card_envs.games.menagerie.glimpses import weigh_window
from card_envs.games.menagerie.options import NAME_COUNT, NAMING, SAYING_MS, MenagerieOptions
from card_envs.games.menagerie.race_truth import action_values
from card_envs.games.menagerie.redealing import redeal, refit_players

__all__ = ["action_values", "best_actions", "fields", "redeal", "refit_players", "true_state"]

_AS_OBSERVED = ("phase", "flipper", "tick", "stack", "pile", "flips_left")


def fields(options: MenagerieOptions) -> list[Field]:
    seats, cards = ("seat", options.players), ("card", DECK_SIZE)
    place = (
        "Its place there: the pile from the bottom, then the stack. A card that is not in the deck has -1."
    )
    deck = [
        category("holder", options.players, "The seat that holds the card.", cards),
        quantity("place", -(options.ranks < RANKS), DECK_SIZE - 1, place, cards),
    ]
    return [
        *([] if options.races else deck),
        category("name", 1 + NAME_COUNT, "0 before it is picked, else 1 + the name's action.", seats),
        category("top", 1 + RANKS, "0 no face-up card, else 1 + its true rank.", seats),
        category("has_called", 2, "1 if the seat has a call under way in this window.", seats),
        *(field for field in options.fields() if field.name in _AS_OBSERVED),
    ]


def true_state(states: Array, options: MenagerieOptions) -> dict[str, Array]:
    name, top, called, held, pile = (
        states[key][:, : options.players] for key in ("name", "top", "called", "held", "pile")
    )
    state, seat, place = np.nonzero(np.arange(DECK_SIZE) < held[..., np.newaxis])
    holders, places = (np.full((len(states), DECK_SIZE), absent) for absent in (0, -1))
    cards = states["cards"][state, seat, place]
    holders[state, cards], places[state, cards] = seat, place
    return {
        "holder": holders,
        "place": places,
        "name": name,
        "top": top,
        "has_called": (called != 0) & ~states["over"][:, np.newaxis],
        "phase": states["phase"],
        "flipper": states["flipper"],
        "tick": states["tick"],
        "stack": held - pile,
        "pile": pile,
        "flips_left": options.flips - states["flips"],
    }


@compiled
def _recall_window(state: Record, options: Record, memory: Record) -> None:
    """Give `memory` the names, and the glimpses that the learner had before this tick."""
    for seat in range(options.players):
        memory.names[seat] = max(state.name[seat] - 1, 0)
    weigh_window(state, options, state.tick, memory.belief)


def _mark_best(
    states: Array,
    setups: Array,
    seat: int,
    memories: Array,
    bounds: Array,
    observation: Array,
    legal: Array,
    best: Array,
) -> None:
    options, memory = setups[0].options, memories[0]
    kind, percent = (players.RACER, 0) if options.races else (players.EXPERT, players.EXPERT_PERCENT)
    for index in range(len(states)):
        state, mask = states[index], legal[index]
        if state.phase == NAMING:
            longest = 0
            for name in range(NAME_COUNT):
                longest = max(longest, SAYING_MS[name] * mask[name])
            for name in range(NAME_COUNT):
                best[index, name] = mask[name] and SAYING_MS[name] == longest
            continue
        _recall_window(state, options, memory)
        clear(observation)
        rules.observe(state, options, seat, observation)
        best[index, players.act(memory, kind, percent, options, bounds, observation, mask)] = True


_best_kernel = cached_kernel(_mark_best, "Menagerie's best actions")


def best_actions(
    states: Array, options: MenagerieOptions, setup: Array, seat: int, legal: Array, best: Array
) -> None:
    """The longest free names, and in play the expert's answer to the glimpses that the seat has had."""
    observation = np.zeros(setup["tokens"][0], TOKEN)
    bounds = players.knowledge(options) if options.races else np.zeros(0)
    _best_kernel(states, setup, seat, np.zeros(1, players.MEMORY), bounds, observation, legal, best)
