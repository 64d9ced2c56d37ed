"""Each id's default agent and tuned settings: a TOML file here, named as the id is without its namespace.

    agent = "slot"                # what `card-envs train` uses unless told otherwise

    [agents.slot]                 # any key of a `--config` file; the rest are the agent's general settings
    steps = 300_000
    network_settings = { labels = ["face"] }

`core = "linear"` at the top makes that core the default. Every core, and a user's network, gets `gru`'s
tables, but for `network_settings`. A default `ladder` holds only numbers, each of which is capped at the
value that the run asks for.

A table such as `[agents."gru lstm"]` is for several agents, and a later table overrides an earlier one.
`like = "Concentration-v0"` at the top starts from that id's file. An id with no file, or whose options give
it other fields, uses the first of its game that has the same fields.
"""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from card_envs.catalogue import CATALOGUE, NAMESPACE
from card_envs.registry import describe, keywords_of

GENERAL_AGENT = "gru"
GENERAL_STEPS = 1_000_000

Defaults = tuple[dict[str, str], dict[str, list[dict[str, Any]]]]


def defaults_for(env_id: str, options: Mapping[str, Any] | None = None) -> Defaults:
    """The default `agent` and `core`, and for each agent its tables of settings, the most specific last."""
    game, fields = keywords_of(env_id)["game"], list(describe(env_id, **options or {}).fields("tokens"))
    for candidate in (env_id, *(entry.id for entry in CATALOGUE if entry.game == game)):
        name = candidate.removeprefix(f"{NAMESPACE}/")
        has_file = "/" not in name and files(__name__).joinpath(f"{name}.toml").is_file()
        if has_file and list(describe(candidate).fields("tokens")) == fields:
            return _read(name)
    return {"agent": GENERAL_AGENT}, {}


def _read(name: str) -> Defaults:
    stored = tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))
    choice, tables = _read(stored["like"]) if "like" in stored else ({"agent": GENERAL_AGENT}, {})
    for names, table in stored.get("agents", {}).items():
        for tuned in names.split():
            tables.setdefault(tuned, []).append(table)
    return choice | {key: stored[key] for key in ("agent", "core") if key in stored}, tables
