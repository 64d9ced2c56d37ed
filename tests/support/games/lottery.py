"""What the contract suite needs to know of Lottery."""

VARIANTS = [
    {"players": 3},
    {"players": 4, "split_deck": False, "opponents": "random"},
    {"players": 8, "split_deck": True, "opponents": "expert", "reward": "chips"},
    {"players": 3, "opponents": ["expert", "random"], "rounds": 1, "max_stake": 1},
    {"players": 8, "opponents": "random", "rounds": 46, "max_stake": 100},
]


def redeal(state, options, seat, rng):
    for deck, cards in zip(state["decks"], options.deck_cards(), strict=True):
        rng.shuffle(deck[: len(cards)])


def check(state, options):
    assert state["standing"].sum() == 0
    assert (state["pile"] >= 0).all()
    assert not state["standing"][options.players :].any()
    for deck, cards in zip(state["decks"], options.deck_cards(), strict=True):
        assert sorted(deck[: len(cards)]) == cards
