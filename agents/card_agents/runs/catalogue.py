"""The agents, their networks and their general settings. Importing this loads no torch."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from card_agents.cores import CORES
from card_agents.runs.settings import DQNSettings, MaskablePPOSettings, PPOSettings
from card_agents.user_input.importing import import_object
from card_envs.errors import InputError

NETWORKS = {
    "mlp": "card_agents.networks.mlp:MLP",
    "gru": "card_agents.networks.recurrent:GRU",
    "lstm": "card_agents.networks.recurrent:LSTM",
    "slot": "card_agents.networks.slot:Slot",
    "deck": "card_agents.networks.deck:Deck",
    "hands": "card_agents.networks.hands:Hands",
}
CORE_WIDTH = 64
CUSTOM = "custom"  # Our PPO with a network that is not in NETWORKS.

CORE = "core"  # Our PPO with a core inside `CoreNetwork`.
SB3_NETWORK_SETTINGS = {"width": 128, "depth": 2}


@dataclass(frozen=True)
class Agent:
    summary: str
    settings: Mapping[str, Any]


AGENTS = {
    "ppo": Agent("MaskablePPO of sb3-contrib: masks, no memory", asdict(MaskablePPOSettings())),
    "dqn": Agent("DQN of Stable-Baselines3: no masks, no memory", asdict(DQNSettings())),
    **{name: Agent(f"our PPO with the {name} network", asdict(PPOSettings())) for name in NETWORKS},
    CUSTOM: Agent("our PPO with the network that --network names", asdict(PPOSettings(encoding="features"))),
    CORE: Agent("our PPO with the core that --core names", asdict(PPOSettings())),
}


def network_class(name: str) -> type:
    """The class for a name in NETWORKS, or for "module:Class"."""
    return _module_class("network", name, NETWORKS, ("observation_space", "action_space", "fields"))


def core_class(core: str | type) -> type:
    """The class for a name in CORES, for "module:Class", or the class itself."""
    return _module_class("core", core, CORES, ("width",))


def _module_class(kind: str, name: Any, ours: Mapping[str, str], arguments: tuple[str, ...]) -> type:
    from torch import nn

    if isinstance(name, str) and name not in ours and ":" not in name:
        raise InputError(f"{kind} got {name!r}; it takes module:Class or one of {', '.join(ours)}")
    found = import_object(ours.get(name, name)) if isinstance(name, str) else name
    if not (isinstance(found, type) and issubclass(found, nn.Module) and hasattr(found, "initial_state")):
        raise InputError(f"{kind} {name} is not a torch.nn.Module class with an initial_state method")
    try:
        inspect.signature(found).bind(*arguments)
    except TypeError as error:
        raise InputError(f"{kind} {name} must take ({', '.join(arguments)}): {error}") from None
    return found


def network_defaults(network: str | None, core: str | None = None) -> dict[str, Any]:
    """The settings that a network or core takes: those of its keyword arguments that a config can hold."""
    if core is not None:
        return {"width": CORE_WIDTH} | _keyword_defaults(core_class(core), after=1)
    return (
        dict(SB3_NETWORK_SETTINGS) if network is None else _keyword_defaults(network_class(network), after=3)
    )


def _keyword_defaults(built: type, after: int) -> dict[str, Any]:
    parameters = list(inspect.signature(built).parameters.values())[after:]
    return {
        parameter.name: list(parameter.default) if isinstance(parameter.default, tuple) else parameter.default
        for parameter in parameters
        if isinstance(parameter.default, bool | int | float | str | tuple | list)
    }
