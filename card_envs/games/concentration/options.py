"""Concentration's options, and the board and observation that follow from them."""

import math
from dataclasses import dataclass
from typing import Any

from card_envs.authoring import (
    FLAG,
    PLAYERS,
    RANKS,
    SUITS,
    Field,
    InputError,
    Options,
    category,
    integer,
    one_of,
    option,
    quantity,
)
from card_envs.games.concentration.constants import (
    DECOY,
    MATCHES,
    MAX_DELAY,
    MAX_PLAYERS,
    MAX_SLOTS,
    MAX_SWAPS,
    MIN_CARDS,
    MISSED,
    SWAPPED,
)
from card_envs.games.concentration.solver import MAX_POSITIONS, count_positions, solve


@dataclass(frozen=True)
class ConcentrationOptions(Options):
    players: int = option(1, integer(1, MAX_PLAYERS), "Players at the table.")
    opponents: Any = option("forgetful", PLAYERS, "Who plays the other seats.")
    ranks: int = option(
        RANKS,
        integer(1, RANKS),
        "Ranks of each suit, from the two upward. 1 needs a `match` of `rank_color` or `card`.",
    )
    decks: int = option(1, integer(1, 2), "Copies of each card.")
    match: str = option(
        "rank", one_of(*MATCHES), "What the two cards of a pair share. `card` needs two decks."
    )
    max_turns: int | None = option(
        None,
        integer(1, 30_000).or_none(),
        "Turns, of all players, that end the game. None is 4 x pairs, or after a study 1 x pairs.",
    )
    recall: bool = option(False, FLAG, "Also show what a flawless memory would hold.")
    view: str = option(
        "board", one_of("board", "events"), "Observe every slot, or only the card just turned."
    )
    study: bool = option(False, FLAG, "Show every card once before play.")
    delay: int = option(0, integer(0, MAX_DELAY), "Steps between the study and play.")
    decoys: bool = option(False, FLAG, "Fill the delay with random slots and faces, marked as decoys.")
    cards: int | None = option(
        None,
        integer(MIN_CARDS, MAX_SLOTS).or_none(),
        "Cards that are laid, an even number. The other slots are empty. None fills every slot.",
    )
    swaps: int = option(0, integer(0, MAX_SWAPS), "Times that two cards change places after the study.")
    swaps_shown: bool = option(False, FLAG, "Show both cards of each swap in their new places.")

    action_axis = "slot"
    optional_fields = ("status", "slot", "outcome", "seen", "other")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.match == "card" and self.decks != 2:
            raise InputError("option match got 'card', which pairs identical cards and so needs decks=2")
        if self.match not in ("rank_color", "card") and self.ranks == 1:
            raise InputError(
                f"option ranks got 1; it takes a whole number in 2..{RANKS}, or 1 with match='rank_color' "
                "or match='card'"
            )
        if self.laid % 2 or self.laid > self.slots:
            raise InputError(
                f"option cards got {self.cards}; it takes an even number up to the {self.slots} slots of "
                f"ranks={self.ranks} and decks={self.decks}"
            )
        for name in ("delay", "decoys", "swaps", "swaps_shown"):
            if getattr(self, name) and not self.study:
                raise InputError(f"option {name} got {getattr(self, name)!r}, which needs study=True")

    @property
    def slots(self) -> int:
        return self.ranks * SUITS * self.decks

    @property
    def classes(self) -> int:
        """How many kinds of card there are, where all cards of a kind match each other."""
        return (
            2
            if self.match == "color"
            else self.ranks * {"rank": 1, "rank_color": 2, "card": SUITS}[self.match]
        )

    @property
    def laid(self) -> int:
        """How many cards are dealt."""
        return self.cards or self.slots

    @property
    def copies(self) -> int:
        """The most cards of one class that are laid. No class has two pairs more than another."""
        return 2 * math.ceil(self.laid / 2 / self.classes)

    @property
    def is_uneven(self) -> bool:
        """Whether one class may have more pairs on the table than another that is there too."""
        return self.copies > 2 and self.laid < self.classes * self.copies

    @property
    def has_unseen_swaps(self) -> bool:
        return self.swaps > 0 and not self.swaps_shown

    @property
    def swap_steps(self) -> int:
        return self.swaps * (2 if self.swaps_shown else 1)

    @property
    def study_steps(self) -> int:
        """The steps before play: the study, the swaps and the delay."""
        return self.laid + self.swap_steps + self.delay if self.study else 0

    @property
    def turn_limit(self) -> int:
        return self._turn_limit_for(self.laid)

    def _turn_limit_for(self, cards: int) -> int:
        return self.max_turns or (1 if self.study else 4) * (cards // 2)

    def fields(self) -> list[Field]:
        """The ranges are those of a full board, so that one agent fits every number of `cards`."""
        is_events, most_turns = self.view == "events", self._turn_limit_for(self.slots)
        return [
            *(self._event_fields() if is_events else self._board_fields()),
            quantity("pairs", 0, self.slots // 2, "Pairs taken.", ("seat", self.players)),
            category("mover", self.players, "The seat that turns the next card."),
            quantity("turns_left", 0, most_turns, "Turns until the limit ends the game."),
            *([self._recall_field()] if is_events and self.recall else []),
            *([self._swap_field()] if is_events and self.has_unseen_swaps else []),
        ]

    @property
    def _last_outcome(self) -> int:
        return SWAPPED if self.has_unseen_swaps else DECOY

    def _board_fields(self) -> list[Field]:
        slots, last = ("slot", self.slots), self._last_outcome if self.study else MISSED
        status = (
            "0 face down, 1 taken or empty, 2 first card of this turn, 3 just missed; in a study 4 studied, "
            "5 a decoy, 6 swapped."
        )
        return [
            category("status", 1 + last, status, slots),
            category("face", 1 + self.classes, "0, or 1 + the class of a card that is in view.", slots),
        ]

    def _event_fields(self) -> list[Field]:
        outcome = (
            "0 nothing, 1 made a pair, 2 first card of a turn, 3 missed, 4 studied, 5 a decoy, 6 a swap."
        )
        return [
            category("slot", 1 + self.slots, "In the event view: 0, or 1 + the slot just turned."),
            category("face", 1 + self.classes, "In the event view: 0, or 1 + the class of that card."),
            category("outcome", 1 + self._last_outcome, outcome),
        ]

    def _recall_field(self) -> Field:
        doc = (
            "With events and recall: 0 never shown or gone, 1 shown, 2 shown and matches the card that is up."
        )
        return category("seen", 3, doc, ("slot", self.slots))

    def _swap_field(self) -> Field:
        doc = "With events and swaps that are not shown: 0, or 1 + the slot that changed places with `slot`."
        return category("other", 1 + self.slots, doc)

    def action_names(self, seat: int) -> list[str]:
        return [*(f"slot {slot}" for slot in range(self.slots)), "wait"]

    def deck_cards(self) -> list[list[int]]:
        return [[suit * RANKS + rank for suit in range(SUITS) for rank in range(self.ranks)] * self.decks]

    def integers(self) -> dict[str, int]:
        return {
            "players": self.players,
            "ranks": self.ranks,
            "slots": self.slots,
            "pairs": self.laid // 2,
            "classes": self.classes,
            "copies": self.copies,
            "match": MATCHES.index(self.match),
            "max_turns": self.turn_limit,
            "recall": self.recall,
            "events": self.view == "events",
            "study_steps": self.study_steps,
            "decoys": self.decoys,
            "cards": self.laid,
            "swap_steps": self.swap_steps,
            "unseen_swaps": self.has_unseen_swaps,
        }

    def why_unsolvable(self) -> str | None:
        """What keeps the exact solver from valuing this game's positions, if anything."""
        if self.players > 2:
            return f"the exact solver takes one or two players, not {self.players}"
        if self.is_uneven and not self.study:
            return (
                f"the exact solver needs as many pairs of each class, which cards={self.cards} does not lay"
            )
        if (count := count_positions(self.classes, self.copies)) > MAX_POSITIONS:
            return (
                f"a board of {self.classes} classes with {self.copies} cards each has {count:,} states; "
                f"the exact solver takes at most {MAX_POSITIONS:,}"
            )
        return None

    def optimum(self) -> dict[str, float]:
        """Alone, mean `turns`; for two, the first mover's `lead` in pairs. Both ignore the turn limit."""
        if self.study and self.players <= 2:  # The first mover knows every card, and never misses.
            return {"turns" if self.players == 1 else "lead": self.laid / 2}
        if reason := self.why_unsolvable():
            raise InputError(reason)
        values = solve(self.laid // self.copies, self.copies, self.players)
        return {"turns": -float(values[-1])} if self.players == 1 else {"lead": float(values[-1])}
