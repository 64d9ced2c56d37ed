"""Which seeds exist, and which of them are kept for evaluation."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from card_envs.engine.definition.options import is_integer
from card_envs.engine.definition.records import Array
from card_envs.errors import InputError

SEED_LIMIT = 2**64
FIRST_TUNING_SEED = 2**62  # Our training runs deal from below it.
FIRST_EVALUATION_SEED = 2**63


def random_seed() -> int:
    return secrets.randbelow(FIRST_EVALUATION_SEED)


def random_seeds(count: int) -> Array:
    return np.frombuffer(secrets.token_bytes(8 * count), np.uint64) % np.uint64(FIRST_EVALUATION_SEED)


def table_seeds(seed: Any, size: int) -> Sequence[int | None]:
    """A seed for each table, as Gymnasium's vector API spreads them. None keeps a table's own."""
    if seed is None:
        return [None] * size
    seeds = range(int(seed), int(seed) + size) if is_integer(seed) else seed
    if isinstance(seeds, str) or not hasattr(seeds, "__len__") or len(seeds) != size:
        raise InputError(f"seed got {seed!r}; it takes a whole number, or a list of {size}")
    for each in seeds:
        if each is not None and not (is_integer(each) and 0 <= each < SEED_LIMIT):
            raise InputError(f"seed got {each!r}; it takes a whole number in 0..2**64-1")
    return seeds
