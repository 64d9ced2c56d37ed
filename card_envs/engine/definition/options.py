"""Options: declared once, and from that checked, documented and handed to the rules."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self, cast

import numpy as np

from card_envs.engine.definition.fields import Field
from card_envs.errors import InputError, UnknownOptionError


def is_integer(value: Any) -> bool:
    """True for Python's and NumPy's integers, but not for True and False."""
    return isinstance(value, Integral) and not isinstance(value, bool)


@dataclass(frozen=True)
class Domain:
    """The values that an option takes: `text` says which in words, and `accepts` tests one."""

    text: str
    accepts: Callable[[Any], bool]

    def or_none(self) -> "Domain":
        """The same values, and None."""
        return Domain(f"{self.text}, or None", lambda value: value is None or self.accepts(value))

    def check(self, name: str, value: Any) -> None:
        """Raise an `InputError` that names the option, unless `value` is accepted."""
        if not self.accepts(value):
            raise InputError(f"option {name} got {value!r}; it takes {self.text}")


def integer(low: int, high: int) -> Domain:
    """Whole numbers from `low` to `high`, both included."""
    return Domain(
        f"a whole number in {low}..{high}", lambda value: is_integer(value) and low <= value <= high
    )


def number(low: float, high: float) -> Domain:
    """Any number from `low` to `high`."""

    def accepts(value: Any) -> bool:
        return (is_integer(value) or isinstance(value, float)) and low <= value <= high

    return Domain(f"a number from {low} to {high}", accepts)


def one_of(*names: str) -> Domain:
    """One of these words."""
    return Domain("one of " + ", ".join(names), lambda value: isinstance(value, str) and value in names)


def _is_player(value: Any) -> bool:
    return isinstance(value, str) or callable(getattr(value, "predict", None))


FLAG = Domain("True or False", lambda value: isinstance(value, bool))
PLAYER = Domain("a scripted player's name or a policy", _is_player)
PLAYERS = Domain(
    "a scripted player's name, a policy, or a list with one for each other player",
    lambda value: all(map(_is_player, value)) if isinstance(value, list | tuple) else _is_player(value),
)


def option(default: Any, takes: Domain, doc: str) -> Any:
    """Declare an option of an `Options` class. This checks it, documents it and lists it."""
    return dataclasses.field(default=default, metadata={"domain": takes, "doc": doc})


@dataclass(frozen=True)
class Options:
    """A game's options, and all that follows from them alone.

    Make a frozen dataclass of it, declare each option with `option`, and write `fields` and `action_names`.
    A game with more than one seat declares the options `players` and `opponents`.
    """

    # Not annotated, so that a solitaire game does not get them as options.
    players = 1
    opponents = cast(Any, "random")

    action_axis: ClassVar[str | None] = None
    # In a game of trials, the field that is 0 on the first step of each. Learners discount between trials.
    # If it counts ticks of time, an option `tick_ms` gives their length, for `ms_per_token` and `latency`.
    trial_clock: ClassVar[str | None] = None
    optional_fields: ClassVar[tuple[str, ...]] = ()  # Fields that only some options give.

    def __post_init__(self) -> None:
        for declared in dataclasses.fields(self):
            value = getattr(self, declared.name)
            if isinstance(value, np.generic):
                value = value.item()
                object.__setattr__(self, declared.name, value)
            declared.metadata["domain"].check(declared.name, value)
        self.lineup()

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Checked options, from what a user gave."""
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
        """The cards of each deck that a chosen deal can stack. By default there is none."""
        return []

    def integers(self) -> dict[str, int]:
        """What compiled code reads as `options.<name>`. The names must not depend on the options.

        By default they are `players`, and every option whose default is a whole number or a truth value.
        """
        declared = [each.name for each in dataclasses.fields(self) if isinstance(each.default, int)]
        return {name: int(getattr(self, name)) for name in ("players", *declared)}

    @classmethod
    def seat_options(cls) -> list[str]:
        """The options that say who plays another seat."""
        return [each.name for each in dataclasses.fields(cls) if each.metadata["domain"] in (PLAYER, PLAYERS)]

    def seat_names(self) -> Sequence[str]:
        """Players take the first seats. Any other role, such as a banker, follows them."""
        return [f"player_{seat}" for seat in range(self.players)]

    @property
    def learner_seat(self) -> int:
        """The seat that Gymnasium's agent takes."""
        return 0

    @property
    def has_rivals(self) -> bool:
        """Whether the learner is one of several players, so that any policy for it can play the others."""
        return self.learner_seat < self.players and self.players > 1

    @property
    def needs_masks(self) -> bool:
        """Whether some action is ever illegal for a seat that is due."""
        return True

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
