"""Which model the layers ask for, by their keys `agent`, `network` and `core`."""

from collections.abc import Iterable, Mapping

from card_agents.cores import MODELS
from card_agents.runs.catalogue import AGENTS, CORE, CUSTOM, NETWORKS, STOCK
from card_agents.runs.models import CoreModel, Model, model_of
from card_agents.user_input.values import converted, normal_key
from card_envs.errors import InputError
from card_experiments.configs.layers import Layer


def choose_model(layers: Iterable[Layer], default: Mapping[str, str]) -> Model:
    """A later layer's choice replaces an earlier one's. The model has no settings yet."""
    agent = network = core = None
    for layer in layers:
        named, new_network, new_core = (_name(layer, key) for key in ("agent", "network", "core"))
        if new_core is not None:
            if new_network is not None or named not in (None, CORE):
                raise InputError("a core has a network and an agent of its own; give only one of the three")
            agent, network, core = CORE, None, new_core
        elif new_network is not None:
            # A user's network keeps an earlier layer's agent, whose tuned settings it then gets.
            kept = new_network if new_network in NETWORKS else None if agent == CORE else agent
            agent, network, core = named or kept or CUSTOM, new_network, None
        elif named not in (None, agent):
            agent, network, core = named, None, None
    agent = agent or default["agent"]
    if agent not in AGENTS:
        raise InputError(f"agent got {agent!r}; it takes one of {', '.join(AGENTS)}")
    if agent in (*STOCK, CORE) and network is not None:
        raise InputError(f"agent {agent} has its own network and cannot take {network}; leave the agent out")
    if agent == CUSTOM and network is None:
        raise InputError(f"agent {CUSTOM} needs a network: add --network module:Class")
    if agent == CORE and (core := core or default.get("core")) is None:
        raise InputError(f"agent {CORE} needs --core, with module:Class or one of {', '.join(MODELS)}")
    return model_of(agent, network or (agent if agent in NETWORKS else None), core)


def _name(layer: Layer, key: str) -> str | None:
    return _spelled(converted(key, layer.values[key], str)) if key in layer.values else None


def core_named(name: str) -> CoreModel:
    """The model that `--core` would choose, with no settings yet."""
    return CoreModel(core=_spelled(name))


def _spelled(typed: str) -> str:
    """Our own names may be typed in any case."""
    return normal_key(typed) if normal_key(typed) in (*AGENTS, *MODELS) else typed.strip()
