"""The files of a run's folder, and reading its config.json."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from card_agents.runs.catalogue import AGENTS
from card_agents.runs.migrations import check_version, migrated
from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError, require

if TYPE_CHECKING:
    from card_agents.runs.run import StoredRun

CONFIG = "config.json"
WEIGHTS = "weights.safetensors"  # Written last: a run that has it is finished.
CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.csv"
EVALUATION = "evaluation.json"


def read_run(folder: Path) -> "StoredRun":
    """The run in a folder of any release. Nothing that it names is imported."""
    require("train", "reading a run", "pydantic")
    from card_agents.runs.run import StoredRun

    path = folder / CONFIG
    if not path.is_file():
        raise InputError(f"{folder} is not a run's folder: it has no {CONFIG}")
    text = read_text(path)
    try:
        config = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: it is not valid JSON ({error})") from None
    check_version(config, path)
    known = {*StoredRun.model_fields, "agent", "network", "core", "network_settings"}
    try:
        run = StoredRun.from_config({key: value for key, value in migrated(config).items() if key in known})
        run.stages()
    except KeyError as error:
        raise InputError(f"{path} is damaged: it has no {error}") from None
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if run.model.agent not in AGENTS:
        raise InputError(f"{path} names agent {run.model.agent!r}; this version has {', '.join(AGENTS)}")
    return run


def is_run_folder(folder: Path) -> bool:
    """Whether a run, finished or not, has been started in it."""
    return (folder / CONFIG).exists() and any((folder / name).exists() for name in (WEIGHTS, CHECKPOINT))
