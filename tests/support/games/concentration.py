import numpy as np

from card_envs.games.concentration.constants import FIRST_CARD, MISSED, STUDIED, TAKEN
from card_envs.games.concentration.truth import true_state

VARIANTS = [
    {},
    {"ranks": 2, "max_turns": 1},
    {"ranks": 3, "match": "color", "players": 2, "opponents": "expert"},
    {"decks": 2, "match": "rank_color", "players": 8, "opponents": "expert"},
    {"decks": 2, "ranks": 3, "players": 2, "opponents": "expert", "recall": True},
    {"players": 4, "opponents": ["random", "forgetful-0", "forgetful-1"], "max_turns": 30_000},
    {"decks": 2, "match": "color", "players": 3, "opponents": "greedy"},
    {"view": "events", "players": 4, "ranks": 4, "opponents": ["expert", "forgetful-1", "forgetful-0"]},
    {
        "view": "events",
        "match": "card",
        "decks": 2,
        "recall": True,
        "study": True,
        "delay": 9,
        "decoys": True,
    },
    {"match": "card", "decks": 2, "ranks": 1, "study": True, "delay": 3, "decoys": True, "players": 2},
    {"match": "card", "decks": 2, "players": 2, "opponents": "expert", "max_turns": 60},
    {"ranks": 2, "study": True, "delay": 200, "players": 2, "opponents": "expert"},
    {"ranks": 4, "match": "rank", "cards": 6, "players": 2, "opponents": "expert", "recall": True},
    {"ranks": 3, "match": "color", "cards": 10, "players": 2, "opponents": "expert"},
    {"ranks": 13, "decks": 2, "match": "card", "cards": 4, "study": True, "swaps": 5, "swaps_shown": True},
    {"ranks": 3, "cards": 8, "study": True, "swaps": 9, "delay": 2, "decoys": True, "players": 3},
    {"study": True, "decks": 2, "recall": True, "players": 2, "opponents": "forgetful-3", "view": "events"},
]


def redeal(state, options, seat, rng):
    hidden = np.flatnonzero(state.face[: options.slots] == 0)
    if state.outcome == STUDIED:
        hidden = hidden[hidden != state.event_slot - 1]
    state.cards[hidden] = rng.permutation(state.cards[hidden])


def check(state, options):
    status = state.status[: options.slots]
    assert sorted(state.cards[: options.slots]) == sorted(options.deck_cards()[0])
    assert (status != TAKEN).sum() == options.laid - 2 * state.pairs.sum() == 2 * state.pairs_left
    on_table = true_state(np.array([state]), options)["cards"][0, status != TAKEN]
    assert not (np.bincount(on_table) % 2).any()
    assert ((status == FIRST_CARD).sum(), (status == MISSED).sum()) in {(0, 0), (1, 0), (0, 2)}
    assert np.array_equal(state.can_turn[: options.slots], (status != TAKEN) & (status != FIRST_CARD))
    assert 0 <= state.mover < options.players
    assert state.turns <= options.turn_limit
