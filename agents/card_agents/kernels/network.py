"""The compiled version of `CoreNetwork`."""

from typing import Any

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
        and not network.lower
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


class CompiledNetwork:
    """It works on a copy of the weights: see `Weights.pull` and `push`."""

    def __init__(self, network: CoreNetwork, compile_core: bool = True) -> None:
        self.weights = weights = Weights(sum(each.numel() + _BLOCK for each in network.parameters()))
        self._embedding = Embedding(weights, network.features, network.embedding)
        self._core = (_compiled_version(network.core) if compile_core else TorchCore)(weights, network.core)
        norm, widen, _, narrow = network.feed_forward
        self._norms = [Norm(weights, each) for each in (network.core_norm, norm, network.head_norm)]
        self._widen, self._narrow = Dense.of(weights, widen), Dense.of(weights, narrow)
        self._heads, self._actions = (
            Dense.of(weights, network.actor, network.critic),
            network.actor.out_features,
        )
        self._tape = Tape()
        self.runs_core_in_torch = isinstance(self._core, TorchCore)
        weights.pull()

    def forward(self, tokens: Array, memory: Memory, wanted: Array, is_learning: bool) -> Array:
        """From `tokens[steps, tables, entries]` to a row for each of `wanted`, which counts steps and tables
        together: the logits, then the value, then padding. The next pass writes over it."""
        tape, (core_norm, block_norm, head_norm) = self._tape, self._norms
        tape.begin(memory, len(tokens), wanted, is_learning)
        embedded = self._embedding(tape, tokens.reshape(-1, tokens.shape[2]))
        stream = at_choices(tape, embedded)
        if self._core is not None:
            stream = add(tape, stream, self._core(tape, core_norm(tape, embedded)))
        stream = add(
            tape, stream, self._narrow(tape, relu(tape, self._widen(tape, block_norm(tape, stream))))
        )
        memory.elapsed += len(tokens)
        self._outputs = self._heads(tape, head_norm(tape, stream))
        return self._outputs

    def backward(self, gradient: Array) -> None:
        """Add the gradients of the last pass to those in `weights`."""
        with self.weights.adding_gradients():
            self._tape.backward(self._outputs, gradient)

    def tables_at_once(self, steps: int, tables: int) -> int:
        """Long episodes are best learned from a few at a time, so that a pass stays in the cache."""
        if self.runs_core_in_torch:  # It may loop over the steps in Python, at each pass.
            return tables
        fewest = TILE_ROWS if isinstance(self._core, gated.GRU | gated.LSTM) else 1
        return min(tables, max(fewest, _ROWS_A_PASS // steps))
