"""Finding the `VecNormalize` statistics of a saved model, and showing that they are its own.

A model's file holds its last observation, as the model saw it. If that is not one of the game's, the right
statistics are those that turn it back into one.
"""

import copy
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from card_agents.policies import pickles
from card_agents.policies.sb3_models import (
    SHARED_STATISTICS_NAMES,
    saw_the_games_own,
    statistics_paths,
    whole_entries,
)
from card_agents.user_input.trust import require_trust
from card_envs.engine.definition.fields import Fields
from card_envs.engine.runtime.masked import plain_space
from card_envs.engine.runtime.normalizers import observations_counted, running_moments
from card_envs.errors import InputError

STATISTICS_IN_ZIP = "vecnormalize.pkl"  # Where `EvaluationCallback` keeps a copy that cannot get parted.
_NEEDED = ("observation_space", "norm_obs", "norm_obs_keys", "obs_rms", "clip_obs", "epsilon", "old_obs")


def statistics_of(path: Path, saved: Mapping[str, Any], fields: Fields) -> VecNormalize | None:
    """None if the model at `path`, whose attributes are `saved`, read the game's own observations."""
    last, space = saved["_last_obs"], saved["observation_space"]
    # A model that was loaded with an environment, and saved again at once, has forgotten its last one.
    can_tell = last is not None or saved["_last_original_obs"] is None
    if can_tell and saw_the_games_own(last, space, fields):
        return None
    with zipfile.ZipFile(path) as archive:
        if STATISTICS_IN_ZIP in archive.namelist():
            return _normalizer(archive.read(STATISTICS_IN_ZIP), path)
    files = [file for file in statistics_paths(path) if file.is_file()]
    found = {file: _normalizer(file.read_bytes(), file) for file in files}
    fitting = {
        file: each for file, each in found.items() if _layout(each.observation_space) == _layout(space)
    }
    for normalizer in fitting.values():
        if last is not None and normalizer.norm_obs and _explains(normalizer, last, fields):
            return normalizer
    for file, normalizer in fitting.items():
        is_named_for_it = file not in map(path.with_name, SHARED_STATISTICS_NAMES)
        if is_named_for_it and (last is None or _are_later(normalizer, file, saved)):
            return normalizer
    own = statistics_paths(path)[0]
    if not files:
        raise InputError(
            f"{path} was trained under VecNormalize, or another wrapper that changes observations, and would "
            f"play wrongly without it: save the statistics with env.save({str(own)!r})"
        )
    raise InputError(
        f"{files[0]} does not hold the statistics that {path} was saved with: save the two together"
        + f". If these come from later in the same run, rename them {own.name}" * (files[0] != own)
    )


def _normalizer(content: bytes, file: Path) -> VecNormalize:
    try:
        request = pickles.read(content)
        if request.reference == f"{VecNormalize.__module__}:VecNormalize":
            kept = {name: request.state[name] for name in _NEEDED if name in request.state}
            normalizer = pickles.record(VecNormalize, kept)
            if not {"observation_space", "norm_obs"} <= kept.keys():
                raise KeyError("observation_space or norm_obs")
            return normalizer
    except Exception as error:
        raise InputError(f"{file} is damaged, or is not what VecNormalize.save writes") from error
    require_trust(f"{file} holds a {request.reference}, and loading that can run any code")
    return pickles.run(content)


def _layout(space: Any) -> tuple[Any, ...]:
    return space.shape, plain_space(space).shape


def _explains(normalizer: VecNormalize, last: Any, fields: Fields) -> bool:
    """A callback saves them one step after the model's last observation, so that step may be taken back."""
    earlier = pickles.record(VecNormalize, copy.deepcopy(vars(normalizer)))
    for key, moments in running_moments(earlier).items():
        step = earlier.old_obs if key is None else earlier.old_obs[key]
        moments.update_from_moments(step.mean(0), step.var(0), -len(step))
    is_clipped = np.abs(whole_entries(last, fields)) == normalizer.clip_obs
    with np.errstate(invalid="ignore"):
        restored = [whole_entries(each.unnormalize_obs(last), fields) for each in (normalizer, earlier)]
    return any(np.allclose(each[~is_clipped], np.rint(each[~is_clipped]), 1e-6, 1e-5) for each in restored)


def _are_later(normalizer: VecNormalize, file: Path, saved: Mapping[str, Any]) -> bool:
    """Whether they can be the model's own, from after it was saved, as RL Zoo's are for its best model."""
    return (
        normalizer.norm_obs
        and observations_counted(normalizer) > saved["num_timesteps"] + 2 * saved["n_envs"]
        and file.stat().st_mtime_ns >= saved["start_time"]
    )
