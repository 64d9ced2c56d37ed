"""Which agent, network and core a config asks for."""

from collections.abc import Mapping
from typing import Any

from card_agents.cores import CORES
from card_agents.runs.catalogue import AGENTS, CORE, CUSTOM, NETWORKS
from card_agents.user_input.values import converted, normal_key
from card_envs.errors import InputError


def choose_agent(
    layers: list[dict[str, Any]], default: Mapping[str, str]
) -> tuple[str, str | None, str | None]:
    """The agent, its network and its core. A later layer's choice replaces an earlier one's."""
    agent = network = core = None
    for layer in layers:
        if layer.get("agent") is not None:
            named = normal_key(layer["agent"])
            if agent not in (None, named):
                network = core = None
            agent = named
        if layer.get("network") is not None:
            network = converted("network", layer["network"], "")
            if core is not None and layer.get("agent") is None:
                agent = core = None
            if normal_key(network) in NETWORKS:
                network = normal_key(network)
                agent = network if layer.get("agent") is None else agent
        if layer.get("core") is not None:
            if layer.get("network") is not None or normal_key(layer.get("agent") or CORE) != CORE:
                raise InputError("a core has a network and an agent of its own; give only one of the three")
            core = converted("core", layer["core"], "")
            agent, network, core = CORE, None, normal_key(core) if normal_key(core) in CORES else core
    if agent is None:
        agent = default["agent"] if network is None else CUSTOM
    if agent == CORE and network is None:
        if core is None and "core" not in default:
            raise InputError(
                f"agent {CORE} needs a core: add --core, with module:Class or one of {', '.join(CORES)}"
            )
        return agent, None, core or default["core"]
    if agent not in AGENTS:
        raise InputError(f"agent got {agent!r}; it takes one of {', '.join(AGENTS)}")
    if agent == CUSTOM and network is None:
        raise InputError(f"agent {CUSTOM} needs a network: add --network module:Class")
    if agent in NETWORKS or agent == CUSTOM:
        return agent, network or agent, None
    if network is not None:
        raise InputError(f"agent {agent} has its own network and cannot take {network}; leave the agent out")
    return agent, None, None
