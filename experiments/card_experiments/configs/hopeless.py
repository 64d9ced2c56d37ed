"""Runs that are already known to learn nothing."""

import tomllib
from pathlib import Path

from card_agents.runs.run import Run
from card_agents.user_input.text_files import read_text


def known_failure(run: Run) -> str | None:
    """In words, that the benchmark has scored such a model at about 0 on this id, and what to do instead."""
    name = run.env.removeprefix("CardEnvs/").removesuffix("-v0")
    for entry in tomllib.loads(read_text(Path(__file__).with_suffix(".toml")))["ids"]:
        if name in entry["names"] and {run.model.label, run.model.agent} & {*entry["models"]}:
            what = "a core" if run.model.agent == "core" and "core" in entry["models"] else run.model.label
            return f"{what} scores about 0 on {name} in our benchmark: {entry['advice']}"
    return None
