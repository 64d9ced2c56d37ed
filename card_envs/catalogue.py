"""Every id that the suite ships. An entry gives an id its adapters, tests, commands and doc tables."""

from dataclasses import dataclass, field
from typing import Any

NAMESPACE = "CardEnvs"


@dataclass(frozen=True)
class Entry:
    name: str
    game: str  # As `module:GAME`, so that listing an id imports none of its game.
    summary: str
    tests: str  # The ability that it tests.
    options: dict[str, Any] = field(default_factory=dict)
    wall_clock_entry_point: str | None = None  # An id on the wall clock is nondeterministic and has no batch.
    version: int = 0

    @property
    def id(self) -> str:
        return f"{NAMESPACE}/{self.name}-v{self.version}"


CONCENTRATION = "card_envs.games.concentration:GAME"
MENAGERIE = "card_envs.games.menagerie:GAME"
LOTTERY = "card_envs.games.lottery:GAME"
CARD_LOTTERY = "card_envs.games.card_lottery:GAME"

CATALOGUE = (
    Entry("Concentration", CONCENTRATION, "52 cards, alone", "memory"),
    Entry("ConcentrationSmall", CONCENTRATION, "16 cards, alone", "memory, in a minute", {"ranks": 4}),
    Entry(
        "ConcentrationHard",
        CONCENTRATION,
        "pairs match in rank and colour",
        "memory for 26 different pairs",
        {"match": "rank_color"},
    ),
    Entry(
        "ConcentrationRecall",
        CONCENTRATION,
        "seen cards stay in view",
        "matching, memory removed",
        {"recall": True},
    ),
    Entry("ConcentrationDuel", CONCENTRATION, "two players", "memory, and what to give away", {"players": 2}),
    Entry(
        "ConcentrationEvents",
        CONCENTRATION,
        "52 cards, seen one turned card at a time",
        "memory, as a stream that any sequence model can read",
        {"view": "events"},
    ),
    Entry(
        "ConcentrationEventsRecall",
        CONCENTRATION,
        "the stream, with known partners marked",
        "the same with memory removed",
        {"view": "events", "recall": True},
    ),
    Entry(
        "ConcentrationStudy",
        CONCENTRATION,
        "every card is shown once, then tested",
        "capacity (`ranks`) and retention (`delay`)",
        {"view": "events", "study": True, "match": "rank_color"},
    ),
    Entry(
        "ConcentrationOverwrite",
        CONCENTRATION,
        "a study of 8 cards, then 32 swaps that are shown",
        "replacing what it holds",
        {
            "view": "events",
            "study": True,
            "match": "rank_color",
            "ranks": 2,
            "swaps": 32,
            "swaps_shown": True,
        },
    ),
    Entry(
        "ConcentrationSwaps",
        CONCENTRATION,
        "a study of 4 cards, then 16 swaps, face down",
        "tracking of state",
        {"view": "events", "study": True, "match": "rank_color", "ranks": 1, "swaps": 16},
    ),
    Entry("Menagerie", MENAGERIE, "simulated clock", "speed against accuracy, memory for names"),
    Entry(
        "MenagerieRecall",
        MENAGERIE,
        "names stay in view",
        "speed against accuracy, memory for names removed",
        {"recall": True},
    ),
    Entry(
        "MenagerieReflex",
        MENAGERIE,
        "no names, and matches are marked",
        "calling a match quickly, with nothing to remember",
        {"calls": "reflex", "cue": True, "max_flips": 48},
    ),
    Entry(
        "MenagerieRace",
        MENAGERIE,
        "8 races on faint glimpses, against a rival's clock",
        "weighing of evidence against time",
        {"races": 8, "players": 2, "ranks": 2, "calls": "reflex", "cue": True, "clarity": 30, "tick_ms": 10},
    ),
    Entry(
        "MenagerieRealTime",
        MENAGERIE,
        "wall clock",
        "the same as Menagerie, and its own latency",
        wall_clock_entry_point="card_envs.games.menagerie.realtime:RealTimeEnv",
    ),
    Entry("Lottery", LOTTERY, "five players agree a stake", "attitude to risk, under noise"),
    Entry("CardLottery", CARD_LOTTERY, "a player's seat", "card counting"),
    Entry(
        "CardLotteryRecall",
        CARD_LOTTERY,
        "every hand stays in view",
        "planning, memory removed",
        {"recall": True},
    ),
    Entry("CardLotteryBanker", CARD_LOTTERY, "the banker's seat", "budgeting", {"role": "banker"}),
)
