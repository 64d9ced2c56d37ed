"""Cores: the memory of an agent, and nothing else. docs/cores.md has the contract.

A new one is a file here and a line below.
"""

import inspect
from collections.abc import Callable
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
CORE_WIDTH = 64


def core_factory(core: Any) -> Callable[..., Any]:
    """What builds a core from its width and settings: for one of our names, "module:name", or that itself."""
    from torch import nn

    if isinstance(core, str) and core not in CORES and ":" not in core:
        raise InputError(f"core got {core!r}; it takes module:Class or one of {', '.join(CORES)}")
    found = import_object(CORES.get(core, core)) if isinstance(core, str) else core
    if not (isinstance(found, type) and issubclass(found, nn.Module) and hasattr(found, "initial_state")):
        raise InputError(f"core {core} is not a torch.nn.Module class with an initial_state method")
    try:
        inspect.signature(found).bind("width")
    except TypeError as error:
        raise InputError(f"core {core} must take (width): {error}") from None
    return found
