"""What the engine needs to know of a game."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from card_envs.engine.options import Options
from card_envs.engine.records import RANDOM
from card_envs.errors import InputError


@dataclass(frozen=True)
class Script:
    """One scripted player: which branch of the game's `act` plays it."""

    kind: int
    doc: str
    parameter: int = 0
    informed: bool = False  # Whether it reads the game's `knowledge`, which is only computed if so.
    listed_as: str | None = None  # One name for a whole family, such as `forgetful-K`.


@dataclass(frozen=True)
class Game:
    """A package with the modules `rules`, `players`, `text` and `drawing`. See docs/adding-a-game.md."""

    name: str
    package: str
    options: type[Options]
    metrics: Mapping[str, str] = field(hash=False)  # Meanings, in the order that `rules.measure` writes.
    timed: bool = False  # Whether the rules add to `table.clock_ms`, so that steps report `elapsed_ms`.
    # For a metric that is itself a mean, the metric that counts its cases, by which episodes are pooled.
    metric_weights: Mapping[str, str] = field(default_factory=dict, hash=False)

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

    def module(self, name: str) -> ModuleType:
        return import_module(f"{self.package}.{name}")

    def offers(self, module: str, part: str) -> bool:
        """Whether the game has this optional module, and that name in it."""
        return find_spec(f"{self.package}.{module}") is not None and hasattr(self.module(module), part)

    def truth(self, part: str) -> Any:
        """A function of the optional module `truth`, which sees the whole table."""
        if not self.offers("truth", part):
            raise InputError(f"{self.name} has no {part}")
        return getattr(self.module("truth"), part)

    def roster(self, options: Options, seat: int) -> dict[str, Script]:
        """The scripted players that can take `seat`."""
        uniform = Script(RANDOM, "Uniform over the legal actions.")
        return {"random": uniform, **self.module("players").roster(options, seat)}

    def listed_players(self, options: Options, seat: int) -> dict[str, str]:
        return {script.listed_as or name: script.doc for name, script in self.roster(options, seat).items()}
