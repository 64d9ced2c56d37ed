"""Menagerie's options, and the names, actions and observation that follow from them."""

from dataclasses import dataclass
from typing import Any

from card_envs.authoring import (
    DECK_SIZE,
    FLAG,
    PLAYERS,
    RANKS,
    SUITS,
    Field,
    InputError,
    Options,
    category,
    integer,
    number,
    one_of,
    option,
    quantity,
)
from card_envs.games.menagerie.habits import ADULT_HABITS, CHILD_HABITS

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
LEARNER, NOBODY = 0, -1


@dataclass(frozen=True)
class MenagerieOptions(Options):
    players: int = option(4, integer(2, MAX_PLAYERS), "Players at the table: three or more, except in races.")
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

    ranks: int = option(RANKS, integer(2, RANKS), "The deck holds only the lowest so many ranks.")
    animals: int = option(NAME_COUNT, integer(2, NAME_COUNT), "Only the longest so many names are in use.")
    names: str = option(
        "picked", one_of("picked", "dealt"), "Dealt names are drawn by lot, and all take as long to say."
    )
    races: int = option(0, integer(0, 1_000), "Play so many separate races in place of the game.")
    match_percent: int = option(50, integer(0, 100), "In a race: the chance of a match.")
    rival_ms: int = option(1000, integer(1, 1_000_000), "In a race: the rival's mean time to answer.")
    clarity: int | None = option(
        None, integer(1, 100).or_none(), "In a race: the percentage of true glimpses, which then never grows."
    )

    optional_fields = ("match", "clarity")
    trial_clock = "tick"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.calls == "names" and self.animals < self.players:
            raise InputError(
                f"option animals got {self.animals}; it takes one for each of {self.players} players"
            )
        if self.races:
            return
        if not 3 <= self.players <= self.deck_size:
            most = min(self.deck_size, MAX_PLAYERS)
            raise InputError(
                f"option players got {self.players}; without races it takes a whole number in 3..{most}"
            )
        for name in ("match_percent", "rival_ms", "clarity"):
            if getattr(self, name) != getattr(MenagerieOptions, name):
                raise InputError(f"option {name} needs races")

    @property
    def deck_size(self) -> int:
        return SUITS * self.ranks

    @property
    def flips(self) -> int:
        """The most cards that are turned in an episode."""
        return self.races or self.max_flips

    @property
    def deals_names(self) -> bool:
        """In races nobody else is there to pick one."""
        return self.names == "dealt" or self.races > 0

    def why_unsolvable(self) -> str | None:
        """Why there are no exact values, or None if there are."""
        is_solved = self.races and self.clarity and self.players == self.ranks == 2
        return (
            None
            if is_solved
            else "only races of two players and two ranks, with a clarity, are solved exactly"
        )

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
            quantity("flips_left", 0, self.flips, "Cards that can still be turned before the limit."),
            *([category("match", 2, cue, seats)] if self.cue else []),
            *([quantity("clarity", 0, 100, "With `clarity`: that percentage.")] if self.clarity else []),
        ]

    def action_names(self, seat: int) -> list[str]:
        return [*(NAMES if self.calls == "names" else ["call"]), "pass", "wait"]

    @property
    def needs_masks(self) -> bool:
        return self.calls != "reflex"

    def deck_cards(self) -> list[list[int]]:
        return [] if self.races else [[card for card in range(DECK_SIZE) if card % RANKS < self.ranks]]

    def seat_names(self) -> list[str]:
        return list(super().seat_names())[: 1 if self.races else None]

    @property
    def has_rivals(self) -> bool:
        return not self.races

    def lineup(self) -> list[tuple[str, Any]]:
        return [] if self.races else super().lineup()

    @property
    def plain_tick(self) -> int:
        """The first on which the card has come over, which may lie beyond the window."""
        return -(-self.turning_ms // self.tick_ms)

    def integers(self) -> dict[str, int]:
        spare_ms = self.plain_tick * self.tick_ms - self.turning_ms
        return {
            "players": self.players,
            "window_ms": self.window_ms,
            "tick_ms": self.tick_ms,
            "ticks": self.ticks,
            "turning_ms": self.turning_ms,
            "reaction_ms": self.reaction_ms,
            "max_flips": self.flips,
            "latency_ms": self.latency_ms,
            "recall": self.recall,
            "cue": self.cue,
            "reflex": self.calls == "reflex",
            "ranks": self.ranks,
            "first_name": NAME_COUNT - self.animals,
            "deals_names": self.deals_names,
            "races": self.races,
            "match_percent": self.match_percent,
            "rival_ms": self.rival_ms,
            "clarity": self.clarity or 0,
            "plain_tick": self.plain_tick,
            "adult_outlasts_plain": ADULT_HABITS.outlasts(spare_ms),
            "adult_outlasts_tick": ADULT_HABITS.outlasts(self.tick_ms),
            "child_outlasts_plain": CHILD_HABITS.outlasts(spare_ms),
            "child_outlasts_tick": CHILD_HABITS.outlasts(self.tick_ms),
        }

    def clarity_at(self, tick: int) -> float:
        """The chance that a glimpse is true, and not a random rank."""
        growing = min((tick + 1) * self.tick_ms / (self.turning_ms + self.tick_ms), 1.0)
        return self.clarity / 100 if self.clarity else growing

    def evaluation_episodes(self) -> int:
        return 1000

    def optimum(self) -> dict[str, float]:
        from card_envs.games.menagerie.race_truth import solution

        return {"return": solution(self).a_race}
