"""Models of Stable-Baselines3 and sb3-contrib as policies, with any statistics that they trained under."""

import inspect
import re
from pathlib import Path
from typing import Any

import numpy as np

from card_envs.engine.definition.fields import Fields
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.masked import plain_space, reads_masked, with_mask, without_mask
from card_envs.engine.runtime.normalizers import normalizer_of
from card_envs.engine.runtime.policies import InputWatch, check_masks, check_unnormalised, finite_outputs
from card_envs.errors import InputError

SHARED_STATISTICS_NAMES = ("vecnormalize.pkl", "vec_normalize.pkl")


class SB3Policy:
    """A model or its policy, given the game's own observations. `normalizer` is its `VecNormalize`."""

    def __init__(self, model: Any, normalizer: Any = None) -> None:
        self.model, self.policy, self._normalizer = model, getattr(model, "policy", model), normalizer
        self.observation_space, self.action_space = model.observation_space, model.action_space
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.expects_masks = getattr(self.policy, "expects_masks", self._takes_masks)
        self._is_recurrent, self._watch = hasattr(self.policy, "lstm_actor"), InputWatch()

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
        check_unnormalised(observation, self.observation_space)
        check_masks(self, action_masks)
        everything = np.ones((*np.shape(observation)[:-1], self.action_space.n), bool)
        masks = everything if action_masks is None else np.asarray(action_masks, bool)
        if reads_masked(self, otherwise=False):
            if action_masks is None:
                raise InputError("this model reads its mask in the observation: use mask_in_observation=True")
            observation = with_mask(observation, masks)
        if self._normalizer is not None:
            observation = self._normalizer.normalize_obs(observation)
        if self._is_recurrent:
            state = self._watch.check_state(state, episode_start)
        extra = {"action_masks": masks} if self._takes_masks else {}
        with finite_outputs(self.policy):
            actions, state = self.model.predict(observation, state, episode_start, deterministic, **extra)
        self._watch.keep(state)
        return actions, state


def policy_of(model: Any, variant: Variant) -> SB3Policy:
    """For a model in memory, whose statistics are in its environment."""
    fields, normalizer = variant.fields(variant.encoding_for(model)), normalizer_of(model)
    if normalizer is None and not saw_the_games_own(model._last_obs, model.observation_space, fields):
        raise InputError(
            "this model was trained under VecNormalize, or another wrapper that changes observations, and "
            "lacks it here: use card_agents.load on its .zip, or give it VecNormalize.load(...)"
        )
    return SB3Policy(model, normalizer)


def saw_the_games_own(last_observation: Any, space: Any, fields: Fields) -> bool:
    """Whether a model's last observation is one that the game gives. Without one, whether its space is."""
    if last_observation is None:
        return plain_space(space).is_bounded()
    values = whole_entries(last_observation, fields)
    return np.allclose(values, np.rint(np.abs(values)), rtol=1e-6, atol=0)


def whole_entries(observations: Any, fields: Fields) -> np.ndarray:
    """Entries that the game gives as whole numbers from 0 up: masks, and categories or else quantities."""
    plain, masks = without_mask(observations)
    parts = [plain[..., field.slice] for field in fields.values() if field.kind == "category"] or [
        plain[..., field.slice] * np.float64(field.scale if fields.encoding == "features" else 1) - field.low
        for field in fields.values()
    ]
    return np.concatenate(parts if masks is None else [*parts, masks], axis=-1)


def statistics_paths(path: Path) -> list[Path]:
    """Where a model's statistics may lie: as we, `CheckpointCallback`, RL Zoo and most people name them."""
    own = [f"{path.stem}_{name}" for name in SHARED_STATISTICS_NAMES]
    if checkpoint := re.fullmatch(r"(.*)(_\d+_steps)", path.stem):
        own.append(f"{checkpoint[1]}_vecnormalize{checkpoint[2]}.pkl")
    zoo = sorted(config.with_name(SHARED_STATISTICS_NAMES[0]) for config in path.parent.glob("*/config.yml"))
    return [*map(path.with_name, [*own, *SHARED_STATISTICS_NAMES]), *zoo]
