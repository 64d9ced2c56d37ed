"""Score agents on the same deals."""

import argparse
from pathlib import Path

from card_agents.system.files import check_writable, write_atomically
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.report import episodes_csv, print_evaluation
from card_experiments.evaluation.scoring import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_env_arguments(parser)
    arguments.add_contest_arguments(parser)
    arguments.add_text_arguments(parser)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write every episode")
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    env_id, options = arguments.env_of(args)
    check_writable(args.csv)
    comparison = compare(
        {agent: agent for agent in args.agents},
        env_id,
        args.episodes,
        args.seed,
        args.deterministic,
        options,
        announce=lambda name: arguments.tell(f"playing {name}"),
        text=arguments.text_of(args),
    )
    if args.json:
        arguments.print_json(comparison.results)
    else:
        print_evaluation(comparison)
    if args.csv:
        write_atomically(args.csv, episodes_csv(comparison))
