"""Mistakes that only show in a whole config, once its layers are together."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from card_agents.policies.by_name import with_opponents_found
from card_agents.runs.catalogue import AGENTS, core_class
from card_agents.runs.folder import added_settings
from card_agents.runs.settings import EPISODE_SETTINGS
from card_agents.runs.spaces import spaces_of
from card_agents.user_input.values import normal_keys
from card_envs.errors import InputError
from card_envs.registry import describe, without_opponents
from card_experiments.configs.run_config import RunConfig

MAX_ROLLOUT_STEPS = 2**22


def check_config(config: RunConfig) -> None:
    """Raise now what would otherwise stop the run, or spoil it."""
    if config.self_play:
        _check_self_play(config)
    if config.ladder:
        _check_ladder(config)
    for stage in [{"options": {}, "settings": {}}, *config.curriculum]:
        settings = config.settings | stage["settings"]
        spaces_of(config.env, settings["encoding"], config.options | stage["options"])
        if settings.get("imitate"):
            _check_imitation(config, settings)
        if settings["num_envs"] * settings.get("n_steps", 1) > MAX_ROLLOUT_STEPS:
            raise InputError(f"num_envs x n_steps may be at most {MAX_ROLLOUT_STEPS:,}")
    try:
        json.dumps(asdict(config), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the options and settings of a run must fit in JSON: {error}") from None
    if config.core is not None:
        _check_core(core_class(config.core), json.dumps(config.network_settings), config.device)


def refuse_unused(config: RunConfig, layers: list[dict[str, Any]]) -> None:
    """A setting that was changed must not be ignored. A stored run lists every setting, used or not."""
    kinds = {(config.settings | stage["settings"]).get("whole_episodes") for stage in config.curriculum}
    kinds.add(config.settings.get("whole_episodes"))
    unused = ("n_steps", "batch_size") if kinds == {True} else EPISODE_SETTINGS if kinds == {False} else ()
    for layer in layers:
        listed = normal_keys(layer.get("settings", {}), "settings").keys()
        for name in () if listed >= config.settings.keys() - added_settings(config.agent).keys() else unused:
            if (name in layer or name in listed) and config.settings[name] != AGENTS[config.agent].settings[
                name
            ]:
                kind = "true; use n_minibatches, or turn that off" if kinds == {True} else "false"
                raise InputError(f"{name} has no effect while whole_episodes is {kind}")


def _check_ladder(config: RunConfig) -> None:
    from card_agents.policies.padding import Padding

    if config.self_play:
        raise InputError("self-play takes no ladder: a rung is passed against the scripted players' scores")
    variant = describe(config.env, **without_opponents(config.env, config.options))
    if "expert" not in variant.game.roster(variant.options, variant.options.learner_seat):
        raise InputError(f"a ladder needs an expert to score against, which {config.env} does not have")
    large, many = spaces_of(config.env, "tokens", config.network_options)
    for stage in [{"options": {}, "settings": {}}, *config.curriculum]:
        if not (config.settings | stage["settings"]).get("whole_episodes"):
            raise InputError("a ladder needs our PPO with whole_episodes = true")
        for number, rung in enumerate(config.ladder, 1):
            options = config.options | stage["options"] | rung
            try:
                Padding(describe(config.env, **with_opponents_found(config.env, options)), large, int(many.n))
            except InputError as error:
                raise InputError(f"rung {number} of the ladder is impossible: {error}") from None


@lru_cache(maxsize=64)
def _check_core(built: type, settings: str, device: str) -> None:
    from card_agents.cores.contract import check_core
    from card_agents.system.devices import local_device

    check_core(built, device=local_device(device), **json.loads(settings))


def _check_self_play(config: RunConfig) -> None:
    if any(
        "opponents" in options for options in (config.options, *(s["options"] for s in config.curriculum))
    ):
        raise InputError("option opponents does not apply to self-play: the agent plays its earlier selves")
    if not describe(config.env, **config.options).options.has_rivals:
        raise InputError(
            f"self-play needs a player's seat among two or more, which {config.env} does not have"
        )


def _check_imitation(config: RunConfig, settings: Mapping[str, Any]) -> None:
    if settings["imitate"] != "expert":
        raise InputError(f"imitate got {settings['imitate']!r}; only the expert gives labels")
    if not settings["whole_episodes"]:
        raise InputError("imitate needs whole_episodes = true")
    describe(config.env, **without_opponents(config.env, config.options)).game.truth("best_actions")
