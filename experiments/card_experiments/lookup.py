"""From what a user types for an agent to a policy."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import card_agents
import card_envs
from card_agents.importing import import_object
from card_agents.loading import without_opponents
from card_agents.pretrained import PRETRAINED
from card_agents.sb3_models import is_sb3_model, policy_of
from card_envs.errors import InputError
from card_envs.registry import describe
from card_experiments.functions import FunctionPolicy, TextAgent


def find_policy(agent: Any, env_id: str, options: Mapping[str, Any], text: bool = False) -> Any:
    """A policy for the learner's seat, from a player's name, a run's folder, a .zip or `module:object`.

    An object is returned as it is. A plain `f(obs, mask)` gets a `predict`. With `text`, a function is
    instead a `TextAgent`.
    """
    options = without_opponents(options)
    if isinstance(agent, str | Path):
        variant = describe(env_id, **options)
        seat = variant.options.learner_seat
        if agent in variant.game.roster(variant.options, seat):
            return card_envs.scripted(str(agent), env_id, **options)
        if Path(agent).exists() or agent == PRETRAINED:
            return card_agents.load(agent, env_id, **options)
        if ":" not in str(agent):
            listed = ", ".join(variant.game.listed_players(variant.options, seat))
            raise InputError(
                f"unknown agent {str(agent)!r}: it is not a run's folder, a .zip, module:object, "
                f"{PRETRAINED} or one of {listed}"
            )
        agent = import_object(str(agent))
        agent = agent() if inspect.isclass(agent) else agent
    if is_sb3_model(agent):
        return policy_of(agent)
    if text and callable(agent) and not hasattr(agent, "observation_space"):
        return TextAgent(agent)
    if callable(getattr(agent, "predict", None)):
        return agent
    if callable(agent):
        return FunctionPolicy(agent)
    raise InputError(f"a policy has a predict method or is a function f(obs, mask); got {agent!r}")


def find_opponent(agent: Any, env_id: str, options: Mapping[str, Any], seat: int = 0) -> Any:
    """As `find_policy`, for another seat. A scripted player stays a name, and so plays compiled."""
    options = without_opponents(options)
    variant = describe(env_id, **options)
    if isinstance(agent, str) and agent in variant.game.roster(variant.options, seat):
        return agent
    return find_policy(agent, env_id, options | variant.options.seated_at(seat))


def with_opponents_found(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """`options`, with whoever they put in another seat made ready to play. Each is loaded once."""
    found, plain = dict(options), describe(env_id, **without_opponents(options)).options
    others = [seat for seat in range(len(plain.seat_names())) if seat != plain.learner_seat]
    seat_of = {option: seat for seat, (option, _) in zip(others, plain.lineup(), strict=True)}
    for option in options.keys() - without_opponents(options).keys():
        given, loaded = options[option], dict[Any, Any]()
        players = given if isinstance(given, list | tuple) else [given]
        keys = [each if isinstance(each, str) else id(each) for each in players]
        for key, player in zip(keys, players, strict=True):
            if key not in loaded:
                # What is no agent at all is left for the game to refuse, by the option's name.
                is_agent = isinstance(player, str | Path) or callable(player) or is_sb3_model(player)
                loaded[key] = (
                    find_opponent(player, env_id, options, seat_of.get(option, 0)) if is_agent else player
                )
        found[option] = [loaded[key] for key in keys] if players is given else loaded[keys[0]]
    return found
