"""Log an agent's decisions, and show where it goes wrong."""

import argparse
from pathlib import Path

from card_agents.system.files import check_writable
from card_envs.errors import require
from card_experiments.analysis.results import DECISIONS, DEFAULT_EPISODES, analyse
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.report import show_figure
from card_experiments.evaluation.text_tables import aligned


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_env_arguments(parser)
    parser.add_argument(
        "agent",
        metavar="AGENT",
        help="a scripted player, pretrained, a run's folder, a Stable-Baselines3 .zip or module:object",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"where {DECISIONS} and the pictures go"
    )
    parser.add_argument(
        "--episodes",
        type=int,
        default=DEFAULT_EPISODES,
        metavar="N",
        help="deals to play (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="which deals (default: 0)")
    parser.add_argument("--deterministic", action="store_true", help="ask a policy for its likeliest action")
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    env_id, options = arguments.env_of(args)
    require("train", "card-envs analyse", "matplotlib")
    check_writable(args.out / DECISIONS)
    analysis = analyse(args.agent, env_id, args.episodes, args.seed, args.deterministic, **options)
    paths = analysis.save(args.out)
    if args.json:
        arguments.print_json(analysis.summary())
    else:
        print(
            f"{args.agent} on {env_id}: {args.episodes:,} deals, seed {args.seed}, means with 95% intervals"
        )
        print(aligned([[name, show_figure(figure)] for name, figure in analysis.figures.items()]))
        print(*analysis.notes, sep="\n")
    arguments.tell(f"wrote {', '.join(map(str, paths))}")
