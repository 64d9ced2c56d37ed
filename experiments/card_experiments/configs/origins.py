"""`init`: a run that starts from the weights of a finished one."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from card_agents.pretrained import PRETRAINED, pretrained_folder
from card_agents.runs.folder import CONFIG, WEIGHTS, had_labels, read_run_config
from card_agents.user_input.trust import allow_imports
from card_envs.errors import InputError
from card_envs.registry import describe

_RECORD = {"run": str, "sha256": str, "labels": bool}


def origin_of(
    env_id: str, layers: list[dict[str, Any]], options: Mapping[str, Any]
) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """The record of `init` that a config keeps, and a layer of what the new run inherits.

    A stored record is taken as it is, so that a run resumes and loads after its origin has gone.
    """
    given = next((layer["init"] for layer in reversed(layers) if layer.get("init") is not None), None)
    if given is None or (
        isinstance(given, dict) and {key: type(each) for key, each in given.items()} == _RECORD
    ):
        return given, {}
    if not isinstance(given, str):
        raise InputError(f"init got {given!r}; it takes a finished run's folder, or {PRETRAINED}")
    folder = _folder(given, env_id, options)
    config = read_run_config(folder)
    allow_imports({key: config[key] for key in ("network", "core")}, folder / CONFIG, is_run=True)
    if config["game"] != (game := describe(env_id).game.name):
        raise InputError(f"the run in {folder} played {config['game']}, not {game}")
    record = {"run": given, "sha256": _digest(folder), "labels": had_labels(config)}
    inherited = {key: config[key] for key in ("agent", "network", "core", "network_settings")}
    # What leads up to the game has been done.
    return record, inherited | {
        "encoding": config["settings"].get("encoding"),
        "curriculum": [],
        "ladder": [],
    }


def weights_file(record: Mapping[str, Any], env_id: str, options: Mapping[str, Any]) -> Path:
    """The weights that a record stands for."""
    folder = _folder(record["run"], env_id, options)
    if _digest(folder) != record["sha256"]:
        raise InputError(f"the weights in {folder} are no longer those that this config started from")
    return folder / WEIGHTS


def _folder(name: str, env_id: str, options: Mapping[str, Any]) -> Path:
    folder = pretrained_folder(env_id, options) if name == PRETRAINED else Path(name).expanduser()
    if not (folder / WEIGHTS).is_file():
        raise InputError(f"init takes a finished run's folder or {PRETRAINED}, and {folder} has no {WEIGHTS}")
    return folder


def _digest(folder: Path) -> str:
    return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()
