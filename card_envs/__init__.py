"""Reinforcement-learning environments made from traditional card games. Importing this registers the ids."""

from typing import TYPE_CHECKING, Any

from card_envs.errors import InputError, MissingExtraError
from card_envs.factories import (
    make_aec,
    make_gymnax,
    make_jax,
    make_parallel,
    make_sb3,
    make_text,
    make_tianshou,
    optimum,
    scripted,
)
from card_envs.registry import register
from card_envs.registry import register_catalogue as _register_catalogue

if TYPE_CHECKING:
    from card_envs.games.menagerie.realtime import RealTime

__all__ = [
    "InputError",
    "MissingExtraError",
    "RealTime",
    "make_aec",
    "make_gymnax",
    "make_jax",
    "make_parallel",
    "make_sb3",
    "make_text",
    "make_tianshou",
    "optimum",
    "register",
    "scripted",
]

_register_catalogue()


def __getattr__(name: str) -> Any:
    if name != "RealTime":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from card_envs.games.menagerie.realtime import RealTime

    return RealTime
