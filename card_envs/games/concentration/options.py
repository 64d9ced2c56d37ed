"""Concentration's options, and the board and observation that follow from them."""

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
    MISSED,
)
from card_envs.games.concentration.solver import solve


@dataclass(frozen=True)
class ConcentrationOptions(Options):
    players: int = option(1, integer(1, MAX_PLAYERS), "Players at the table.")
    opponents: Any = option("forgetful", PLAYERS, "Who plays the other seats.")
    ranks: int = option(
        RANKS, integer(1, RANKS), "Ranks of each suit, from the two upward. 1 needs `match='card'`."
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

    action_axis = "slot"
    optional_fields = ("status", "slot", "outcome", "seen")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.match == "card" and self.decks != 2:
            raise InputError("option match got 'card', which pairs identical cards and so needs decks=2")
        if self.match != "card" and self.ranks == 1:
            raise InputError(
                f"option ranks got 1; it takes a whole number in 2..{RANKS}, or 1 with match='card'"
            )
        for name in ("delay", "decoys"):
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
    def copies(self) -> int:
        return self.slots // self.classes

    @property
    def turn_limit(self) -> int:
        return self.max_turns or (1 if self.study else 4) * (self.slots // 2)

    def fields(self) -> list[Field]:
        return [
            *(self._event_fields() if self.view == "events" else self._board_fields()),
            quantity("pairs", 0, self.slots // 2, "Pairs taken.", ("seat", self.players)),
            category("mover", self.players, "The seat that turns the next card."),
            quantity("turns_left", 0, self.turn_limit, "Turns until the limit ends the game."),
            *([self._recall_field()] if self.view == "events" and self.recall else []),
        ]

    def _board_fields(self) -> list[Field]:
        slots, last = ("slot", self.slots), DECOY if self.study else MISSED
        status = (
            "0 face down, 1 taken, 2 first card of this turn, 3 just missed; in a study 4 studied, 5 a decoy."
        )
        return [
            category("status", 1 + last, status, slots),
            category("face", 1 + self.classes, "0, or 1 + the class of a card that is in view.", slots),
        ]

    def _event_fields(self) -> list[Field]:
        outcome = "0 nothing, 1 made a pair, 2 first card of a turn, 3 missed, 4 studied, 5 a decoy."
        return [
            category("slot", 1 + self.slots, "In the event view: 0, or 1 + the slot just turned."),
            category("face", 1 + self.classes, "In the event view: 0, or 1 + the class of that card."),
            category("outcome", 1 + DECOY, outcome),
        ]

    def _recall_field(self) -> Field:
        doc = (
            "With events and recall: 0 never shown or gone, 1 shown, 2 shown and matches the card that is up."
        )
        return category("seen", 3, doc, ("slot", self.slots))

    def action_names(self, seat: int) -> list[str]:
        return [*(f"slot {slot}" for slot in range(self.slots)), "wait"]

    def deck_cards(self) -> list[list[int]]:
        return [[suit * RANKS + rank for suit in range(SUITS) for rank in range(self.ranks)] * self.decks]

    def integers(self) -> dict[str, int]:
        return {
            "players": self.players,
            "ranks": self.ranks,
            "slots": self.slots,
            "pairs": self.slots // 2,
            "classes": self.classes,
            "copies": self.copies,
            "match": MATCHES.index(self.match),
            "max_turns": self.turn_limit,
            "recall": self.recall,
            "events": self.view == "events",
            "study_steps": self.slots + self.delay if self.study else 0,
            "decoys": self.decoys,
        }

    def optimum(self) -> dict[str, float]:
        """Alone, mean `turns`; for two, the first mover's `lead` in pairs. Both ignore the turn limit."""
        if self.players > 2:
            raise InputError(f"the exact solver takes one or two players, not {self.players}")
        if self.study:  # The first mover knows every card, and never misses.
            return {"turns" if self.players == 1 else "lead": self.slots / 2}
        values = solve(self.classes, self.copies, self.players)
        return {"turns": -float(values[-1])} if self.players == 1 else {"lead": float(values[-1])}
