"""What an observation holds, and where each part lies in the two encodings."""

import builtins
import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from card_envs.errors import InputError

ENCODINGS = ("features", "tokens")
TOKEN = np.int16
OBSERVATION, MASK = "observation", "action_mask"  # The keys under `mask_in_observation=True`.


def without_mask(observation: Any, mask: Any = None) -> tuple[Any, Any]:
    """The plain observation and the mask, from either form. A mask that is given beside it wins."""
    if not isinstance(observation, Mapping):
        return observation, mask
    if observation.keys() != {OBSERVATION, MASK}:
        raise InputError(
            f"an observation that is a dict has the keys {OBSERVATION} and {MASK}; got {list(observation)}"
        )
    return observation[OBSERVATION], observation[MASK] if mask is None else mask


@dataclass(frozen=True)
class Field:
    """One named part of an observation: an integer, or one for each place along `axis`."""

    name: str
    kind: Literal["category", "quantity"]
    low: int
    high: int
    doc: str
    shape: tuple[int, ...] = ()
    axis: str | None = None  # Fields that share an axis describe the same slots, seats or cards.
    scale: int = 1  # A quantity's feature is its value over this.
    slice: builtins.slice = dataclasses.field(default_factory=lambda: slice(0, 0), hash=False)
    width: int = 1  # Entries for each integer: `obs[..., slice]` reshapes to `(..., *shape, width)`.

    @property
    def count(self) -> int:
        """How many integers it holds."""
        return math.prod(self.shape)


def category(name: str, values: int, doc: str, per: tuple[str, int] | None = None) -> Field:
    """A choice among 0..values-1. `per` is the name and length of its axis."""
    return _along(Field(name, "category", 0, values - 1, doc), per)


def quantity(
    name: str, low: int, high: int, doc: str, per: tuple[str, int] | None = None, scale: int | None = None
) -> Field:
    """An amount in low..high. Give `scale` where usual values are far inside that range."""
    limits = np.iinfo(TOKEN)
    if low < limits.min or high > limits.max:
        raise InputError(f"field {name} spans {low}..{high}, but a token holds {limits.min}..{limits.max}")
    return _along(Field(name, "quantity", low, high, doc, scale=scale or max(-low, high, 1)), per)


def _along(field: Field, per: tuple[str, int] | None) -> Field:
    return field if per is None else replace(field, axis=per[0], shape=(per[1],))


class Fields(Mapping[str, Field]):
    """A game's fields by name, laid out for one encoding.

    If `action_axis` names an axis, action i means place i of that axis, and the remaining actions follow.
    `trial_clock` names a quantity that is 0 on the first step of each trial, if the game has trials.
    """

    trial_clock: str | None = None  # Saved models hold fields from before there was one.

    def __init__(
        self,
        fields: Iterable[Field],
        encoding: str,
        action_axis: str | None = None,
        trial_clock: str | None = None,
    ) -> None:
        if encoding not in ENCODINGS:
            raise InputError(f"option encoding got {encoding!r}; it takes one of {', '.join(ENCODINGS)}")
        self.encoding = encoding
        self.action_axis, self.trial_clock = action_axis, trial_clock
        self.size = 0
        self._fields: dict[str, Field] = {}
        for field in fields:
            width = field.high + 1 if self._is_one_hot(field) else 1
            start, self.size = self.size, self.size + field.count * width
            self._fields[field.name] = replace(field, slice=slice(start, self.size), width=width)

    def __getitem__(self, name: str) -> Field:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"Fields({list(self.values())!r}, {self.encoding!r}, {self.action_axis!r})"

    def _is_one_hot(self, field: Field) -> bool:
        return self.encoding == "features" and field.kind == "category"

    def space(self) -> Box:
        """The space of an observation in this encoding."""
        dtype: Any = TOKEN if self.encoding == "tokens" else np.float32
        low, high = np.zeros(self.size, dtype), np.ones(self.size, dtype)
        for field in self.values():
            if not self._is_one_hot(field):
                scale = field.scale if self.encoding == "features" else 1
                # Gymnasium's checker objects to an entry whose bounds are equal.
                low[field.slice], high[field.slice] = (
                    field.low / scale,
                    max(field.high, field.low + 1) / scale,
                )
        return Box(low, high, dtype=dtype)

    def fits(self, space: Any) -> bool:
        """Whether a policy that declares `space`, of our size, can have been made for these observations."""
        is_integer = np.dtype(getattr(space, "dtype", None) or float).kind in "iu"
        if self.encoding == "features" and is_integer:
            return False
        highs = getattr(space, "high", None)
        if highs is None or not np.isfinite(highs).all():
            return True
        ours = self.space().high
        return all((highs[f.slice] >= ours[f.slice]).all() for f in self.values() if f.kind == "category")

    def same_trial(self, observations: Any) -> Any:
        """Whether each observation belongs to the trial of the one before it. Without trials, none does."""
        if self.trial_clock is None:
            return observations[..., 0] != observations[..., 0]  # False, in the library of the observations.
        return observations[..., self[self.trial_clock].slice.start] > 0

    def recoded(self, encoding: str) -> "Fields":
        """The same fields, laid out for `encoding`."""
        return Fields(self.values(), encoding, self.action_axis, self.trial_clock)

    @cached_property
    def _both(self) -> tuple["Fields", "Fields", Box]:
        tokens = self.recoded("tokens")
        return tokens, self.recoded("features"), tokens.space()

    def tokens_of(self, observation: ArrayLike) -> NDArray[TOKEN]:
        """Tokens from observations in either encoding. Refuses what is neither, such as normalised ones."""
        given, (tokens, features, space) = np.asarray(observation), self._both
        size = given.shape[-1] if given.ndim else 0
        if size == features.size and (size != tokens.size or given.dtype.kind == "f"):
            decoded = features.decode(given)
            found = np.concatenate([part.reshape(*given.shape[:-1], -1) for part in decoded.values()], -1)
            one_hots = [given[..., f.slice] for f in features.values() if f.kind == "category"]
            is_sound = all(((part == 0) | (part == 1)).all() for part in one_hots)
        elif size == tokens.size:
            found, is_sound = given, given.dtype.kind in "iu" or (given == np.rint(given)).all()
        else:
            raise InputError(
                f"this policy takes observations of {tokens.size} tokens or {features.size} features; "
                f"got shape {given.shape}"
            )
        is_category = self._is_category
        if not is_sound or ((found < space.low) | (found > space.high))[..., is_category].any():
            raise InputError(
                "this policy got an observation from outside its observation space: is it from another game "
                "or other options, or has a wrapper normalised it?"
            )
        return found.astype(TOKEN, copy=False)

    @cached_property
    def _is_category(self) -> NDArray[np.bool_]:
        return np.repeat([f.kind == "category" for f in self.values()], [f.count for f in self.values()])

    def decode(self, observation: ArrayLike | Mapping[str, Any]) -> dict[str, NDArray[np.int64]]:
        """Named integer arrays from an observation, or from a batch of them."""
        encoded = np.asarray(without_mask(observation)[0])
        if encoded.shape[-1:] != (self.size,):
            raise InputError(
                f"an observation in {self.encoding} has {self.size} entries; got shape {encoded.shape}"
            )
        decoded = {}
        for field in self.values():
            part = encoded[..., field.slice].reshape(*encoded.shape[:-1], *field.shape, field.width)
            if self._is_one_hot(field):
                values = part.argmax(-1)
            else:
                values = np.rint(part[..., 0] * (field.scale if self.encoding == "features" else 1))
            decoded[field.name] = np.asarray(values, np.int64)
        return decoded
