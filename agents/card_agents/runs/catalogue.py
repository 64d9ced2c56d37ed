"""The agents by name. Importing this loads no extra."""

import inspect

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
CUSTOM, CORE = "custom", "core"
STOCK = {
    "ppo": "MaskablePPO of sb3-contrib: masks, no memory",
    "dqn": "DQN of Stable-Baselines3: no masks, no memory",
}
AGENTS = {
    **STOCK,
    **{name: f"our PPO with the {name} network" for name in NETWORKS},
    CUSTOM: "our PPO with the network that --network names",
    CORE: "our PPO with the core that --core names",
}
NETWORK_ARGUMENTS = ("observation_space", "action_space", "fields")


def network_class(name: str) -> type:
    """The class for a name in NETWORKS, or for "module:Class"."""
    from torch import nn

    if name not in NETWORKS and ":" not in name:
        raise InputError(f"network got {name!r}; it takes module:Class or one of {', '.join(NETWORKS)}")
    found = import_object(NETWORKS.get(name, name))
    if not (isinstance(found, type) and issubclass(found, nn.Module) and hasattr(found, "initial_state")):
        raise InputError(f"network {name} is not a torch.nn.Module class with an initial_state method")
    try:
        inspect.signature(found).bind(*NETWORK_ARGUMENTS)
    except TypeError as error:
        raise InputError(f"network {name} must take ({', '.join(NETWORK_ARGUMENTS)}): {error}") from None
    return found
