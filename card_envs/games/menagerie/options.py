"""Menagerie's options, and the names, actions and observation that follow from them."""

from dataclasses import dataclass
from typing import Any

from card_envs.authoring import (
    DECK_SIZE,
    FLAG,
    PLAYERS,
    RANKS,
    Field,
    Options,
    category,
    integer,
    number,
    one_of,
    option,
    quantity,
)

MAX_PLAYERS = 12
NAMES = (
    "cow",
    "lion",
    "bear",
    "tiger",
    "camel",
    "giraffe",
    "elephant",
    "crocodile",
    "rhinoceros",
    "chimpanzee",
    "caterpillar",
    "hippopotamus",
)
NAME_COUNT = len(NAMES)
PASS, WAIT = NAME_COUNT, NAME_COUNT + 1
SAYING_MS = tuple(3 * (200 + 20 * len(name)) for name in NAMES)
REFLEX_CALL, REFLEX_PASS, REFLEX_WAIT = range(3)
REFLEX_NAME = NAMES.index("giraffe")  # A reflex call takes as long to say as a name of seven letters.
NAMING, INTRODUCTION, PLAY = range(3)


@dataclass(frozen=True)
class MenagerieOptions(Options):
    players: int = option(4, integer(3, MAX_PLAYERS), "Players at the table.")
    opponents: Any = option("adult", PLAYERS, "Who plays the other seats.")
    window_ms: int = option(1000, integer(1, 10_000), "How long a turned card can be called on.")
    tick_ms: int = option(50, integer(1, 10_000), "The length of one step of a window.")
    turning_ms: int = option(300, integer(0, 10_000), "How long a card takes to come over.")
    reaction_ms: int = option(250, integer(0, 10_000), "The time from deciding on a call to starting it.")
    max_flips: int = option(500, integer(1, 30_000), "Cards turned, by all players, that end the game.")
    latency_ms: int = option(0, integer(0, 60_000), "Simulated time that seat 0 takes over each answer.")
    time_scale: float = option(
        1, number(0.001, 100_000), "On the wall clock only: real seconds to one second of the game."
    )
    recall: bool = option(False, FLAG, "Keep every name in view after the introduction.")
    cue: bool = option(False, FLAG, "Show which top cards, as glimpsed, match the observer's own.")
    calls: str = option(
        "names", one_of("names", "reflex"), "With `reflex` there are no names, and one call for all."
    )

    optional_fields = ("match",)

    @property
    def ticks(self) -> int:
        """Ticks in a window that stays open to its end."""
        return -(-self.window_ms // self.tick_ms)

    def fields(self) -> list[Field]:
        seats, usual_tick = ("seat", self.players), max(self.ticks // 3, 1)
        cue = "With `cue`: 1 where another seat's `top` is the observer's own."
        return [
            category("phase", 3, "0 naming, 1 introduction, 2 play."),
            category("name", 1 + NAME_COUNT, "0 not shown, else 1 + the name's action.", seats),
            category("top", 1 + RANKS, "0 no face-up card, else 1 + its rank, as glimpsed.", seats),
            category(
                "flipper",
                self.players,
                "The seat that turned this card. Before play: that picks a name now, or will turn first.",
            ),
            quantity("tick", 0, self.ticks - 1, "Ticks since the card was turned.", scale=usual_tick),
            quantity("stack", 0, DECK_SIZE, "Cards face down.", seats),
            quantity("pile", 0, DECK_SIZE, "Cards face up, the one being turned included.", seats, RANKS),
            quantity("flips_left", 0, self.max_flips, "Cards that can still be turned before the limit."),
            *([category("match", 2, cue, seats)] if self.cue else []),
        ]

    def action_names(self, seat: int) -> list[str]:
        return [*(NAMES if self.calls == "names" else ["call"]), "pass", "wait"]

    @property
    def needs_masks(self) -> bool:
        return self.calls != "reflex"

    def deck_cards(self) -> list[list[int]]:
        return [list(range(DECK_SIZE))]

    def integers(self) -> dict[str, int]:
        return {
            "players": self.players,
            "window_ms": self.window_ms,
            "tick_ms": self.tick_ms,
            "ticks": self.ticks,
            "turning_ms": self.turning_ms,
            "reaction_ms": self.reaction_ms,
            "max_flips": self.max_flips,
            "latency_ms": self.latency_ms,
            "recall": self.recall,
            "cue": self.cue,
            "reflex": self.calls == "reflex",
        }

    def evaluation_episodes(self) -> int:
        return 1000
