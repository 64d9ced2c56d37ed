"""What the engine needs to know of a game."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from card_envs.engine.definition import defaults
from card_envs.engine.definition.conformance import MODULES, check_module
from card_envs.engine.definition.layout import RANDOM
from card_envs.engine.definition.options import Options
from card_envs.errors import InputError


@dataclass(frozen=True)
class ScriptedPlayer:
    """One entry of a game's `roster`.

    Attributes:
        kind: A number from 1, which tells the game's `act` who is playing.
        doc: How it plays, in a sentence.
        parameter: A second number for `act`, such as how many cards it remembers.
        informed: Whether it reads the game's `knowledge`, which is only computed if so.
        listed_as: One name for a whole family, such as `forgetful-K`.
        blind: Whether it goes by its mask alone. Its observation is then all zeros, which saves time.
    """

    kind: int
    doc: str
    parameter: int = 0
    informed: bool = False
    listed_as: str | None = None
    blind: bool = False


@dataclass(frozen=True)
class Handicap:
    """An option that makes play harder and leaves the spaces alone, so a benchmark can score trained agents
    under several values of it.

    Attributes:
        option: The option's name.
        name: A word for it, which names its picture.
        effect: What it does, to follow "The same agents, with".
    """

    option: str
    name: str
    effect: str


@dataclass(frozen=True)
class Game:
    """A game, whose package has a module `rules` and may have others. See docs/adding-a-game.md.

    Attributes:
        name: What people call it.
        package: The package's name, usually `__name__`.
        options: Its subclass of `Options`.
        metrics: The meaning of each metric by its name, in the order that `rules.measure` writes them.
        timed: Whether the rules add to `state.clock_ms`, so that steps report `elapsed_ms`.
        metric_weights: For a metric that is itself a mean, the metric that counts its cases.
        handicap: An option under which benchmarks can score agents again.
    """

    name: str
    package: str
    options: type[Options]
    metrics: Mapping[str, str] = field(default_factory=dict, hash=False)
    timed: bool = False
    metric_weights: Mapping[str, str] = field(default_factory=dict, hash=False)
    handicap: Handicap | None = None

    def weighted(self, metrics: Mapping[str, Any]) -> dict[str, Any]:
        """Episodes' metrics in a form that can be averaged, and then given to `unweighted`."""
        return {
            **metrics,
            **{name: metrics[name] * metrics[cases] for name, cases in self.metric_weights.items()},
        }

    def unweighted(self, means: Mapping[str, Any]) -> dict[str, Any]:
        """A metric that had no cases at all is 0."""
        weights = self.metric_weights.items()
        return {**means, **{name: means[name] / np.maximum(means[cases], 1e-300) for name, cases in weights}}

    def has(self, module: str) -> bool:
        """Whether the package has this module."""
        return find_spec(f"{self.package}.{module}") is not None

    def module(self, name: str) -> Any:
        """A module of the package. In `rules` and `players`, the parts that it leaves out are filled in."""
        return _module(self, name)

    def check(self) -> None:
        """Raise an `InputError` that names any part which is missing or misspelt."""
        if not self.has("rules"):
            raise InputError(f"{self.name} has no module {self.package}.rules")
        for name in filter(self.has, MODULES):
            self.module(name)

    def offers(self, module: str, part: str) -> bool:
        """Whether the game has this optional module, and that name in it."""
        return self.has(module) and hasattr(self.module(module), part)

    def truth(self, part: str) -> Any:
        """A function of the optional module `truth`, which sees the whole table."""
        if not self.offers("truth", part):
            raise InputError(f"{self.name} has no {part}")
        return getattr(self.module("truth"), part)

    def roster(self, options: Options, seat: int) -> dict[str, ScriptedPlayer]:
        """The scripted players that can take `seat`."""
        uniform = ScriptedPlayer(RANDOM, "Uniform over the legal actions.")
        return {"random": uniform, **self.module("players").roster(options, seat)}

    def listed_players(self, options: Options, seat: int) -> dict[str, str]:
        """How each of them plays, with a family such as `forgetful-K` as one entry."""
        return {player.listed_as or name: player.doc for name, player in self.roster(options, seat).items()}


@cache
def _module(game: Game, name: str) -> ModuleType:
    if not game.has(name):
        if name != "players":
            raise InputError(f"{game.name} has no module {game.package}.{name}")
        return defaults
    module = import_module(f"{game.package}.{name}")
    if name in MODULES:
        check_module(module, required=("measure",) if game.metrics else ())
    if name == "rules":
        for part in ("attends", "measure", "skip_waits"):
            vars(module).setdefault(part, getattr(defaults, part))
    return module
