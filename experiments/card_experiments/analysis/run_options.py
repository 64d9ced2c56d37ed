"""The options that an analysis takes from the runs that it is given."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from card_agents.pretrained import PRETRAINED
from card_agents.runs.folder import CONFIG, is_run_folder, read_run
from card_agents.user_input.references import allow_imports
from card_envs.errors import InputError
from card_envs.registry import describe


def with_options_of_runs(agents: Sequence[Any], env_id: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, with the other options of the runs among `agents` that were trained on `env_id`."""
    found: dict[Path, dict[str, Any]] = {}
    for folder in _run_folders(agents, env_id):
        run = read_run(folder)
        if run.env == env_id:
            found[folder] = {name: value for name, value in run.options.items() if name not in given}
            allow_imports({"options": found[folder]}, folder / CONFIG)
    merged = {name: value for options in found.values() for name, value in options.items()}
    for name, value in merged.items():
        if any(options.get(name) != value for options in found.values()):
            raise InputError(
                f"the runs {', '.join(map(str, found))} were not all trained with {name}={value}, but one "
                f"analysis is of one game: choose with --set {name}=VALUE"
            )
    return merged | dict(given)


def _run_folders(agents: Sequence[Any], env_id: str) -> list[Path]:
    """An agent's name wins over a folder of that name, as it does when agents are loaded."""
    variant = describe(env_id)
    names = {PRETRAINED, *variant.game.roster(variant.options, variant.options.learner_seat)}
    paths = [
        Path(each).expanduser()
        for each in agents
        if isinstance(each, str | os.PathLike) and each not in names
    ]
    return [path for path in paths if path.is_dir() and is_run_folder(path)]
