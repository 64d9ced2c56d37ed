"""Reinforcement-learning environments made from traditional card games. Importing this registers the ids."""

from pkgutil import resolve_name as _resolve_name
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
    from card_envs.adapters.text.settings import Answer
    from card_envs.games.menagerie.realtime import RealTime

__all__ = [
    "Answer",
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

_LAZY = {"Answer": "adapters.text.settings", "RealTime": "games.menagerie.realtime"}

_register_catalogue()


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _resolve_name(f"{__name__}.{_LAZY[name]}:{name}")
