"""The observations and actions that a network is built for."""

from collections.abc import Mapping
from typing import Any

from gymnasium.spaces import Discrete

from card_envs.engine.definition.fields import Fields
from card_envs.registry import describe, without_opponents


def spaces_of(env_id: str, encoding: str, options: Mapping[str, Any]) -> tuple[Fields, Discrete]:
    """Those of the learner's seat, whoever sits in the others."""
    variant = describe(env_id, **without_opponents(env_id, options))
    return variant.fields(encoding), variant.action_space()
