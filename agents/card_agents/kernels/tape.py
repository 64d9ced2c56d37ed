"""One pass of a network over some steps of a batch of episodes: its memory, and its way back."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from card_envs.engine.definition.records import Array

_FLOAT = np.dtype(np.float32)
_LINE = 16  # Floats in a cache line.


def aligned_zeros(*shape: int) -> Array:
    """From torch, which starts its memory on a cache line. numpy does not."""
    return torch.zeros(shape, dtype=torch.float32, device="cpu").numpy()


@dataclass
class Memory:
    """What a network carries through episodes that all began at the same step. A pass changes it in place."""

    tables: int
    elapsed: int = 0
    arrays: dict[Any, Array] = field(default_factory=dict)  # By layer, with the tables on axis 0.
    state: Any = None  # Of a core or a network in torch, with the tables on axis 1.

    def of(self, layer: Any, *shape: int) -> Array:
        """The layer's array, which starts as zeros."""
        if layer not in self.arrays:
            self.arrays[layer] = aligned_zeros(self.tables, *shape)
        return self.arrays[layer]

    def only(self, tables: Array) -> "Memory":
        """A copy, for these tables."""
        arrays = {
            layer: array.take(tables, 0, aligned_zeros(len(tables), *array.shape[1:]), "clip")
            for layer, array in self.arrays.items()
        }
        state = self.state and tuple(part[:, torch.from_numpy(tables)] for part in self.state)
        return Memory(len(tables), self.elapsed, arrays, state)


class Tape:
    """Activations are matrices with a row for each step of each table, step by step. They live in one block,
    which the next pass writes over. Only a pass that starts its episodes can be learned from."""

    def __init__(self) -> None:
        self._block, self._used = aligned_zeros(0), 0

    def begin(self, memory: Memory, steps: int, wanted: Array, is_learning: bool) -> None:
        """`wanted` are the rows at which there is a choice to make."""
        self.memory, self.steps, self.tables = memory, steps, memory.tables
        self.wanted, self.is_learning = wanted, is_learning
        self._records: list[tuple[Callable[..., Any], tuple[Array, ...], tuple[Array, ...]]] = []
        self._used = 0

    def empty(self, *shape: int) -> Array:
        start, size = self._used, math.prod(shape)
        self._used += size + -size % _LINE
        if self._used > len(self._block):
            self._block = torch.empty(2 * self._used, dtype=torch.float32, device="cpu").numpy()
        return np.ndarray(shape, _FLOAT, self._block, start * _FLOAT.itemsize)

    def zeros(self, *shape: int) -> Array:
        array = self.empty(*shape)
        array.view(np.uint8).fill(0)  # Bytes are filled several times as fast as floats.
        return array

    @contextmanager
    def history(self, layer: Any, size: int) -> Iterator[Array]:
        """Rows for a layer's state before the first step and after each. The last ones are remembered."""
        rows, state = self.empty((self.steps + 1) * self.tables, size), self.memory.of(layer, size)
        rows[: self.tables] = state
        yield rows
        state[...] = rows[-self.tables :]

    def record(self, backward: Callable[..., Any], inputs: tuple[Array, ...], *outputs: Array) -> None:
        """`backward` takes the outputs' gradients, which it may spoil, and returns those of the inputs. It
        writes those of its weights itself."""
        if self.is_learning:
            self._records.append((backward, inputs, outputs))

    def backward(self, output: Array, gradient: Array) -> None:
        gradients = {id(output): gradient}
        while self._records:
            backward, inputs, outputs = self._records.pop()
            if id(outputs[0]) not in gradients:
                continue
            for array, found in zip(
                inputs, backward(*[gradients.pop(id(each)) for each in outputs]), strict=True
            ):
                if (earlier := gradients.setdefault(id(array), found)) is not found:
                    earlier += found
