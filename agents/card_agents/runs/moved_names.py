"""Modules that models saved by earlier releases name, and where their contents are now."""

MOVED_MODULES = {
    "card_agents.networks.scan": "card_agents.cores.scan",
    "card_agents.recurrent.buffer": "card_agents.learners.sequence_buffer",
    "card_agents.recurrent.policy": "card_agents.policies.network_policy",
    "card_agents.recurrent.ppo": "card_agents.learners.step_ppo",
    "card_envs.engine.fields": "card_envs.engine.definition.fields",
}
