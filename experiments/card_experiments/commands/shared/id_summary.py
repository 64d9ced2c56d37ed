"""What there is to play, as plain data: for `card-envs list` and the tables in the docs."""

import dataclasses
from typing import Any

from card_envs.catalogue import CATALOGUE
from card_envs.engine.definition.fields import Field
from card_envs.registry import describe


def _described(field: Field) -> dict[str, Any]:
    plain = {name: getattr(field, name) for name in ("name", "kind", "shape", "axis", "low", "high", "doc")}
    return plain | {"shape": list(field.shape)}


def summary_of(env_id: str) -> dict[str, Any]:
    variant = describe(env_id)
    game, options = variant.game, variant.options
    entry = next((entry for entry in CATALOGUE if entry.id == env_id), None)
    return {
        "id": env_id,
        "game": game.name,
        "summary": entry.summary if entry else "",
        "tests": entry.tests if entry else "",
        "actions": int(variant.action_space().n),
        "tokens": variant.fields("tokens").size,
        "features": variant.fields("features").size,
        "episodes": options.evaluation_episodes(),
        "options": [
            {
                "name": option.name,
                "default": getattr(options, option.name),
                "takes": option.metadata["domain"].text,
                "doc": option.metadata["doc"],
            }
            for option in dataclasses.fields(options)
        ],
        "fields": list(map(_described, options.fields())),
        "metrics": dict(game.metrics),
        "players": game.listed_players(options, options.learner_seat),
    }
