"""What the contract suite needs to know of Card Lottery, and a table to play by hand."""

import numpy as np

from card_envs.engine.helpers.cards import card_name
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.chosen_deals import parse_card
from card_envs.engine.runtime.seating import Seating
from card_envs.games.card_lottery.options import DEFENDING, LEADING, NO_TRICK, OVER
from card_envs.registry import describe

VARIANTS = [
    {"players": 2, "opponents": "expert", "banker": "expert", "role": "player"},
    {"players": 6, "opponents": "random", "banker": "random", "role": "player", "reward": "chips"},
    {"players": 3, "max_tricks": 1, "ante": 0, "fine": 0, "mean_prize": 1, "max_prize": 1},
    {"players": 5, "opponents": "expert", "recall": True, "max_tricks": 12},
    {"players": 2, "role": "banker", "ante": 1000, "fine": 100, "mean_prize": 99, "max_prize": 100},
]


def cards_in(hand):
    return [card for card in range(52) if int(hand) >> card & 1]


def as_bits(cards):
    return sum(1 << parse_card(card) for card in cards)


def redeal(state, options, seat, rng):
    rng.shuffle(state["dealer_deck"][state["dealt"] :])
    turned_up = (options.prizes - state["prizes_left"]) // 4 * 4
    rng.shuffle(state["banker_deck"][turned_up:])
    if state["phase"] < LEADING or options.recall:
        return
    hands, trick = state["position"]["hands"], state["trick"]
    in_view = 0 if trick["outcome"] == NO_TRICK else 1 << int(trick["led"]) | 1 << int(trick["reply"])
    hidden = {other: cards_in(hands[other] & ~in_view) for other in range(options.players) if other != seat}
    shuffled = iter(rng.permutation([card for cards in hidden.values() for card in cards]))
    for other, cards in hidden.items():
        hands[other] = hands[other] & in_view | as_bits([next(shuffled) for _ in cards])


def check(state, options):
    position = state["position"]
    assert state["chips"].sum() == 0
    assert state["prizes_left"] <= state["fund"] <= state["prizes_left"] * options.max_prize
    assert sorted(state["dealer_deck"]) == sorted(state["banker_deck"]) == list(range(52))
    held = [card for hand in position["hands"] for card in cards_in(hand)]
    held += [position["led"]] if state["phase"] == DEFENDING else []
    assert len(held) == len(set(held))
    assert set(held) <= set(state["dealer_deck"][: state["dealt"]])
    assert not state["new_cards"].any() and not position["hands"][options.players :].any()
    assert position["tricks_left"] > 0 or state["phase"] == OVER


class Table:
    """One game with every seat driven from outside. Cards are written as in "2C 10H"."""

    def __init__(self, dealer="", banker="", first_seat=0, seed=0, **options):
        self.variant = describe("CardLottery", **options)
        self.banker = self.variant.options.players
        self.batch = Batch(self.variant, seating=Seating.every_seat(), on_illegal="raise")
        self.batch.reset(seed, {"decks": [dealer.split(), banker.split()], "first_seat": first_seat})
        self.returns = np.zeros(self.banker + 1)

    @classmethod
    def shedding(cls, *hands, **options):
        """A game whose rounds are over and left these hands, with no chips moved."""
        state = cls(players=len(hands), ante=0, **options)
        while state.view()["prizes_left"]:
            state.play(state.legal(state.banker)[0])
        state.batch.states["position"]["hands"][0, : len(hands)] = [as_bits(hand.split()) for hand in hands]
        state.batch.states["chips"], state.returns[:] = 0, 0
        state.play("wait")
        return state

    def view(self, seat=0):
        return {name: values[0].tolist() for name, values in self.batch.view(seat).items()}

    def legal(self, seat):
        names = self.variant.options.action_names(seat)
        return [names[action] for action in np.flatnonzero(self.batch.masks[seat, 0])]

    def attending(self):
        return np.flatnonzero(self.batch.reports["attends"][:, 0]).tolist()

    def play(self, *moves):
        """Each move is made by the seat that may make it, while the others wait."""
        for move in moves:
            seats = range(self.banker + 1)
            assert any(move in self.legal(seat) for seat in seats), f"nobody may play {move}"
            for seat in seats:
                names = self.variant.options.action_names(seat)
                self.batch.actions[seat] = names.index(move if move in self.legal(seat) else "wait")
            self.batch.step()
            self.returns += self.batch.reports["reward"][:, 0]

    def place(self, *chips):
        self.play(*(f"place {each}" for each in chips))

    def face_up(self, seat):
        return {card_name(card) for card, owner in enumerate(self.view()["table"]) if owner == 1 + seat}

    def hand(self, seat):
        return {card_name(card) for card in np.flatnonzero(self.view(seat)["hand"])}

    def metric(self, name):
        return [self.batch.metrics(np.ones(1, bool), seat)[name][0] for seat in range(self.banker + 1)]

    @property
    def over(self):
        return bool(self.batch.reports["terminated"].all())
