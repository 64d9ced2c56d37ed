"""Score agents against latency, and mark the time that each one's own step takes."""

import argparse
import shlex
from pathlib import Path

from card_agents.system.files import check_writable
from card_agents.user_input.values import set_flags
from card_envs.errors import InputError, require
from card_experiments.analysis.folder import PICTURE_SUFFIXES, display_names
from card_experiments.analysis.run_options import with_options_of_runs
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.latency import draw, latency_curves, table
from card_experiments.evaluation.text_tables import aligned


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_env_arguments(parser)
    arguments.add_contest_arguments(parser)
    parser.add_argument(
        "--time-scale",
        type=float,
        metavar="X",
        help="real seconds to one second of the game (default: the slowest agent loses three ticks a step)",
    )
    parser.add_argument("--picture", type=Path, metavar="FILE", help="also draw the curves, as .png or .pdf")
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    env_id, options = arguments.env_of(args)
    if args.picture:
        require("train", "a picture", "matplotlib")
        check_writable(args.picture)
        if args.picture.suffix.lower() not in PICTURE_SUFFIXES:
            raise InputError(f"--picture got {args.picture}; it takes a .png or a .pdf")
    agents, deals = list(dict.fromkeys(args.agents)), (args.episodes, args.seed, args.deterministic)
    options = with_options_of_runs(agents, env_id, options)
    result = latency_curves(agents, env_id, options, args.time_scale, deals, arguments.tell)
    names = display_names(agents)
    if args.json:
        arguments.print_json(result)
    else:
        _print(result, names)
    if args.picture:
        draw(result, names, args.picture)


def _print(result: dict, names: list[str]) -> None:
    setting = "{env}: {episodes:,} deals, time_scale={time_scale:g}".format_map(result)
    print(f"{setting}, scores with 95% intervals")
    print(aligned(table(result, names)))
    if clock := result["wall_clock"]:
        words = shlex.join(
            ["card-envs", "evaluate", clock["env"], *(row["agent"] for row in result["agents"])]
        )
        print(f"To play this on the wall clock:\n{words} {set_flags(clock['options'])}")
