"""Models of Stable-Baselines3 and sb3-contrib as policies, with any statistics that they trained under."""

import inspect
import json
import pickle
import re
import zipfile
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from card_agents.system.generators import own_generators
from card_agents.user_input.trust import allow_unpickling
from card_envs.engine.runtime.masked import plain_space, reads_masked, with_mask, without_mask
from card_envs.engine.runtime.policies import InputWatch
from card_envs.errors import InputError, require

# By the module of the policy's class. A2C and TRPO play as PPO does.
_ALGORITHMS = {
    "stable_baselines3.common.policies": "stable_baselines3:PPO",
    "stable_baselines3.dqn.policies": "stable_baselines3:DQN",
    "sb3_contrib.common.maskable.policies": "sb3_contrib:MaskablePPO",
    "sb3_contrib.common.recurrent.policies": "sb3_contrib:RecurrentPPO",
    "sb3_contrib.qrdqn.policies": "sb3_contrib:QRDQN",
    "sb3_contrib.ars.policies": "sb3_contrib:ARS",
    "card_agents.policies.network_policy": "card_agents:RecurrentMaskablePPO",
}
_STATISTICS_NAMES = ("vecnormalize.pkl", "vec_normalize.pkl")
# Play needs no schedule, and a pickled one needs the module that defined it, such as RL Zoo.
_NO_SCHEDULES = {
    **dict.fromkeys(["learning_rate", "lr_schedule", "clip_range", "delta_std", "delta_std_schedule"], 0.1),
    **dict.fromkeys(["clip_range_vf", "exploration_schedule"]),
}


def is_sb3_model(agent: Any) -> bool:
    return hasattr(agent, "get_vec_normalize_env") and hasattr(agent, "predict")


class SB3Policy:
    """A model, given raw observations. `normalizer` is the `VecNormalize` that it trained under, if any."""

    def __init__(self, model: Any, normalizer: Any = None) -> None:
        self.model, self.policy, self._normalizer = model, model.policy, normalizer
        self.observation_space, self.action_space = model.observation_space, model.action_space
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self._is_recurrent, self._watch = hasattr(model.policy, "lstm_actor"), InputWatch()

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """As the model's own. A model that knows nothing of masks is not given them."""
        observation, action_masks = without_mask(observation, action_masks)
        if reads_masked(self, otherwise=False):
            if action_masks is None:
                raise InputError("this model reads its mask in the observation: use mask_in_observation=True")
            observation = with_mask(observation, action_masks)
        if self._normalizer is not None:
            observation = self._normalizer.normalize_obs(observation)
        if self._is_recurrent:
            self._watch.check_state(state, episode_start)
        if not self._takes_masks:
            return self.model.predict(observation, state, episode_start, deterministic)
        self._watch.check_masks(action_masks)
        masks = None if action_masks is None else np.asarray(action_masks, bool)
        return self.model.predict(observation, state, episode_start, deterministic, action_masks=masks)


def policy_of(model: Any) -> SB3Policy:
    """For a model in memory, whose statistics are in its environment."""
    normalizer = model.get_vec_normalize_env()
    if normalizer is None and _saw_normalised_observations(model):
        raise InputError(
            "this model was trained under VecNormalize, and has lost those statistics: load it with "
            "env=VecNormalize.load(...), or give the path of its .zip with the statistics beside it"
        )
    return SB3Policy(model, normalizer)


def load_zip(path: Path, device: Any = "cpu") -> SB3Policy:
    require("train", "a Stable-Baselines3 model", "torch", "stable_baselines3", "sb3_contrib")
    from stable_baselines3.common.save_util import load_from_zip_file

    from card_agents.system.devices import usable_device

    try:
        with zipfile.ZipFile(path) as archive:
            json.loads(archive.read("data"))["policy_class"]
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError):
        raise InputError(
            f"{path} is damaged, or is not what a Stable-Baselines3 model's save writes"
        ) from None
    allow_unpickling(path)
    where = usable_device(device)
    try:
        with own_generators(0, []):  # Loading a model seeds the whole process.
            data: Any = load_from_zip_file(path, custom_objects=_NO_SCHEDULES, device="cpu")[0]
            model = _algorithm(data, path).load(path, device=where, custom_objects=_NO_SCHEDULES)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
    return SB3Policy(model, _statistics(path, model) if _saw_normalised_observations(model) else None)


def _algorithm(data: dict[str, Any], path: Path) -> Any:
    modules = [
        base.__module__ for base in data["policy_class"].__mro__ if not base.__name__.startswith("Base")
    ]
    name = next((_ALGORITHMS[module] for module in modules if module in _ALGORITHMS), None)
    if name is None:
        raise InputError(f"{path} holds a {data['policy_class'].__name__}, which has no discrete actions")
    if name.endswith(":PPO") and "clip_range" not in data:
        name = "sb3_contrib:TRPO" if "cg_damping" in data else "stable_baselines3:A2C"
    return resolve_name(name)


def _saw_normalised_observations(model: Any) -> bool:
    """Only `VecNormalize` makes a model keep an original observation. It may have scaled the rewards alone,
    which leaves the last observation with many exact zeros."""
    original, last = (without_mask(each)[0] for each in (model._last_original_obs, model._last_obs))
    if original is None or (hasattr(model, "replay_buffer") and np.array_equal(original, last)):
        return False
    return last is None or not np.any(last) or np.mean(last == 0) < np.mean(original == 0) / 2


def statistics_paths(path: Path) -> list[Path]:
    """Where a model's statistics may lie: as we, `CheckpointCallback`, the manual and RL Zoo name them."""
    checkpoint = re.sub(r"(_\d+_steps)$", r"_vecnormalize\1", path.stem)
    own = [f"{path.stem}_{name}" for name in _STATISTICS_NAMES] + [f"{checkpoint}.pkl"] * (
        checkpoint != path.stem
    )
    zoo = sorted(config.with_name(_STATISTICS_NAMES[0]) for config in path.parent.glob("*/config.yml"))
    return [*(path.with_name(name) for name in [*own, *_STATISTICS_NAMES]), *zoo]


def _layout(space: Any) -> tuple[Any, ...]:
    return space.shape, plain_space(space).shape


def _statistics(path: Path, model: Any) -> Any:
    found = next((each for each in statistics_paths(path) if each.is_file()), None)
    if found is None:
        raise InputError(
            f"{path} was trained under VecNormalize, and would play wrongly without those statistics: "
            f"save them with env.save({str(statistics_paths(path)[0])!r})"
        )
    allow_unpickling(found)
    try:
        normalizer = pickle.loads(found.read_bytes())
        fits = _layout(vars(normalizer)["observation_space"]) == _layout(model.observation_space)
    except Exception as error:
        raise InputError(f"{found} is not what VecNormalize.save writes: {error}") from error
    if not fits:
        raise InputError(f"{found} holds the statistics of other observations than those of {path}")
    return normalizer
