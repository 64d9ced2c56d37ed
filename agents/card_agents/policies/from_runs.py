"""The policy that a run's folder holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from card_agents.learners.building import Blueprint, shapes
from card_agents.policies.padding import PaddedPolicy
from card_agents.runs.catalogue import NETWORKS, network_defaults
from card_agents.runs.folder import CHECKPOINT, CONFIG, WEIGHTS, had_labels, read_run_config
from card_agents.runs.spaces import network_options, spaces_of
from card_agents.runs.tensors import read_tensors
from card_agents.system.devices import usable_device
from card_agents.user_input.trust import allow_imports
from card_agents.user_input.values import limits_for, overlay
from card_envs.engine.definition.fields import ENCODINGS
from card_envs.errors import InputError
from card_envs.registry import describe


def load_run(folder: Path, env_id: str, options: Mapping[str, Any], device: Any) -> Any:
    """Its agent, to play `env_id` with `options`. Refuses weights that do not fit, and names any damage."""
    variant = describe(env_id, **options)
    config = _finished_config(folder, variant.options.seat_options())
    misfit = InputError(
        f"the agent in {folder} does not fit {_named(env_id, options)}: it was trained on "
        f"{_named(config['env'], config['options'])}"
    )
    if config["game"] != variant.game.name:
        raise misfit
    blueprint, (weights, _) = _blueprint(config, folder), read_tensors(folder / WEIGHTS)
    trained_encoding = config["settings"]["encoding"]
    reads_both = config["network"] in NETWORKS or config["core"] is not None  # With the same weights.
    encoding = options.get("encoding", trained_encoding) if reads_both else trained_encoding
    spaces = spaces_of(env_id, encoding, options)
    try:
        policy = blueprint.policy(*spaces)
    except InputError as error:
        raise InputError(f"{misfit} ({error})") from None
    # An agent that climbed a ladder plays a smaller board as it did in training: as a corner of its own.
    is_padded = bool(config["ladder"]) and shapes(weights) != shapes(policy.state_dict())
    if is_padded:
        board = network_options(config["env"], config["options"], config["ladder"])
        policy = blueprint.policy(*spaces_of(config["env"], trained_encoding, board))
    _restore(policy, weights, config, folder, misfit)
    policy.to(usable_device(device))
    try:
        return PaddedPolicy(policy, variant) if is_padded else policy  # type: ignore[arg-type]
    except InputError:
        raise misfit from None


def _finished_config(folder: Path, seat_options: list[str]) -> dict[str, Any]:
    """The config of a finished run, once all that loading it will import has been allowed."""
    config = read_run_config(folder)
    if not (folder / WEIGHTS).is_file():
        if (folder / CHECKPOINT).is_file():
            raise InputError(f"the run in {folder} is not finished: go on with card-envs train --resume")
        raise InputError(f"{folder} is damaged: it has no {WEIGHTS}")
    if (encoding := config["settings"].get("encoding")) not in ENCODINGS:
        raise InputError(f"{folder / CONFIG} is damaged: its encoding cannot be {encoding!r}")
    used = {key: config[key] for key in ("network", "core")}
    if config["ladder"]:
        boards = [config["options"], *config["ladder"]]
        used["env"] = config["env"]
        used["options"] = [{name: board[name] for name in board.keys() - seat_options} for board in boards]
    allow_imports(used, folder / CONFIG, is_run=True)
    return config


def _blueprint(config: Mapping[str, Any], folder: Path) -> Blueprint:
    network, core, what = config["network"], config["core"], f"network_settings of {folder / CONFIG}"
    settings = overlay(
        network_defaults(network, core), config["network_settings"], what, limits_for(network, core)
    )
    return Blueprint(config["agent"], network, settings, core)


def _restore(policy: Any, weights: Any, config: Mapping[str, Any], folder: Path, misfit: InputError) -> None:
    if shapes(weights) != shapes(policy.state_dict()):
        if (config["observation_size"], config["actions"]) != (
            policy.observation_space.shape[0],
            policy.action_space.n,
        ):
            raise misfit
        raise InputError(f"{folder} is damaged: {WEIGHTS} does not fit the network that {CONFIG} describes")
    policy.load_state_dict(weights)
    policy.set_training_mode(False)
    policy.expects_masks, policy.had_labels = True, had_labels(config)


def _named(env_id: str, options: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in options.items())
    return f"{env_id} with {listed}" if listed else env_id
