"""What the contract suite needs to know of Menagerie."""

import numpy as np

from card_envs.games.menagerie.options import NAME_COUNT, PLAY

VARIANTS = [
    {"max_flips": 60},
    {"calls": "reflex", "cue": True, "players": 3, "opponents": ["child", "expert"], "max_flips": 48},
    {"calls": "reflex", "players": 12, "opponents": "random", "latency_ms": 120},
    {"cue": True, "players": 5, "opponents": "adult", "max_flips": 30},
    {"players": 3, "opponents": "expert", "recall": True, "max_flips": 40},
    {"players": 12, "opponents": "random"},
    {"players": 9, "opponents": "planner", "window_ms": 200, "tick_ms": 30, "max_flips": 80},
    {
        "players": 5,
        "opponents": ["child", "adult", "expert-30", "random"],
        "latency_ms": 170,
        "max_flips": 60,
    },
    {"window_ms": 1, "tick_ms": 10_000, "turning_ms": 0, "reaction_ms": 0, "max_flips": 1},
    {"window_ms": 95, "tick_ms": 7, "turning_ms": 10_000, "reaction_ms": 10_000, "max_flips": 20},
    {"window_ms": 10_000, "latency_ms": 60_000, "max_flips": 30_000, "opponents": "expert"},
]


def redeal(state, options, seat, rng):
    """Reshuffle the stacks, the covered cards of the piles, and the names that are out of view."""
    hidden = [
        (owner, place)
        for owner in range(options.players)
        for place in range(state["held"][owner])
        if place != state["pile"][owner] - 1
    ]
    where = tuple(np.transpose(hidden))
    state["cards"][where] = rng.permutation(state["cards"][where])
    if state["phase"] == PLAY and not options.recall and options.calls == "names":
        others = [other for other in range(options.players) if other != seat]
        free = [name for name in range(1, NAME_COUNT + 1) if name != state["name"][seat]]
        state["name"][others] = rng.permutation(free)[: len(others)]


def check(state, options):
    seats = range(options.players)
    hands = [state["cards"][seat, : state["held"][seat]].tolist() for seat in seats]
    if options.races:
        assert [len(hand) for hand in hands] == [1] * options.players and state["flips"] <= options.races
        assert hands[1:].count(hands[0]) <= 1 and max(hands) < [options.ranks]
        assert state["races_won"][0] + state["races_lost"][0] <= state["windows"][0] <= state["flips"]
    else:
        assert sorted(card for hand in hands for card in hand) == options.deck_cards()[0]
        assert state["races_won"].sum() == state["races_lost"].sum() <= state["flips"] <= options.max_flips
    for seat, hand in enumerate(hands):
        pile = int(state["pile"][seat])
        assert 0 <= pile <= len(hand)
        assert state["top"][seat] == (1 + hand[pile - 1] % 13 if pile else 0)
        assert bool(state["out"][seat]) == (not hand)
    names = [name for name in state["name"].tolist() if name]
    assert len(set(names)) == len(names) == state["named"]
    assert 0 <= state["tick"] < options.ticks
    if state["phase"] == PLAY and not state["over"]:
        assert state["pile"][state["flipper"]] > 0
