"""Agents that learn the games, and loading them. Torch is imported only when a learned agent is needed."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from card_agents.policies.by_name import load
from card_envs.errors import require

if TYPE_CHECKING:
    from card_agents.contract.checks import check_core
    from card_agents.learners.step_ppo import RecurrentMaskablePPO

__all__ = ["RecurrentMaskablePPO", "check_core", "load"]

_NEED_TORCH = {"RecurrentMaskablePPO": "learners.step_ppo", "check_core": "contract.checks"}


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("train", name, "torch", "stable_baselines3")
    return resolve_name(f"{__name__}.{_NEED_TORCH[name]}:{name}")
