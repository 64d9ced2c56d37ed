"""The ladders and budgets of `protocol.toml`."""

import math
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from card_envs.registry import resolve_id

_STORED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@dataclass(frozen=True)
class Budget:
    """What each core gets on each ladder: `steps` for each run, and `episodes` to score each rung."""

    name: str
    steps: int
    seeds: int
    episodes: int
    supervised: bool = False  # Whether it learns from the expert's labels, and not from rewards.

    @property
    def title(self) -> str:
        return self.name + "-supervised" * self.supervised


@dataclass(frozen=True)
class Rung:
    size: int  # What a span counts.
    label: str
    options: dict[str, Any]
    share: float = 1.0  # Multiplies a budget's episodes.
    practice: list[dict[str, Any]] = field(
        default_factory=list
    )  # Rungs that lead up to it and are not scored.

    def episodes(self, usual: int) -> int:
        return math.ceil(self.share * usual)


@dataclass(frozen=True)
class LadderSpec:
    """An id's variants, from the easiest to the hardest."""

    name: str
    env: str
    unit: str
    rungs: list[Rung]
    players: list[str]  # Scripted players that are drawn in for scale.
    is_default: bool = True  # Whether a ranking has it unless ladders are named.
    config: dict[str, Any] = field(default_factory=dict)  # Laid over the protocol's.
    recall_trials: str | None = None  # The game's function that finds each chance to recall something.
    recall_rungs: list[int] = field(default_factory=list)  # The sizes at which those are counted.


def _ladder(name: str, env: str, rungs: list[dict[str, Any]], options: Any = None, **rest: Any) -> LadderSpec:
    def rung(size: int, label: str = "", share: float = 1.0, practice: Any = (), **own: Any) -> Rung:
        shared = options or {}
        return Rung(size, label or str(size), shared | own, share, [shared | each for each in practice])

    return LadderSpec(name, resolve_id(env), rungs=[rung(**each) for each in rungs], **rest)


LEARNING_RATES: list[float] = _STORED["learning_rates"]
RUN_CONFIG: dict[str, Any] = _STORED["config"]
PASSING_SCORE: float = _STORED["passing_score"]
BUDGETS = {name: Budget(name, **section) for name, section in _STORED["budgets"].items()}
LADDERS = {name: _ladder(name, **section) for name, section in _STORED["ladders"].items()}
DEFAULT_LADDERS = [ladder for ladder in LADDERS.values() if ladder.is_default]

GAP_CORE: str = _STORED["gap"]["core"]
GAP_BASE = LADDERS[_STORED["gap"]["ladder"]]
GAP_LADDER = replace(
    GAP_BASE,
    name=f"{GAP_BASE.name} with recall",
    env=resolve_id(_STORED["gap"]["env"]),
    players=[],
    recall_rungs=[],
)


def rungs_passed(scores: list[float]) -> int:
    """How many rungs, from the lowest on and with none left out, have a passing score."""
    return next((count for count, score in enumerate(scores) if score < PASSING_SCORE), len(scores))


def span(ladder: LadderSpec, scores: list[float]) -> int:
    """The size of the highest rung up to which every score passes, or 0."""
    return [0, *(rung.size for rung in ladder.rungs)][rungs_passed(scores)]
