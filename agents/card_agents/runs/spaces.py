"""The observations and actions that a network is built for."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from gymnasium.spaces import Discrete

from card_envs.engine.definition.fields import Fields
from card_envs.errors import InputError
from card_envs.registry import describe, without_opponents


def spaces_of(env_id: str, encoding: str, options: Mapping[str, Any]) -> tuple[Fields, Discrete]:
    variant = describe(env_id, **without_opponents(env_id, options))
    return variant.fields(encoding), variant.action_space()


def network_options(
    env_id: str, options: Mapping[str, Any], ladder: Iterable[Mapping[str, Any]]
) -> dict[str, Any]:
    """The variant that a run's network is built for: its own, with any field that only some rungs show."""
    board = dict(options)
    for name, value in (option for rung in ladder for option in rung.items()):
        with suppress(InputError):  # An option that is impossible alone adds no field alone.
            has, would_have = (
                spaces_of(env_id, "tokens", each)[0] for each in (board, board | {name: value})
            )
            if would_have.keys() > has.keys():
                board[name] = value
    return board
