"""From tokens, which the rules write, to the encoding that the user asked for."""

from functools import partial
from typing import Any

import numpy as np

from card_envs.engine.compiler.cache import DirectCall, cached_kernel
from card_envs.engine.compiler.decorators import inlined
from card_envs.engine.definition.fields import Fields
from card_envs.engine.definition.records import Array, record
from card_envs.engine.helpers.arrays import clear
from card_envs.engine.runtime.threads import share_out, threads_worth_using
from card_envs.engine.runtime.work_queue import ALONE, next_chunk

_FEATURE = np.dtype(np.float32)
PLAN = record(("tokens", np.int64), ("width", np.int64), ("one_hot", np.bool_), ("scale", np.float64))


@inlined
def write_row(tokens: Array, plan: Array, row: Array) -> None:
    """One observation's features, from its tokens."""
    clear(row)
    token = feature = np.uint64(0)  # An unsigned index spares the test for a negative one.
    for field in plan:
        first, width, token = token, np.uint64(field.width), token + np.uint64(field.tokens)
        if field.one_hot:
            for place in range(first, token):
                row[feature + np.uint64(tokens[place])] = 1
                feature += width
        else:
            for place in range(first, token):
                row[feature] = tokens[place] / field.scale
                feature += width


@cached_kernel
def _write_features(tokens: Array, plan: Array, features: Array, queue: Array, thread: int) -> None:
    share, start, stop = next_chunk(queue, len(tokens), thread, 0, 0)
    while start < stop:
        for index in range(start, stop):
            write_row(tokens[index], plan, features[index])
        share, start, stop = next_chunk(queue, len(tokens), share, start, stop)


@cached_kernel
def _write_first(tokens: Array, plan: Array, row: Array) -> None:
    write_row(tokens[0, 0], plan, row)


def _kernel_for_first() -> Any:
    return _write_first


def encoding_plan(fields: Fields) -> Array:
    """What `write_row` needs to know of each field."""
    return np.array([(f.count, f.width, f.kind == "category", f.scale) for f in fields.values()], PLAN)


class Encoder:
    def __init__(self, fields: Fields, threads: int = 1) -> None:
        self._threads = threads
        self._size = fields.size if fields.encoding == "features" else None
        self._plan, self._write_first = encoding_plan(fields), DirectCall(_kernel_for_first)

    def first(self, tokens: Array) -> Array:
        """The learner's observation at the first table, from a batch's `tokens`."""
        if self._size is None:
            return tokens[0, 0]
        features = np.empty(self._size, _FEATURE)
        self._write_first.call(tokens, self._plan, features)
        return features

    def __call__(self, tokens: Array) -> Array:
        """Encode a batch of observations. Tokens are returned as they are."""
        if self._size is None:
            return tokens
        features = np.empty((len(tokens), self._size), np.float32)
        if self._threads == 1 or (threads := threads_worth_using(len(tokens), self._threads)) == 1:
            _write_features(tokens, self._plan, features, ALONE, 0)
        else:
            share_out(partial(_write_features, tokens, self._plan, features), len(tokens), threads)
        return features
