"""Show the ids and agents, or one id's options, fields and scripted players."""

import argparse
from typing import Any

from card_agents.runs.catalogue import AGENTS
from card_envs.registry import card_ids, resolve_id
from card_experiments.commands.shared import arguments
from card_experiments.commands.shared.id_summary import summary_of
from card_experiments.evaluation.text_tables import aligned


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env", nargs="?", metavar="ENV", help="an id to show in full")
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    envs = [summary_of(env_id) for env_id in ([resolve_id(args.env)] if args.env else card_ids())]
    if args.json:
        arguments.print_json({"envs": envs, "agents": AGENTS})
        return
    tables: list[Any] = [
        [["id", "what", "tests an agent's"], *([env["id"], env["summary"], env["tests"]] for env in envs)]
    ]
    if args.env:
        (env,) = envs
        options = ([o["name"], str(o["default"]), f"{o['doc']} Takes {o['takes']}."] for o in env["options"])
        fields = ([f["name"], f"{f['low']}..{f['high']}", f["axis"] or "", f["doc"]] for f in env["fields"])
        tables += [
            [["option", "default", ""], *options],
            [["field", "range", "one per", ""], *fields],
            [["metric", ""], *env["metrics"].items()],
            [["scripted player", ""], *env["players"].items()],
        ]
    else:
        by_game = {env["game"]: ", ".join(o["name"] for o in env["options"]) for env in envs}
        tables += [
            [["game", "options (see card-envs list ENV)"], *by_game.items()],
            [["agent", ""], *AGENTS.items()],
        ]
    print("\n\n".join(map(aligned, tables)))
