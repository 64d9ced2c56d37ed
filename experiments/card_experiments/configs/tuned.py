"""An id's default agent and tuned settings: `training/NAME-v0.toml` in its game's package.

    agent = "slot"                # what `card-envs train` uses unless told otherwise

    [agents.slot]                 # any key of a `--config` file; the rest are the agent's general settings
    steps = 300_000
    network_settings = { labels = ["face"] }

`core = "linear"` at the top makes that core the default. Every core, and a user's network, gets `gru`'s
sections, but for `network_settings`. Cores then get `[agents.core]`, and ours take their
`network_settings` from a section such as `[cores."gru lstm"]`.

Each number in a default `ladder` is capped at the value that the run asks for, unless `uncapped` at the top
lists its option.

A section such as `[agents."gru lstm"]` is for several agents, and a later section overrides an earlier one.
`like = "Concentration-v0"` at the top starts from that id's file. An id with no file, or whose options give
it other fields, uses the first of its game that has the same fields.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from card_agents.runs.catalogue import CORE, CUSTOM
from card_agents.runs.models import Model
from card_agents.user_input.text_files import read_text
from card_agents.user_input.values import refuse_unknown
from card_envs.errors import InputError
from card_envs.registry import card_ids, describe
from card_experiments.configs.layers import Layer, read_layer

TUNED = "tuned for the id"
_GENERAL_AGENT = "gru"


@dataclass(frozen=True)
class Tuning:
    """The default `agent` and `core`, and for each agent its sections, the most specific last."""

    env: str
    default: dict[str, str] = field(default_factory=lambda: {"agent": _GENERAL_AGENT})
    sections: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    cores: dict[str, dict[str, Any]] = field(default_factory=dict)
    uncapped: list[str] = field(default_factory=list)

    def layers_for(self, model: Model) -> list[Layer]:
        """A user's network, and every core, starts from the settings that our generic `gru` gets."""
        sections = self.sections.get(_GENERAL_AGENT if model.agent in (CUSTOM, CORE) else model.agent, [])
        sections = sections + self.sections.get(CORE, []) * (model.agent == CORE)
        others = {} if model.name == model.agent else {"network_settings": self._own_settings(model)}
        return [read_layer(self.env, TUNED, section | others) for section in sections]

    def _own_settings(self, model: Model) -> dict[str, Any] | None:
        return self.cores.get(model.name) if model.agent == CORE else None


def tuning_for(env_id: str, options: Mapping[str, Any]) -> Tuning:
    """What is tuned for the id with these options."""
    variant = describe(env_id, **options)
    folder, fields = Path(str(files(variant.game.package)), "training"), list(variant.fields("tokens"))
    for candidate in (env_id, *card_ids()):
        path = folder / f"{candidate.rpartition('/')[2]}.toml"
        if path.is_file() and list(describe(candidate).fields("tokens")) == fields:
            return _read(path, env_id)
    return Tuning(env_id)


def _read(path: Path, env_id: str) -> Tuning:
    try:
        stored = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    refuse_unknown(stored, ("like", "agent", "core", "agents", "cores", "uncapped"), str(path))
    tuning = _read(path.with_stem(stored["like"]), env_id) if "like" in stored else Tuning(env_id)
    tuning.default.update({key: stored[key] for key in ("agent", "core") if key in stored})
    for names, section in stored.get("agents", {}).items():
        for name in names.split():
            tuning.sections.setdefault(name, []).append(section)
    for names, section in stored.get("cores", {}).items():
        tuning.cores.update(dict.fromkeys(names.split(), section))
    tuning.uncapped.extend(stored.get("uncapped", ()))
    return tuning
