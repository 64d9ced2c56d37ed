"""`train`: from an id to a trained policy and its folder."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import card_agents
from card_agents.runs.folder import CONFIG, WEIGHTS, read_run_config
from card_agents.system.files import locked
from card_agents.user_input.importing import reference_to
from card_agents.user_input.trust import allow_imports, trusting
from card_envs.errors import InputError
from card_experiments.configs.building import config_and_sources, make_config
from card_experiments.configs.files import read_config_file
from card_experiments.configs.run_config import RunConfig

Where = str | os.PathLike[str]


def train(
    env_id: str,
    options: Mapping[str, Any] | None = None,
    steps: int | float | str | None = None,
    seed: int | str | None = None,
    out: Where | None = None,
    *,
    agent: str | None = None,
    network: str | None = None,
    core: str | type | None = None,
    device: Any = None,
    config: Where | Mapping[str, Any] | None = None,
    self_play: bool | None = None,
    imitate: str | None = None,
    init: Where | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    callback: Any = None,
    trust: bool = False,
) -> Any:
    """Train as `card-envs train` does, and return the policy, or None if `callback` stopped the run.

    Args:
        env_id: The id to train on. Whatever is not given comes from `config`, or is tuned for this id.
        options: Options of the game.
        steps: Environment steps, curriculum included.
        seed: On one machine, the same seed and config give the same weights.
        out: The run's folder.
        agent: One of our agents, such as "ppo" or "slot".
        network: Your own network, as "module:Class".
        core: A memory core: a name, "module:Class", or a class that can be imported.
        device: Where torch trains.
        config: A config file, or the same as a dict.
        self_play: Play against earlier selves.
        imitate: "expert" learns from its labels, in place of rewards.
        init: A finished run, or "pretrained", whose weights to start from.
        resume: Go on from the folder's last checkpoint.
        overwrite: Replace the run that the folder holds.
        progress: Show a progress bar.
        callback: A Stable-Baselines3 callback. Its `model` is a new learner in each stage.
        trust: True lets a file run code, by importing a module or by being unpickled.
    """
    words = {
        "options": options,
        "steps": steps,
        "seed": seed,
        "agent": agent,
        "network": network,
        "core": reference_to(core) if isinstance(core, type) else core,
        "device": device,
        "self_play": self_play,
        "imitate": imitate,
        "init": None if init is None else os.fspath(init),
    }
    with trusting(trust):
        run, folder, _ = plan(env_id, words, config, out, resume)
        finished = carry_out(run, folder, resume, overwrite, progress, callback)
    return card_agents.load(folder, run.env, device=run.device, **run.options) if finished else None


def plan(
    env_id: str,
    words: Mapping[str, Any],
    config: Where | Mapping[str, Any] | None,
    out: Where | None,
    resume: bool,
) -> tuple[RunConfig, Path, dict[str, str]]:
    """The run that is asked for, its folder, and where its values came from.

    `words` override `config`, except where they are None.
    """
    from_file = config if isinstance(config, Mapping) else read_config_file(Path(config)) if config else {}
    layers = [from_file, {key: value for key, value in words.items() if value is not None}]
    names = ["the config file", "the command line", "the stored run"]
    if out is None or not resume:
        asked, sources = config_and_sources(env_id, list(zip(names, layers, strict=False)))
    folder = _default_folder(asked) if out is None else Path(out).expanduser()
    if not resume:
        return asked, folder, sources
    if not (folder / CONFIG).exists():
        raise InputError(f"there is no run to resume in {folder}: it has no {CONFIG}")
    stored = read_run_config(folder)
    allow_imports(stored, folder / CONFIG, is_run=True)
    started = make_config(env_id, stored)
    if layers[1].get("agent", started.agent).lower() != started.agent:
        raise InputError(f"the run in {folder} was started with agent {started.agent!r}")
    if started.init and layers[1].get("init", from_file.get("init")) == started.init["run"]:
        layers.append({"init": started.init})  # Its weights are in the checkpoint, wherever that run now is.
    asked, sources = config_and_sources(env_id, [(names[-1], stored), *zip(names, layers, strict=False)])
    if difference := started.first_difference(asked):
        raise InputError(f"the run in {folder} was started with {difference}; a run resumes as it began")
    return asked, folder, sources


def carry_out(
    config: RunConfig,
    path: Path,
    resume: bool,
    overwrite: bool,
    progress: bool,
    callback: Any = None,
) -> bool:
    """Train in `path`, and say whether the run is finished."""
    from card_experiments.training.folder import RunFolder
    from card_experiments.training.loop import first_checkpoint, run_stages, try_out

    if resume and overwrite:
        raise InputError("choose one of --resume and --overwrite")
    folder = RunFolder(path)
    if resume and folder.has(WEIGHTS):
        return True
    try_out(config)
    first = None if resume else first_checkpoint(config, path)
    with locked(path):
        if first is not None:
            folder.refuse_if_used(overwrite)
            folder.start(config, first)
        run_stages(config, folder, progress, callback)
    return folder.has(WEIGHTS)


def _default_folder(config: RunConfig) -> Path:
    agent = config.agent if config.core is None else f"{config.agent}-{config.core}"
    agent += "-self-play" * config.self_play + "-imitation" * bool(config.settings.get("imitate"))
    agent += "-fine-tuned" * bool(config.init)
    name = f"{config.env.removeprefix('CardEnvs/')}-{agent}-seed{config.seed}"
    return Path("runs", re.sub(r"[^\w.-]", "-", name))
