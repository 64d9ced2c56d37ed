"""`init`: a run that starts from the weights of a finished one."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from card_agents.pretrained import PRETRAINED, pretrained_folder
from card_agents.runs.folder import CONFIG, WEIGHTS, read_run
from card_agents.runs.models import config_keys
from card_agents.runs.run import Origin
from card_agents.user_input.references import allow_imports
from card_envs.errors import InputError
from card_envs.registry import describe
from card_experiments.configs.layers import Layer, read_layer


def origin_of(init: Any, env_id: str, options: Mapping[str, Any]) -> tuple[Origin | None, Layer | None]:
    """The record that a run keeps of what was given as `init`, and what it inherits from there.

    A stored record is taken as it is, so that a run resumes and loads after its origin has gone.
    """
    if init is None:
        return None, None
    if isinstance(init, dict):
        return Origin.parse(init, "init"), None
    if not isinstance(init, str):
        raise InputError(f"init got {init!r}; it takes a finished run's folder, or {PRETRAINED}")
    folder = _folder(init, env_id, options)
    run = read_run(folder)
    allow_imports(config_keys(run.model), folder / CONFIG)
    if run.game != (game := describe(env_id).game.name):
        raise InputError(f"the run in {folder} played {run.game}, not {game}")
    # What leads up to the game has been done.
    inherited = {**config_keys(run.model), "encoding": run.settings.encoding, "curriculum": [], "ladder": []}
    origin = Origin(run=init, sha256=_digest(folder), labels=run.had_labels)
    return origin, read_layer(env_id, "the run that it starts from", inherited)


def weights_file(origin: Origin, env_id: str, options: Mapping[str, Any]) -> Path:
    """The weights that a record stands for."""
    folder = _folder(origin.run, env_id, options)
    if _digest(folder) != origin.sha256:
        raise InputError(f"the weights in {folder} are no longer those that this config started from")
    return folder / WEIGHTS


def _folder(name: str, env_id: str, options: Mapping[str, Any]) -> Path:
    folder = pretrained_folder(env_id, options) if name == PRETRAINED else Path(name).expanduser()
    if not (folder / WEIGHTS).is_file():
        raise InputError(f"init takes a finished run's folder or {PRETRAINED}, and {folder} has no {WEIGHTS}")
    return folder


def _digest(folder: Path) -> str:
    return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()
