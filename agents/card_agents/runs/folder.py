"""The files of a run's folder, and reading its config.json."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from card_agents.runs.catalogue import AGENTS, CORE
from card_agents.user_input.text_files import read_text
from card_agents.user_input.values import converted
from card_envs.errors import InputError, require

FORMAT_VERSION = 2
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"  # Written last: a run that has it is finished.
CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.csv"
EVALUATION = "evaluation.json"

# What version 2 added to a config, with the values that a run of version 1 had in effect.
ADDED_ENTRIES: dict[str, Any] = {"core": None, "ladder": [], "device": "cpu", "init": None}
_ADDED_SETTINGS = {"whole_episodes": False, "n_minibatches": 4, "review_share": 0.2, "imitate": ""}


def added_settings(agent: str) -> dict[str, Any]:
    """Our PPO had `reward_scale` from the start. The stock agents have none of its other settings."""
    return {"reward_scale": 1.0} if agent in ("ppo", "dqn") else _ADDED_SETTINGS


@cache
def _stored_config() -> Any:
    """The entries of a run's config.json that loading relies on."""
    require("train", "reading a run", "pydantic")
    from pydantic import BaseModel

    class StoredConfig(BaseModel, strict=True):
        env: str
        game: str
        options: dict[str, Any]
        agent: str
        network: str | None
        core: str | None
        steps: int
        seed: int
        settings: dict[str, Any]
        network_settings: dict[str, Any]
        curriculum: list[dict[str, Any]]
        ladder: list[dict[str, Any]]
        init: dict[str, Any] | None
        observation_size: int
        actions: int

    return StoredConfig


def is_run_folder(folder: Path) -> bool:
    return (folder / CONFIG).exists() and any((folder / name).exists() for name in (WEIGHTS, CHECKPOINT))


def had_labels(config: Mapping[str, Any]) -> bool:
    """Whether a run, or one that it started from, was shown the expert's actions."""
    stages = [config, *config["curriculum"]]
    imitates = any(stage.get("settings", {}).get("imitate") for stage in stages)
    return imitates or bool(config["init"] and config["init"].get("labels"))


def read_run_config(folder: Path) -> dict[str, Any]:
    path = folder / CONFIG
    if not path.is_file():
        raise InputError(f"{folder} is not a run's folder: it has no {CONFIG}")
    text = read_text(path)
    try:
        config = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: it is not valid JSON ({error})") from None
    check_version(config, path)
    config = (ADDED_ENTRIES if config["format_version"] == 1 else {"init": None}) | config
    try:
        _stored_config().model_validate(config)
    except ValueError as error:
        name = error.errors()[0]["loc"][0]  # type: ignore[attr-defined]
        fault = f"{name!r} cannot be {config[name]!r}" if name in config else f"it has no {name!r}"
        raise InputError(f"{path} is damaged: {fault}") from None
    if (config["agent"] == CORE) != (config["core"] is not None):
        raise InputError(
            f"{path} is damaged: agent {config['agent']!r} cannot have the core {config['core']!r}"
        )
    if config["network"] is None and config["agent"] not in ("ppo", "dqn", CORE):
        raise InputError(f"{path} is damaged: agent {config['agent']!r} has no network")
    if config["agent"] not in AGENTS:
        raise InputError(f"{path} names agent {config['agent']!r}; this version has {', '.join(AGENTS)}")
    return config


def check_version(stored: Any, path: Path) -> None:
    given = stored.get("format_version") if isinstance(stored, dict) else None
    if given is None:
        raise InputError(f"{path} is damaged or was not written by card-envs: it has no format_version")
    version = stored["format_version"] = converted(f"format_version of {path}", given, 0, {})
    if version < 1:
        raise InputError(f"{path} is damaged: its format_version cannot be {given!r}")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, newer than {FORMAT_VERSION}: upgrade card-envs"
        )
