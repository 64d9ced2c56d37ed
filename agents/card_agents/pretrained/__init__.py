"""The shipped agents: for each id on the simulated clock, a run's folder that is named as the id is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from card_envs.catalogue import CATALOGUE, NAMESPACE, Entry
from card_envs.errors import InputError
from card_envs.registry import describe, keywords_of, resolve_id

PRETRAINED = "pretrained"


def folder_of(entry: Entry) -> Path:
    return Path(__file__).parent / entry.id.removeprefix(f"{NAMESPACE}/")


def pretrained_folder(env_id: str, options: Mapping[str, Any]) -> Path:
    """The id's own agent. A variant gets that of the id whose options it shares most."""
    env_id, keywords = resolve_id(env_id), keywords_of(env_id, **options)
    usual, asked = describe(env_id).options, describe(env_id, **options).options
    is_own_seat = usual.seated_at(usual.learner_seat) == asked.seated_at(asked.learner_seat)
    related = [
        entry
        for entry in CATALOGUE
        if entry.game == keywords["game"]
        and folder_of(entry).is_dir()
        and (
            (entry.id == env_id and is_own_seat)
            or all(keywords.get(name) == value for name, value in entry.options.items())
        )
    ]
    if not related:
        raise InputError(f"no {PRETRAINED} agent is shipped for {env_id}: make one with card-envs train")
    # On a tie the later entry wins: a second player or another role changes the spaces, and a board does not.
    return folder_of(max(reversed(related), key=lambda entry: len(entry.options)))
