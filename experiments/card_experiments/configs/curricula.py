"""An id's default curriculum and ladder, made to suit the options that were asked for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from card_agents.runs.spaces import spaces_of
from card_envs.registry import describe, keywords_of, without_opponents
from card_experiments.configs.run_config import RunConfig


def fitted_stages(config: RunConfig) -> Iterator[dict[str, Any]]:
    """The default curriculum, with no board larger than the one that was asked for."""

    def size(options: dict[str, Any]) -> int:
        return spaces_of(config.env, "tokens", config.options | options)[0].size

    final = keywords_of(config.env, **config.options)
    for stage in config.curriculum:
        options = without_opponents(config.env, stage["options"]) if config.self_play else stage["options"]
        options = {name: value for name, value in options.items() if size({name: value}) <= size({})}
        if stage["settings"] or any(final.get(name) != value for name, value in options.items()):
            yield stage | {"options": options}


def fitted_ladder(config: RunConfig) -> list[dict[str, Any]]:
    """The default ladder, with no number above that of the game that was asked for, and no rung twice."""
    has_own_boards = any(stage["options"] for stage in config.curriculum)
    if config.self_play or has_own_boards or not config.settings.get("whole_episodes"):
        return []
    final = describe(config.env, **without_opponents(config.env, config.options)).options
    rungs, games = [], [final]
    for rung in config.ladder:
        fitted = {name: min(value, getattr(final, name)) for name, value in rung.items()}
        if (game := replace(final, **fitted)) not in games:
            games.append(game)
            rungs.append({name: value for name, value in fitted.items() if value != getattr(final, name)})
    return rungs
