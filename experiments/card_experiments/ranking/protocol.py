"""The ladders and budgets of `protocol.toml`."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from card_agents.user_input.text_files import read_text
from card_envs.registry import resolve_id

PROTOCOL = tomllib.loads(read_text(Path(__file__).with_suffix(".toml")))
LABELS, REWARDS = "labels", "rewards"


@dataclass(frozen=True)
class Budget:
    """What each model gets: `steps` for a run, and `episodes` to score a rung. `seed` picks the seeds."""

    name: str
    steps: int
    seeds: int
    episodes: int
    seed: int = 0


@dataclass(frozen=True)
class Rung:
    """A variant of a ladder's id. `size` is in the ladder's unit."""

    size: int
    options: dict[str, Any]


@dataclass(frozen=True)
class LadderSpec:
    """A test of one ability: an id's variants, from the easiest to the hardest."""

    name: str
    question: str
    unit: str
    env: str
    rungs: list[Rung]
    practice: list[dict[str, Any]]
    longer: Rung | None  # Beyond the top. It is scored, and nobody trains or tunes on it.
    share: float = 1.0
    takes_labels: bool = True
    config: dict[str, Any] = field(default_factory=dict)  # Laid over the teacher's.
    # Where a span is what a model holds: the game's function from a score with labels and a size to that
    # number, and the scripted players that hold a given number.
    held: str | None = None
    yardstick: str | None = None

    def unit_for(self, span: float) -> str:
        """The unit, in the singular after a span of 1."""
        return self.unit.removesuffix("s") if span == 1 else self.unit


def _ladder(name: str, section: dict[str, Any]) -> LadderSpec:
    own = dict(section)
    shared, grows, longer = own.pop("options", {}), own.pop("grows", None), own.pop("longer", None)
    listed = own.pop("rungs", None) or [{"size": size, grows: size} for size in own.pop("sizes")]
    return LadderSpec(
        name,
        env=resolve_id(own.pop("env")),
        rungs=[
            Rung(each["size"], shared | {k: v for k, v in each.items() if k != "size"}) for each in listed
        ],
        practice=[shared | each for each in own.pop("practice", ())],
        longer=longer and Rung(longer, shared | {grows: longer}),
        **own,
    )


LEARNING_RATES: list[float] = PROTOCOL["learning_rates"]
PASSING_SCORE: float = PROTOCOL["passing_score"]
TEACHERS: dict[str, dict[str, Any]] = PROTOCOL["teachers"]
BUDGETS = {name: Budget(name, **section) for name, section in PROTOCOL["budgets"].items()}
LADDERS = {name: _ladder(name, section) for name, section in PROTOCOL["ladders"].items()}
DEFAULT_LADDERS = [name for name, ladder in LADDERS.items() if ladder.takes_labels]
