"""An id's default agent and tuned settings: `training/NAME-v0.toml` in its game's package.

    agent = "slot"                # what `card-envs train` uses unless told otherwise

    [agents.slot]                 # any key of a `--config` file; the rest are the agent's general settings
    steps = 300_000
    network_settings = { labels = ["face"] }

`core = "linear"` at the top makes that core the default. Every core, and a user's network, gets `gru`'s
sections, but for `network_settings`. A default `ladder` holds only numbers, each of which is capped at the
value that the run asks for.

A section such as `[agents."gru lstm"]` is for several agents, and a later section overrides an earlier one.
`like = "Concentration-v0"` at the top starts from that id's file. An id with no file, or whose options give
it other fields, uses the first of its game that has the same fields.
"""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from card_agents.user_input.values import refuse_unknown
from card_envs.errors import InputError
from card_envs.registry import card_ids, describe

GENERAL_AGENT = "gru"
GENERAL_STEPS = 1_000_000

Defaults = tuple[dict[str, str], dict[str, list[dict[str, Any]]]]


def defaults_for(env_id: str, options: Mapping[str, Any] | None = None) -> Defaults:
    """The default `agent` and `core`, and for each agent its layers of settings, the most specific last."""
    variant = describe(env_id, **options or {})
    folder, fields = files(variant.game.package) / "training", list(variant.fields("tokens"))
    for candidate in (env_id, *card_ids()):
        name = candidate.rpartition("/")[2]
        if (folder / f"{name}.toml").is_file() and list(describe(candidate).fields("tokens")) == fields:
            return _read(folder, name)
    return {"agent": GENERAL_AGENT}, {}


def _read(folder: Traversable, name: str) -> Defaults:
    path = folder / f"{name}.toml"
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    refuse_unknown(stored, ("like", "agent", "core", "agents"), str(path))
    choice, layers = _read(folder, stored["like"]) if "like" in stored else ({"agent": GENERAL_AGENT}, {})
    for names, layer in stored.get("agents", {}).items():
        for tuned in names.split():
            layers.setdefault(tuned, []).append(layer)
    return choice | {key: stored[key] for key in ("agent", "core") if key in stored}, layers
