"""Observations that carry their action mask, as `mask_in_observation=True` gives them."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space

from card_envs.engine.definition.fields import MASK, OBSERVATION, without_mask


def masked_space(observations: Space, actions: int) -> Dict:
    """The space of an observation together with a mask over so many actions."""
    return Dict(observation=observations, action_mask=Box(0, 1, (int(actions),), np.int8))


def with_mask(observation: Any, mask: Any) -> dict[str, Any]:
    """A member of `masked_space`, or a batch of them. The mask is copied, since an info may hold it too."""
    return {OBSERVATION: observation, MASK: np.array(mask, np.int8)}


def plain_space(space: Any) -> Any:
    """The observation's own space, from either form."""
    return without_mask(space)[0]


def reads_masked(policy: Any, otherwise: bool) -> bool:
    """Whether a policy wants its mask in the observation, going by the space that it declares, if any."""
    space = getattr(policy, "observation_space", None)
    return otherwise if space is None else isinstance(space, Dict)
