"""The statistics through which a Stable-Baselines3 model reads observations. This needs no torch."""

from typing import Any

import numpy as np

from card_envs.engine.runtime.masked import plain_space, without_mask
from card_envs.errors import InputError


def is_sb3_model(agent: Any) -> bool:
    """Whether it is an algorithm of Stable-Baselines3, which need not be installed."""
    return hasattr(agent, "get_vec_normalize_env") and hasattr(agent, "predict")


def normalizer_of(model: Any) -> Any:
    """The `VecNormalize` through which a Stable-Baselines3 model in memory reads observations, or None."""
    normalizer, last = model.get_vec_normalize_env(), model._last_obs
    if normalizer is not None and normalizer.norm_obs:
        is_lost = model.num_timesteps > 0 and observations_counted(normalizer) == 0
    elif last is None:  # It has never played, or was loaded with an environment.
        is_lost = normalizer is None and model._last_original_obs is not None
    else:
        zero_is_least = getattr(plain_space(model.observation_space), "low", None) == 0
        is_lost = np.any(zero_is_least & (without_mask(last)[0] < 0))
    if is_lost:
        raise InputError(
            "this model was trained under VecNormalize and lacks those statistics, or was loaded with an "
            "env, which hides that: use card_agents.load on its .zip, or give it VecNormalize.load(...)"
        )
    return normalizer if normalizer is not None and normalizer.norm_obs else None


def running_moments(normalizer: Any) -> dict[str | None, Any]:
    """The statistics of a `VecNormalize` by the observation's key, which is None unless that is a dict."""
    return normalizer.obs_rms if isinstance(normalizer.obs_rms, dict) else {None: normalizer.obs_rms}


def observations_counted(normalizer: Any) -> int:
    """How many observations the statistics of a `VecNormalize` come from."""
    return int(max(moments.count for moments in running_moments(normalizer).values()))
