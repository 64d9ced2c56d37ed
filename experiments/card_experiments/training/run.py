"""`train`: from an id to a trained policy and its folder."""

import os
from collections.abc import Mapping
from typing import Any

from card_agents.policies.by_name import find_policy
from card_agents.user_input.importing import reference_to
from card_agents.user_input.trust import trusting
from card_envs.errors import require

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
        core: A core or a plain module: a name such as "delta(heads=4)", or what builds it, if importable.
        device: Where torch trains.
        config: A config file, or the same as a dict.
        self_play: Play against earlier selves.
        imitate: Learn from labels, in the agent's own games with "expert", or by reading "expert_games".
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
        "core": reference_to(core) if callable(core) else core,
        "device": device,
        "self_play": self_play,
        "imitate": imitate,
        "init": None if init is None else os.fspath(init),
    }
    require("train", "training")
    from card_experiments.training.loop import carry_out
    from card_experiments.training.plan import plan
    from card_experiments.training.rehearsal import check_model

    with trusting(trust):
        planned = plan(env_id, words, config, out, resume)
        planned.known_failure()
        check_model(planned.run)
        run, folder = planned.run, planned.folder
        is_finished = carry_out(run, folder, resume, overwrite, progress, callback)
        return find_policy(folder, run.env, run.options, device=run.device) if is_finished else None
