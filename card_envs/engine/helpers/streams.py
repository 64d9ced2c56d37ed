"""Random streams that live in the state: SplitMix64 (Steele, Lea and Flood, 2014), one word each.

A draw takes an array of streams and an index: `state.streams, CARDS`, or `memory.stream, OWN`.
"""

import numpy as np

from card_envs.engine.compiler.decorators import compiled, inlined
from card_envs.engine.definition.records import Array

CARDS, PERCEPTION, LOTS = range(3)
OWN = 0
FIRST_SEAT_STREAM = 3

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def keyed(key: np.uint64, number: int) -> np.uint64:
    """Word `number` of the stream that starts at `key`, for randomness that is looked up, not used up."""
    return _mix(key + (np.uint64(number) + np.uint64(1)) * _GOLDEN_GAMMA)


@compiled
def derive(seed: np.uint64, episode: int, stream: int) -> np.uint64:
    return keyed(keyed(keyed(seed, 0), episode), stream)


@inlined
def word_below(word: np.uint64, bound: int) -> int:
    """0..bound-1 from the word's high half. The bias is under bound / 2**32."""
    return np.int64(((word >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def word_uniform(word: np.uint64) -> float:
    return np.int64(word >> np.uint64(11)) * 2.0**-53


@inlined
def next_word(streams: Array, stream: int) -> np.uint64:
    """The next 64 random bits of a stream."""
    streams[stream] += _GOLDEN_GAMMA
    return _mix(streams[stream])


@inlined
def below(streams: Array, stream: int, bound: int) -> int:
    """A uniform draw from 0..bound-1."""
    return word_below(next_word(streams, stream), bound)


@inlined
def uniform(streams: Array, stream: int) -> float:
    """A draw from [0, 1)."""
    return word_uniform(next_word(streams, stream))


@compiled
def shuffle(streams: Array, stream: int, items: Array) -> None:
    """Put `items` in a uniformly random order, in place."""
    for last in range(len(items) - 1, 0, -1):
        other = below(streams, stream, last + 1)
        items[last], items[other] = items[other], items[last]


@compiled
def random_legal(streams: Array, stream: int, mask: Array) -> int:
    """A uniformly random action that `mask` allows. A forced action uses no draw."""
    count = 0
    for action in range(len(mask)):
        count += int(mask[action])
    skip = below(streams, stream, count) if count > 1 else 0
    for action in range(len(mask)):
        skip -= int(mask[action])
        if skip < 0:
            return action
    return len(mask) - 1
