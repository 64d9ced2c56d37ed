"""Options: declared once, and from that checked, documented and handed to the rules."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from card_envs.engine.cards import is_whole
from card_envs.engine.fields import Field
from card_envs.errors import InputError, UnknownOptionError


@dataclass(frozen=True)
class Takes:
    """The values that an option takes."""

    text: str
    accepts: Callable[[Any], bool]

    def or_none(self) -> "Takes":
        return Takes(f"{self.text}, or None", lambda value: value is None or self.accepts(value))

    def check(self, name: str, value: Any) -> None:
        if not self.accepts(value):
            raise InputError(f"option {name} got {value!r}; it takes {self.text}")


def whole(low: int, high: int) -> Takes:
    return Takes(f"a whole number in {low}..{high}", lambda value: is_whole(value) and low <= value <= high)


def number(low: float, high: float) -> Takes:
    def accepts(value: Any) -> bool:
        return (is_whole(value) or isinstance(value, float)) and low <= value <= high

    return Takes(f"a number from {low} to {high}", accepts)


def one_of(*names: str) -> Takes:
    return Takes("one of " + ", ".join(names), lambda value: isinstance(value, str) and value in names)


def _is_player(value: Any) -> bool:
    return isinstance(value, str) or callable(getattr(value, "predict", None))


FLAG = Takes("True or False", lambda value: isinstance(value, bool))
PLAYER = Takes("a scripted player's name or a policy", _is_player)
PLAYERS = Takes(
    "a scripted player's name, a policy, or a list with one for each other player",
    lambda value: all(map(_is_player, value)) if isinstance(value, list | tuple) else _is_player(value),
)


def option(default: Any, takes: Takes, doc: str) -> Any:
    return dataclasses.field(default=default, metadata={"takes": takes, "doc": doc})


@dataclass(frozen=True)
class Options:
    """A game's options, and all that follows from them alone. Each game declares its own with `option`."""

    players: int
    opponents: Any

    action_axis: ClassVar[str | None] = None
    optional_fields: ClassVar[tuple[str, ...]] = ()  # Fields that only some options give.

    def __post_init__(self) -> None:
        for declared in dataclasses.fields(self):
            value = getattr(self, declared.name)
            if isinstance(value, np.generic):
                value = value.item()
                object.__setattr__(self, declared.name, value)
            declared.metadata["takes"].check(declared.name, value)
        self.lineup()

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        names = [declared.name for declared in dataclasses.fields(cls)]
        for name in keywords:
            if name not in names:
                # TorchRL looks for Python's own words before it tries again without the keyword.
                raise UnknownOptionError(
                    f"unknown option {name!r}; this game takes {', '.join(names)} "
                    f"(unexpected keyword argument {name!r})"
                )
        return cls(**keywords)

    def fields(self) -> Sequence[Field]:
        """The observation's fields. Any that some options leave out must be in `optional_fields`."""
        raise NotImplementedError

    def action_names(self, seat: int) -> Sequence[str]:
        """A name for each of the seat's actions. The last is wait."""
        raise NotImplementedError

    def deck_cards(self) -> Sequence[Sequence[int]]:
        """The cards of each deck that a chosen deal can stack."""
        raise NotImplementedError

    def integers(self) -> dict[str, int]:
        """What compiled code reads as `options.<name>`. The names must not depend on the options."""
        raise NotImplementedError

    def seat_names(self) -> Sequence[str]:
        """Players take the first seats. Any other role, such as a banker, follows them."""
        return [f"player_{seat}" for seat in range(self.players)]

    @property
    def learner_seat(self) -> int:
        return 0

    @property
    def has_rivals(self) -> bool:
        """Whether the learner is one of several players, so that any policy for it can play the others."""
        return self.learner_seat < self.players and self.players > 1

    def seated_at(self, seat: int) -> dict[str, Any]:
        """The options that would give the learner the spaces of `seat`, where seats differ in those."""
        return {}

    def lineup(self) -> list[tuple[str, Any]]:
        """For each seat but the learner's, in order: the option that fills it, and with whom."""
        count = self.players - (self.learner_seat < self.players)
        if not isinstance(self.opponents, list | tuple):
            return [("opponents", self.opponents)] * count
        if len(self.opponents) != count:
            raise InputError(
                f"option opponents got a list of {len(self.opponents)}; it takes one for each of the {count} "
                "other players"
            )
        return [("opponents", opponent) for opponent in self.opponents]

    def evaluation_episodes(self) -> int:
        """Enough episodes to give a score to within 0.05."""
        return 2000

    def optimum(self) -> dict[str, float]:
        """The exact figures of perfect play, by name."""
        raise InputError("no exact optimum is known for this game")

    def known_optimum(self) -> dict[str, float]:
        """As `optimum`, but empty where there is none."""
        try:
            return self.optimum()
        except InputError:
            return {}
