"""The results of our own models, which ship with the package: a file for each budget and teacher."""

import json
from collections.abc import Mapping
from pathlib import Path

from card_agents.cores import MODELS
from card_agents.system.files import write_atomically
from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError
from card_experiments.ranking.models import family
from card_experiments.ranking.protocol import BUDGETS, Budget
from card_experiments.ranking.summary import RANKING_FORMAT, Row


def _path(budget: Budget, teacher: str) -> Path:
    return Path(__file__).parent / f"{budget.name}-{teacher}.json"


def published_rows(budget: Budget, teacher: str) -> dict[str, Row]:
    """By each model's name. A budget of the user's own has none."""
    path = _path(budget, teacher)
    return {row["core"]: row for row in json.loads(read_text(path))} if path.exists() else {}


def publish(rows: list[Row]) -> None:
    """Add the ladders of our models in these rows, as a ranking's ranking.json has them."""
    for row in (row for row in rows if family(row["core"]) in MODELS):
        if (budget := Budget(**row["budget"])) not in BUDGETS.values() or row["format"] != RANKING_FORMAT:
            raise InputError("only today's quick and full budgets are published")
        for name, figures in row["ladders"].items():
            shipped = published_rows(budget, figures["learns_from"])
            ladders = shipped.get(row["core"], {}).get("ladders", {})
            shipped[row["core"]] = row | {"ladders": ladders | {name: figures | {"beats": []}}}
            order = sorted(shipped, key=lambda core: (list(MODELS).index(family(core)), core))
            lines = ",\n".join(json.dumps(shipped[core]) for core in order)
            write_atomically(_path(budget, figures["learns_from"]), f"[\n{lines}\n]\n")


def shipped_rows(budget: Budget, teachers: Mapping[str, str]) -> dict[str, Row]:
    """Our models' rows, with those of the ladders that are published for their teachers."""
    published, rows = {each: published_rows(budget, each) for each in teachers.values()}, dict[str, Row]()
    for name, teacher in teachers.items():
        for core, row in published[teacher].items():
            if name in row["ladders"]:
                rows.setdefault(core, row | {"ladders": {}})["ladders"][name] = row["ladders"][name]
    return rows
