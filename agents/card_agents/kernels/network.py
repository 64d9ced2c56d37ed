"""The compiled version of `CoreNetwork`."""

from typing import Any

import numpy as np
import torch

from card_agents.cores import CORES, core_factory
from card_agents.kernels import fast_weights, gated, scans, softmax_attention
from card_agents.kernels.layers import Dense, Embedding, Norm, add, at_choices, relu
from card_agents.kernels.matmul import TILE_ROWS
from card_agents.kernels.tape import Memory, Tape
from card_agents.kernels.torch_core import TorchCore
from card_agents.kernels.weights import Weights
from card_agents.networks.core import CoreNetwork
from card_envs.engine.definition.records import Array

_BLOCK = 32  # A multiple of `LANES` on every machine, so that all of them take the same path.
_WIDEST = 512  # Above this, torch's products do better.
_ROWS_A_PASS = 2**13

_COMPILED: dict[str, Any] = {
    "none": lambda weights, core: None,
    "gru": gated.GRU,
    "lstm": gated.LSTM,
    "mingru": scans.MinGRU,
    "lru": scans.LRU,
    "linear": fast_weights.LinearAttention,
    "delta": fast_weights.GatedDelta,
    "transformer": softmax_attention.Transformer,
}


def can_compile(network: Any) -> bool:
    """Whether `CompiledNetwork` takes this network."""
    return (
        type(network) is CoreNetwork
        and network.features.expands
        and not (network.lower and _compiled_version(network.core) is TorchCore)
        and _fits(network.embedding.out_features)
        and all(each.is_cpu and each.dtype == torch.float32 for each in network.parameters())
    )


def _fits(size: int) -> bool:
    return size % _BLOCK == 0 and size <= _WIDEST


def _compiled_version(core: Any) -> Any:
    name = next((name for name in CORES if type(core) is core_factory(name)), None)
    # Each of our cores' states ends in its units or its heads' size, apart from counters and complex pairs.
    sizes = [part.shape[2 if name == "lru" else -1] for part in core.initial_state(1)[:1]] if name else []
    return _COMPILED[name] if name and all(map(_fits, sizes)) else TorchCore


class _Block:
    """A core and a feed-forward layer, each added to the stream. It gives the tape's wanted rows."""

    def __init__(self, weights: Weights, block: Any, compile_core: bool) -> None:
        self.core = (_compiled_version(block.core) if compile_core else TorchCore)(weights, block.core)
        norm, widen, _, narrow = block.feed_forward
        self._core_norm, self._norm = Norm(weights, block.core_norm), Norm(weights, norm)
        self._head_norm = Norm(weights, block.head_norm) if isinstance(block, CoreNetwork) else None
        self._widen, self._narrow = Dense.of(weights, widen), Dense.of(weights, narrow)

    def __call__(self, tape: Tape, rows: Array) -> Array:
        stream = at_choices(tape, rows)
        if self.core is not None:
            stream = add(tape, stream, self.core(tape, self._core_norm(tape, rows)))
        wide = relu(tape, self._widen(tape, self._norm(tape, stream)))
        stream = add(tape, stream, self._narrow(tape, wide))
        return stream if self._head_norm is None else self._head_norm(tape, stream)


class CompiledNetwork:
    """It works on a copy of the weights: see `Weights.pull` and `push`."""

    def __init__(self, network: CoreNetwork, compile_core: bool = True) -> None:
        self.weights = weights = Weights(sum(each.numel() + _BLOCK for each in network.parameters()))
        self._embedding = Embedding(weights, network.features, network.embedding)
        self._top = _Block(weights, network, compile_core)
        self._heads = Dense.of(weights, network.actor, network.critic)
        self._lower = [_Block(weights, each, compile_core) for each in network.lower]
        self._actions = network.actor.out_features
        self._tape = Tape()
        self.runs_core_in_torch = isinstance(self._top.core, TorchCore)
        weights.pull()

    def forward(self, tokens: Array, memory: Memory, wanted: Array, is_learning: bool) -> Array:
        """From `tokens[steps, tables, entries]` to a row for each of `wanted`, which counts steps and tables
        together: the logits, then the value, then padding. The next pass writes over it."""
        tape, rows = self._tape, tokens.reshape(-1, tokens.shape[2])
        tape.begin(memory, len(tokens), np.arange(len(rows)) if self._lower else wanted, is_learning)
        stream = self._embedding(tape, rows)
        for block in self._lower:
            stream = block(tape, stream)
        tape.wanted = wanted
        self._outputs = self._heads(tape, self._top(tape, stream))
        memory.elapsed += len(tokens)
        return self._outputs

    def backward(self, gradient: Array) -> None:
        """Add the gradients of the last pass to those in `weights`."""
        with self.weights.adding_gradients():
            self._tape.backward(self._outputs, gradient)

    def tables_at_once(self, steps: int, tables: int) -> int:
        """Long episodes are best learned from a few at a time, so that a pass stays in the cache."""
        if self.runs_core_in_torch:  # It may loop over the steps in Python, at each pass.
            return tables
        fewest = TILE_ROWS if isinstance(self._top.core, gated.GRU | gated.LSTM) else 1
        return min(tables, max(fewest, _ROWS_A_PASS // steps))
