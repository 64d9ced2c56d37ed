"""Cores: the memory of an agent, and nothing else. docs/cores.md has the contract.

A new one is a file here and a line below.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from card_agents.user_input.importing import import_object
from card_envs.errors import InputError

CORES = {
    "none": "card_agents.cores.none:NoMemory",
    "gru": "card_agents.cores.gru:GRU",
    "lstm": "card_agents.cores.lstm:LSTM",
    "mingru": "card_agents.cores.mingru:MinGRU",
    "lru": "card_agents.cores.lru:LRU",
    "linear": "card_agents.cores.linear:LinearAttention",
    "delta": "card_agents.cores.delta:GatedDelta",
    "transformer": "card_agents.cores.transformer:Transformer",
}
PLAIN_MODULES = {
    "rotary": "card_agents.cores.modules.rotary:Rotary",
    "mamba2": "card_agents.cores.modules.mamba2:Mamba2",
    "gla": "card_agents.cores.modules.gla:GatedLinearAttention",
    "deltaproduct": "card_agents.cores.modules.deltaproduct:DeltaProduct",
    "mlstm": "card_agents.cores.modules.mlstm:MatrixLSTM",
    "hybrid": "card_agents.cores.modules.hybrid:Hybrid",
}
MODELS = CORES | PLAIN_MODULES
CORE_WIDTH = 64


def core_factory(core: Any) -> Callable[..., Any]:
    """What builds a core from its width and settings: for one of our names, "module:name", or that itself."""
    from torch import nn

    if isinstance(core, str) and core not in MODELS and ":" not in core:
        raise InputError(f"core got {core!r}; it takes module:name or one of {', '.join(MODELS)}")
    found = import_object(MODELS.get(core, core)) if isinstance(core, str) else core
    if isinstance(found, nn.Module) or not callable(found):
        raise InputError(
            f"core {core if isinstance(core, str) else type(core).__name__} must be a class or a function "
            "that builds a module from its width, since each run starts from fresh weights"
        )
    return found


def build_core(core: Any, width: int, settings: Mapping[str, Any]) -> Any:
    """A fresh core. A module that has no `initial_state` is a plain one, and is made into a core."""
    from torch import nn

    from card_agents.cores.plain import Rereading

    module = core_factory(core)(width, **settings)
    if not isinstance(module, nn.Module):
        raise InputError(f"a core must be a torch.nn.Module, and {core} gave {type(module).__name__}")
    return module if hasattr(module, "initial_state") else Rereading(module, width)


def split_depth(core: Any, settings: Mapping[str, Any]) -> tuple[int, dict[str, Any]]:
    """How many of the core to stack, and its own settings. A core that names `depth` keeps that."""
    own = dict(settings)
    return 1 if "depth" in inspect.signature(core_factory(core)).parameters else own.pop("depth", 1), own
