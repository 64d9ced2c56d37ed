"""A Menagerie table with every seat driven by hand."""

import numpy as np

from card_envs.engine.helpers.cards import RANK_NAMES
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.games.menagerie.options import NAMES, PLAY
from card_envs.registry import describe

ACTIONS = (*NAMES, "pass", "wait")
# Seats 0 and 1 take equally long to say, and so do seats 2 and 3.
DEFAULT_NAMES = ("lion", "bear", "tiger", "camel", "giraffe", "elephant")


class Table:
    """`stacks` gives each seat's first ranks, as "K 2 3"; the rest of the deck is shuffled below them.

    With `whole`, they are all that the seats hold, and a `|` ends the cards that already lie face up.
    """

    def __init__(self, *stacks, whole=False, names=DEFAULT_NAMES, first_seat=0, seed=0, **options):
        self.players = len(stacks)
        self.variant = describe("Menagerie", players=self.players, **options)
        self.batch = Batch(self.variant, seating=Seating.every_seat(), encoding="tokens", on_illegal="raise")
        self.actions = self.variant.options.action_names(0)
        self.record = self.batch.states[0]
        self.rewards, self.elapsed_ms = np.zeros(self.players), 0
        unused = {rank: [index + 13 * suit for suit in range(4)] for index, rank in enumerate(RANK_NAMES)}
        hands = [[unused[rank].pop() for rank in stack.replace("|", " ").split()] for stack in stacks]
        in_order = hands[first_seat:] + hands[:first_seat]
        deck = [] if whole else [card for each in zip(*in_order, strict=True) for card in each]
        self.batch.reset(seed, {"decks": [deck], "first_seat": first_seat})
        by_name = self.variant.options.calls == "names"
        while by_name and self.record.named < self.players:
            self.step({int(self.record.flipper): names[self.record.flipper]})
        if whole:
            self._lay_out(hands, [len(stack.rpartition("|")[0].split()) for stack in stacks])
        if by_name:
            self.step()
        assert self.record.phase == PLAY

    def _lay_out(self, hands, piles):
        for seat, (hand, pile) in enumerate(zip(hands, piles, strict=True)):
            self.record.cards[seat, : len(hand)] = hand
            self.record.held[seat], self.record.pile[seat], self.record.out[seat] = len(hand), pile, not hand
            self.record.top[seat] = 1 + hand[pile - 1] % 13 if pile else 0

    def step(self, actions=None):
        """One tick. Seats that are not in `actions` wait."""
        self.batch.actions[:, 0] = [
            self.actions.index((actions or {}).get(s, "wait")) for s in range(self.players)
        ]
        self.batch.step()
        self.rewards += self.batch.reports["reward"][:, 0]
        self.elapsed_ms += self.batch.reports["elapsed_ms"][0, 0]

    def window(self, calls=None):
        """Play one window. `calls` maps a seat to a name, or to (name, tick); the others pass at once."""
        plans = {seat: call if isinstance(call, tuple) else (call, 0) for seat, call in (calls or {}).items()}
        plans = {seat: plans.get(seat, ("pass", 0)) for seat in self.attending}
        flips = self.record.flips
        while self.record.flips == flips and not self.record.over:
            self.step({seat: name for seat, (name, tick) in plans.items() if tick == self.record.tick})
        return self

    def skip(self, windows):
        for _ in range(windows):
            self.window()
        return self

    def view(self, seat=0):
        return {name: part[0].tolist() for name, part in self.batch.view(seat).items()}

    def legal(self, seat):
        return [
            action for action, legal in zip(self.actions, self.batch.masks[seat, 0], strict=True) if legal
        ]

    def metrics(self, seat):
        return {name: values[0] for name, values in self.batch.metrics(np.ones(1, bool), seat).items()}

    def cards(self, seat):
        """A seat's ranks as "pile from the bottom | stack from the top"."""
        ranks = [RANK_NAMES[card % 13] for card in self.record.cards[seat, : self.record.held[seat]]]
        ranks.insert(self.record.pile[seat], "|")
        return " ".join(ranks)

    @property
    def held(self):
        return self.record.held[: self.players].tolist()

    @property
    def flipper(self):
        return int(self.record.flipper)

    @property
    def attending(self):
        return np.flatnonzero(self.batch.reports["attends"][:, 0]).tolist()

    @property
    def finished(self):
        return np.flatnonzero(self.batch.reports["terminated"][:, 0]).tolist()
