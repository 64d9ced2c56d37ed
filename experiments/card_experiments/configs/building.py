"""What a run is: general settings, then the id's tuned ones, then a config file, then the caller's words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from card_agents.runs.catalogue import AGENTS, CORE, CUSTOM, NETWORKS, network_defaults
from card_agents.user_input.values import converted, normal_keys
from card_envs.errors import InputError, require
from card_envs.registry import resolve_id, without_opponents
from card_experiments.configs.agent_choice import choose_agent
from card_experiments.configs.checks import check_config, refuse_unused
from card_experiments.configs.curricula import fitted_ladder, fitted_stages
from card_experiments.configs.layers import apply_layer, keys_of
from card_experiments.configs.option_parsing import options_as_meant
from card_experiments.configs.origins import origin_of
from card_experiments.configs.run_config import RunConfig
from card_experiments.configs.tuned import GENERAL_AGENT, GENERAL_STEPS, defaults_for

GENERAL, TUNED = "the general default", "tuned for the id"


def make_config(env_id: str, *layers: Mapping[str, Any]) -> RunConfig:
    """A checked config from layers in the form of a config file. A later layer overrides an earlier one."""
    return config_and_sources(env_id, [("given", layer) for layer in layers])[0]


def config_and_sources(
    env_id: str, named_layers: Sequence[tuple[str, Mapping[str, Any]]]
) -> tuple[RunConfig, dict[str, str]]:
    """As `make_config`, with the name of the layer that set each of `keys_of`, if any did."""
    require("train", "training")
    env_id, given = resolve_id(env_id), [normal_keys(layer, "the config") for _, layer in named_layers]
    for layer in given:
        if "env" in layer and resolve_id(converted("env", layer["env"], "")) != env_id:
            raise InputError(f"the config is for env {layer['env']}, not {env_id}")
    options = _options_of(env_id, given)
    default, tuned = defaults_for(env_id, options_as_meant(env_id, options))
    init, inherited = origin_of(env_id, given, options)
    config = _general_config(env_id, *choose_agent([inherited, *given], default), init)
    if inherited and (config.agent, config.network, config.core) != choose_agent([inherited], default):
        raise InputError("a run keeps the agent, network and core of the run that it starts from")

    sources = dict.fromkeys(("agent", "core"), TUNED) if tuned else {}
    for source, layer in [
        *((TUNED, layer) for layer in _tuned_layers(config, tuned)),
        *(("needed by imitate", layer) for layer in _imitation_layers(config, given)),
        ("the run that it starts from", inherited),
        *((name, layer) for (name, _), layer in zip(named_layers, given, strict=True)),
    ]:
        config = apply_layer(config, layer)
        sources |= dict.fromkeys(keys_of(layer), source)
    if not any("curriculum" in layer for layer in (inherited, *given)):
        config = replace(config, curriculum=list(fitted_stages(config)))
    if not any("ladder" in layer for layer in (inherited, *given)):
        config = replace(config, ladder=fitted_ladder(config))
    check_config(config)
    refuse_unused(config, given)
    return config, sources


def _options_of(env_id: str, layers: list[dict[str, Any]]) -> dict[str, Any]:
    options = [normal_keys(layer.get("options", {}), "options") for layer in layers]
    return without_opponents(env_id, {name: value for each in options for name, value in each.items()})


def _general_config(
    env_id: str, agent: str, network: str | None, core: str | None, init: dict[str, Any] | None
) -> RunConfig:
    return RunConfig(
        env=env_id,
        options={},
        agent=agent,
        network=network,
        steps=GENERAL_STEPS,
        seed=0,
        threads=1,
        self_play=False,
        settings=dict(AGENTS[agent].settings),
        network_settings=network_defaults(network, core),
        curriculum=[],
        core=core,
        init=init,
    )


def _tuned_layers(config: RunConfig, tuned: Mapping[str, list[dict[str, Any]]]) -> Iterator[dict[str, Any]]:
    """A user's network, and every core, gets the very settings that our generic `gru` gets."""
    agent = config.agent
    has_own_network = config.network == (agent if agent in NETWORKS else None) and config.core is None
    for layer in tuned.get(GENERAL_AGENT if agent in (CUSTOM, CORE) else agent, []):
        yield {key: value for key, value in layer.items() if has_own_network or key != "network_settings"}


def _imitation_layers(config: RunConfig, given: list[dict[str, Any]]) -> list[dict[str, Any]]:
    if not any(
        layer.get("imitate") or normal_keys(layer.get("settings", {}), "settings").get("imitate")
        for layer in given
    ):
        return []
    if "imitate" not in config.settings:
        raise InputError(
            f"agent {config.agent} cannot imitate: that needs our PPO, as with --agent mlp or --core"
        )
    return [{"whole_episodes": True}]
