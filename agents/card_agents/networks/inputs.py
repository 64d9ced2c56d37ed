"""Observations of any flat space, and of either encoding, as float features."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from card_envs.engine.definition.fields import Fields
from card_envs.errors import InputError


class Features(nn.Module):
    """Turns `obs[T, B, ...]` into `[T, B, size]`. Tokens become exactly the `features` encoding.

    It has no weights, so a network that starts with it plays from either encoding.
    """

    offset: Tensor
    is_category: Tensor
    scale: Tensor

    def __init__(self, space: spaces.Space, fields: Fields | None) -> None:
        super().__init__()
        entries = _integer_entries(space, fields)
        self.expands = entries is not None
        self.entries = (
            sum(field.count for field in fields.values()) if fields else math.prod(space.shape or ())
        )
        if entries is None:
            self.size = math.prod(space.shape or ())
            return
        values, first, scale = (torch.tensor(column) for column in zip(*entries, strict=True))
        widths = values.clamp(min=1)
        self.size = int(widths.sum())
        self.register_buffer("offset", widths.cumsum(0) - widths - first, persistent=False)
        self.register_buffer("is_category", values > 0, persistent=False)
        self.register_buffer("scale", scale.float(), persistent=False)

    def forward(self, obs: Tensor) -> Tensor:
        flat = obs.reshape(*obs.shape[:2], -1)
        if not self.expands:
            return flat.float()
        columns = self.offset + flat.long() * self.is_category
        amounts = torch.where(self.is_category, 1.0, flat.float() / self.scale)
        return amounts.new_zeros(*flat.shape[:2], self.size).scatter_(2, columns, amounts)


class Chosen(nn.Module):
    """As `Features`, but of the fields in `only` if it names any, and with those in `one_hot` as categories.

    Where the signal is faint, inputs that mean nothing drown it.
    """

    columns: Tensor | None

    def __init__(
        self, space: spaces.Space, fields: Fields | None, only: Sequence[str], one_hot: Sequence[str]
    ) -> None:
        super().__init__()
        check_names("only", only, list(fields or ()))
        columns = None
        if fields is not None and only:
            columns = torch.cat(
                [torch.arange(fields.size)[fields[name].slice] for name in dict.fromkeys(only)]
            )
            fields = Fields([fields[name] for name in dict.fromkeys(only)], fields.encoding)
            space = fields.space()
        self.register_buffer("columns", columns, persistent=False)
        self.features = Features(space, fields)
        laid_out = list(fields.recoded("features").values()) if fields is not None else []
        check_names("one_hot", one_hot, [field.name for field in laid_out if field.kind == "quantity"])
        self.parts = [(field, field.name in one_hot) for field in laid_out] if one_hot else []
        self.size = self.features.size + sum(f.count * (f.high - f.low) for f, spread in self.parts if spread)

    def forward(self, obs: Tensor) -> Tensor:
        features = self.features(obs if self.columns is None else obs.index_select(2, self.columns))
        parts = []
        for field, spread in self.parts:
            part = features[..., field.slice]
            if spread:
                values = (part * field.scale).round().long() - field.low
                part = nn.functional.one_hot(values, field.high - field.low + 1).flatten(-2).float()
            parts.append(part)
        return torch.cat(parts, -1) if parts else features


def check_names(setting: str, names: Sequence[str], possible: list[str]) -> None:
    for name in names:
        if name not in possible:
            raise InputError(f"network setting {setting} got {name!r}; it takes any of {', '.join(possible)}")


def _integer_entries(space: spaces.Space, fields: Fields | None) -> list[tuple[int, int, int]] | None:
    """For each entry: its number of values (0 for a quantity), its first value and its scale."""
    if fields is not None and fields.encoding == "tokens":
        return [
            (field.high + 1 if field.kind == "category" else 0, 0, field.scale)
            for field in fields.values()
            for _ in range(field.count)
        ]
    if isinstance(space, spaces.Discrete):
        return [(int(space.n), int(space.start), 1)]
    if isinstance(space, spaces.MultiDiscrete):
        return [
            (int(n), int(first), 1) for n, first in zip(space.nvec.flat, np.ravel(space.start), strict=True)
        ]
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return None
    raise InputError(f"cannot read observations of {space}; wrap the environment in FlattenObservation")
