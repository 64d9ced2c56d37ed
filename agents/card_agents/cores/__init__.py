"""Cores: the memory of an agent, and nothing else. docs/cores.md has the contract.

A new one is a file here and a line below.
"""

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
