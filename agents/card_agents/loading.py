"""Policies from scripted players' names and from run folders."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gymnasium.spaces import Discrete

import card_envs
from card_agents.catalogue import NETWORKS, network_defaults
from card_agents.pretrained import PRETRAINED, pretrained_folder
from card_agents.runs import CHECKPOINT, CONFIG, WEIGHTS, had_labels, read_run_config
from card_agents.sb3_models import load_zip
from card_agents.settings import limits_for, overlay
from card_agents.trust import allow_imports, trusting
from card_envs.engine.fields import ENCODINGS, Fields
from card_envs.errors import InputError, require
from card_envs.registry import describe, resolve_id

SEAT_OPTIONS = ("opponents", "banker")


def load(
    name_or_folder: str | os.PathLike[str],
    env_id: str,
    *,
    device: Any = "cpu",
    trust: bool = True,
    **options: Any,
) -> Any:
    """A policy for `env_id` with these options, from a player's name, "pretrained", a run's folder or a .zip.

    A name wins over a folder of the same name, which can be given as "./name". A learned agent runs on
    `device`, whichever it was trained on. `trust=False` refuses what would import a module or be unpickled.
    """
    with trusting(trust):
        return _load(name_or_folder, env_id, without_opponents(options), device)


def _load(name_or_folder: str | os.PathLike[str], env_id: str, options: dict[str, Any], device: Any) -> Any:
    variant = describe(env_id, **options)
    seat = variant.options.learner_seat
    if isinstance(name_or_folder, str) and name_or_folder in variant.game.roster(variant.options, seat):
        return card_envs.scripted(name_or_folder, env_id, **options)
    if name_or_folder == PRETRAINED:
        return _load_run(pretrained_folder(env_id, options), resolve_id(env_id), options, device)
    folder = Path(name_or_folder).expanduser()
    if folder.is_file() and folder.suffix.lower() == ".zip":
        policy = load_zip(folder, device)
        variant.encoding_for(policy)
        return policy
    if folder.is_file():
        raise InputError(f"{folder} is a file; give the run's folder, or a Stable-Baselines3 .zip")
    if not folder.is_dir():
        players = ", ".join(variant.game.listed_players(variant.options, seat))
        raise InputError(
            f"{str(name_or_folder)!r} is neither a run's folder, {PRETRAINED} nor a scripted "
            f"player ({players})"
        )
    return _load_run(folder, resolve_id(env_id), options, device)


def without_opponents(options: Mapping[str, Any]) -> dict[str, Any]:
    """Who else plays changes nothing in the learner's spaces."""
    return {name: value for name, value in options.items() if name not in SEAT_OPTIONS}


def spaces_of(env_id: str, encoding: str, options: Mapping[str, Any]) -> tuple[Fields, Discrete]:
    variant = describe(env_id, **without_opponents(options))
    return variant.fields(encoding), variant.action_space()


def network_options(
    env_id: str, options: Mapping[str, Any], ladder: Iterable[Mapping[str, Any]]
) -> dict[str, Any]:
    """The variant that a run's network is built for: its own, with any field that only some rungs show."""
    board = dict(options)
    for name, value in (option for rung in ladder for option in rung.items()):
        with suppress(InputError):  # An option that is impossible alone adds no field alone.
            has, would_have = (
                spaces_of(env_id, "tokens", each)[0] for each in (board, board | {name: value})
            )
            if would_have.keys() > has.keys():
                board[name] = value
    return board


def _load_run(folder: Path, env_id: str, options: Mapping[str, Any], device: Any) -> Any:
    config = read_run_config(folder)
    if not (folder / WEIGHTS).is_file():
        if (folder / CHECKPOINT).is_file():
            raise InputError(f"the run in {folder} is not finished: go on with card-envs train --resume")
        raise InputError(f"{folder} is damaged: it has no {WEIGHTS}")
    require("train", "a learned agent", "torch", "stable_baselines3", "sb3_contrib", "safetensors")
    from card_agents.building import Blueprint, shapes
    from card_agents.devices import usable_device
    from card_agents.padding import PaddedPolicy
    from card_agents.tensors import read_tensors

    network, core, trained_encoding = config["network"], config["core"], config["settings"].get("encoding")
    if trained_encoding not in ENCODINGS:
        raise InputError(f"{folder / CONFIG} is damaged: its encoding cannot be {trained_encoding!r}")
    own_game = (
        {"env": config["env"], "options": [*map(without_opponents, [config["options"], *config["ladder"]])]}
        if config["ladder"]
        else {}
    )
    allow_imports({"network": network, "core": core, **own_game}, folder / CONFIG, is_run=True)
    reads_both = network in NETWORKS or core is not None  # These have the same weights for both encodings.
    encoding = options.get("encoding", trained_encoding) if reads_both else trained_encoding
    fields, action_space = spaces_of(env_id, encoding, options)
    misfit = InputError(
        f"the agent in {folder} does not fit {_named(env_id, options)}: it was trained on "
        f"{_named(config['env'], config['options'])}"
    )
    if config["game"] != describe(env_id, **options).game.name:
        raise misfit

    what = f"network_settings of {folder / CONFIG}"
    settings = overlay(
        network_defaults(network, core), config["network_settings"], what, limits_for(network, core)
    )
    blueprint, (weights, _) = (
        Blueprint(config["agent"], network, settings, core),
        read_tensors(folder / WEIGHTS),
    )

    def restored(policy: Any) -> Any:
        if shapes(weights) != shapes(policy.state_dict()):
            if (config["observation_size"], config["actions"]) != (
                policy.observation_space.shape[0],
                policy.action_space.n,
            ):
                raise misfit
            raise InputError(
                f"{folder} is damaged: {WEIGHTS} does not fit the network that {CONFIG} describes"
            )
        policy.load_state_dict(weights)
        policy.set_training_mode(False)
        policy.expects_masks, policy.had_labels = True, had_labels(config)
        return policy.to(usable_device(device))

    try:
        policy = blueprint.policy(fields, action_space)
    except InputError as error:
        raise InputError(f"{misfit} ({error})") from None
    if not config["ladder"] or shapes(weights) == shapes(policy.state_dict()):
        return restored(policy)
    # An agent that climbed a ladder plays a smaller board as it did in training: as a corner of its own.
    board = network_options(config["env"], config["options"], config["ladder"])
    whole_board = restored(blueprint.policy(*spaces_of(config["env"], trained_encoding, board)))
    try:
        return PaddedPolicy(whole_board, describe(env_id, **options))
    except InputError:
        raise misfit from None


def _named(env_id: str, options: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in options.items())
    return f"{env_id} with {listed}" if listed else env_id
