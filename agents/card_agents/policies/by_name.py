"""From what a user types for an agent to a policy."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import card_envs
from card_agents.policies.functions import EpisodicFunction, FunctionPolicy
from card_agents.policies.sb3_models import policy_of
from card_agents.policies.text_agents import TextAgent
from card_agents.pretrained import PRETRAINED, pretrained_folder
from card_agents.user_input.importing import import_object
from card_agents.user_input.trust import trusting
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime.normalizers import is_sb3_model
from card_envs.errors import InputError, require
from card_envs.registry import describe, resolve_id, without_opponents


def load(
    name_or_folder: Any,
    env_id: str,
    *,
    device: Any = "cpu",
    trust: bool = False,
    **options: Any,
) -> Any:
    """A policy for the learner's seat, with Stable-Baselines3's `predict`.

    Args:
        name_or_folder: A scripted player's name, "pretrained", a run's folder, a Stable-Baselines3 .zip or
            "module:object"; or a function. A name wins over a folder, which can be given as "./name".
        env_id: The id that it will play.
        device: Where a learned agent runs, whichever it was trained on.
        trust: True lets a file run code: import a module that it names, or load classes that it holds.
        **options: Options of the game. For a function `f(text)`, also those that shape its text.
    """
    text = TextSettings.taken_from(options)
    with trusting(trust):
        return find_policy(name_or_folder, env_id, options, text, device)


def _named(name: str | os.PathLike[str], env_id: str, options: dict[str, Any], device: Any) -> Any:
    variant, path = describe(env_id, **options), Path(name).expanduser()
    seat = variant.options.learner_seat
    if isinstance(name, str) and name in variant.game.roster(variant.options, seat):
        return card_envs.scripted(name, env_id, **options)
    if name == PRETRAINED or path.is_dir():
        folder = pretrained_folder(env_id, options) if name == PRETRAINED else path
        require("train", "a learned agent", "torch", "stable_baselines3", "sb3_contrib", "safetensors")
        from card_agents.policies.from_runs import load_run

        return _for_game(load_run(folder, resolve_id(env_id), options, device), variant)
    if path.is_file() and path.suffix.lower() == ".zip":
        require("train", "a Stable-Baselines3 model", "torch", "stable_baselines3", "sb3_contrib")
        from card_agents.policies.sb3_zips import load_zip

        return _for_game(load_zip(path, variant, device), variant)
    if path.exists():
        raise InputError(f"{path} is a file; give the run's folder, or a Stable-Baselines3 .zip")
    if ":" not in str(name):
        listed = ", ".join(variant.game.listed_players(variant.options, seat))
        raise InputError(
            f"unknown agent {str(name)!r}: it is neither a run's folder, a .zip, module:object, "
            f"{PRETRAINED} nor a scripted player ({listed})"
        )
    return import_object(str(name))


def _for_game(policy: Any, variant: Variant) -> Any:
    if not variant.options.needs_masks:
        policy.expects_masks = False
    return policy


def find_policy(
    agent: Any, env_id: str, options: Mapping[str, Any], text: TextSettings | None = None, device: Any = "cpu"
) -> Any:
    """A policy for the learner's seat, from anything that `load` takes, or from an object.

    A plain `f(obs, mask)` gets a `predict`, and `f(text)` becomes a `TextAgent` with the settings in `text`.
    A function that could be either reads text only if those are given.
    """
    if isinstance(agent, str | os.PathLike):
        agent = _named(agent, env_id, without_opponents(env_id, options), device)
    factory = agent if inspect.isclass(agent) else None
    agent = factory() if factory else agent
    if is_sb3_model(agent):
        variant = describe(env_id, **without_opponents(env_id, options))
        return _for_game(policy_of(agent, variant), variant)
    if _reads_text(agent, text is not None):
        variant = describe(env_id, **without_opponents(env_id, options))
        return TextAgent(agent, variant, text or TextSettings(), factory)
    if callable(getattr(agent, "predict", None)):
        return agent
    if callable(agent):
        return FunctionPolicy(agent)
    raise InputError(f"a policy has a predict method or is a function f(obs, mask); got {agent!r}")


def _reads_text(agent: Any, is_expected: bool) -> bool:
    if not callable(agent) or hasattr(agent, "observation_space"):
        return False
    function = EpisodicFunction(agent)
    return function.takes(1) and (is_expected or not (function.takes(2) or hasattr(agent, "predict")))


def find_opponent(
    agent: Any, env_id: str, options: Mapping[str, Any], seat: int = 0, text: TextSettings | None = None
) -> Any:
    """As `find_policy`, for another seat. A scripted player stays a name, and so plays compiled."""
    options = without_opponents(env_id, options)
    variant = describe(env_id, **options)
    if isinstance(agent, str) and agent in variant.game.roster(variant.options, seat):
        return agent
    return find_policy(agent, env_id, options | variant.options.seated_at(seat), text)


def with_opponents_found(
    env_id: str, options: Mapping[str, Any], text: TextSettings | None = None
) -> dict[str, Any]:
    """`options`, with whoever they put in another seat made ready to play. Each is loaded once."""
    found, plain = dict(options), describe(env_id, **without_opponents(env_id, options)).options
    others = [seat for seat in range(len(plain.seat_names())) if seat != plain.learner_seat]
    seat_of = {option: seat for seat, (option, _) in zip(others, plain.lineup(), strict=True)}
    for option in options.keys() & plain.seat_options():
        given, loaded = options[option], dict[Any, Any]()
        players = given if isinstance(given, list | tuple) else [given]
        keys = [each if isinstance(each, str) else id(each) for each in players]
        for key, player in zip(keys, players, strict=True):
            if key not in loaded:
                # What is no agent at all is left for the game to refuse, by the option's name.
                is_agent = isinstance(player, str | Path) or callable(player) or is_sb3_model(player)
                loaded[key] = (
                    find_opponent(player, env_id, options, seat_of.get(option, 0), text)
                    if is_agent
                    else player
                )
        found[option] = [loaded[key] for key in keys] if players is given else loaded[keys[0]]
    return found
