"""The study's models, tasks and predictions, from `plan.toml`."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from card_agents.user_input.text_files import read_text

_PLAN = tomllib.loads(read_text(Path(__file__).with_suffix(".toml")))


@dataclass(frozen=True)
class Task:
    """It is one of POPGym's environments, or else one of the classes in `sequences`."""

    name: str
    steps: int
    popgym: str = ""
    sequences: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # The learner's.


@dataclass(frozen=True)
class Outcome:
    """One `measure` of a task. `ability` is the ladder that should predict it, if any."""

    title: str
    task: str
    measure: str
    ability: str | None = None
    why: str = ""


SEEDS: int = _PLAN["seeds"]
MODELS: list[str] = _PLAN["models"]
TASKS = {
    name: Task(name, **own, settings=_PLAN["learners"]["rewards" if "popgym" in own else "labels"])
    for name, own in _PLAN["tasks"].items()
}
OUTCOMES = {
    name: Outcome(**own, **_PLAN["predictions"].get(name, {})) for name, own in _PLAN["outcomes"].items()
}
