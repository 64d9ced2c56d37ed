"""From what the user says to the run that is meant, and its folder."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from card_agents.runs.folder import CONFIG, read_run
from card_agents.runs.models import CoreModel
from card_agents.runs.run import Run
from card_agents.user_input.references import allow_imports
from card_envs.errors import InputError
from card_envs.registry import resolve_id
from card_experiments.configs.files import read_config_file
from card_experiments.configs.hopeless import known_failure
from card_experiments.configs.layers import Layer, read_layer
from card_experiments.configs.resolving import Sources, resolve
from card_experiments.training.run import Where

FILE, WORDS, STORED = "the config file", "the command line", "the stored run"


@dataclass(frozen=True)
class Plan:
    """A run, where it goes, and where its values came from."""

    run: Run
    folder: Path
    sources: Sources

    def known_failure(self) -> str | None:
        """What is wrong, if the benchmark has shown that such a run learns nothing.

        The very recipe that failed is refused, since nobody should wait for a score that we already know.
        """
        given = {key for key, source in self.sources.items() if source in (FILE, WORDS, STORED)}
        is_as_tuned = given <= {"agent", "network", "core", "seed", "device", "steps"}
        failure = known_failure(self.run) if is_as_tuned else None
        if failure and "steps" not in given:
            raise InputError(f"{failure}. To run it all the same, give --steps")
        return failure


def plan(
    env_id: str,
    words: Mapping[str, Any],
    config: Where | Mapping[str, Any] | None,
    out: Where | None,
    resume: bool,
) -> Plan:
    """`words` override `config`, except where they are None."""
    env_id = resolve_id(env_id)
    from_file = config if isinstance(config, Mapping) else read_config_file(Path(config)) if config else {}
    given = [read_layer(env_id, FILE, from_file), read_layer(env_id, WORDS, words)]
    if out is None:
        run, sources = resolve(env_id, given)
        folder = _default_folder(run)
        stored = _stored_run(folder) if resume else None
    else:
        folder = Path(out).expanduser()
        stored = _stored_run(folder) if resume else None
        for layer in given if stored and stored.init else ():
            if layer.values.get("init") == stored.init.run:  # type: ignore[union-attr]
                del layer.values["init"]  # Its weights are in the checkpoint, wherever that run now is.
        run, sources = resolve(env_id, given, _as_layer(stored) if stored else None)
    if stored is None:
        return Plan(run, folder, sources)
    started, asked = _as_layer(stored).values, _as_layer(run).values
    for key in (key for layer in given for key in layer.values if key != "device"):
        if started.get(key) != asked.get(key):
            difference = f"{key.removeprefix('settings.')} {started.get(key)!r}, not {asked.get(key)!r}"
            raise InputError(f"the run in {folder} was started with {difference}; a run resumes as it began")
    device = run.device if "device" in sources else stored.device
    return Plan(stored.but(device=device), folder, dict.fromkeys(started, STORED))


def _stored_run(folder: Path) -> Run:
    if not (folder / CONFIG).exists():
        raise InputError(f"there is no run to resume in {folder}: it has no {CONFIG}")
    run = read_run(folder)
    allow_imports(run.as_config(), folder / CONFIG)
    return run.but(model=run.model.with_settings(run.model.settings))


def _as_layer(run: Run) -> Layer:
    return read_layer(run.env, STORED, run.as_config())


def _default_folder(run: Run) -> Path:
    model = run.model
    agent = f"{model.agent}-{model.core}" if isinstance(model, CoreModel) else model.agent
    agent += "-self-play" * run.self_play + "-imitation" * run.settings.uses_labels
    agent += "-fine-tuned" * bool(run.init)
    name = f"{run.env.removeprefix('CardEnvs/')}-{agent}-seed{run.seed}"
    return Path("runs", re.sub(r"[^\w.-]", "-", name))
