"""Score agents on the same deals."""

import argparse
from pathlib import Path

from card_agents.files import check_writable, write_whole
from card_experiments.commands import common
from card_experiments.evaluation import compare
from card_experiments.printing import episodes_csv, print_evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_env_arguments(parser)
    common.add_contest_arguments(parser)
    parser.add_argument("--text", action="store_true", help="each module:object reads and writes text")
    parser.add_argument(
        "--history",
        type=int,
        metavar="K",
        help="as --text, and each prompt has the rules and K earlier messages",
    )
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write every episode")
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    env_id, options = common.env_of(args)
    check_writable(args.csv)
    comparison = compare(
        {agent: agent for agent in args.agents},
        env_id,
        args.episodes,
        args.seed,
        args.deterministic,
        options,
        announce=lambda name: common.tell(f"playing {name}"),
        text=args.text,
        history=args.history,
    )
    if args.json:
        common.print_json(comparison.results)
    else:
        print_evaluation(comparison)
    if args.csv:
        write_whole(args.csv, episodes_csv(comparison))
