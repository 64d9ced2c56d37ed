"""Log agents' decisions, and show where they go wrong."""

import argparse
from dataclasses import asdict
from pathlib import Path

from card_agents.system.files import check_writable
from card_envs.errors import require
from card_envs.registry import describe, without_opponents
from card_experiments.analysis.folder import (
    DECISIONS,
    display_names,
    earlier_analysis,
    save_analyses,
    setting_of,
    summary_of,
)
from card_experiments.analysis.results import DEFAULT_EPISODES, MAX_EPISODES, analyse
from card_experiments.analysis.run_options import with_options_of_runs
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.report import show_figure
from card_experiments.evaluation.text_tables import aligned


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_env_arguments(parser)
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="a scripted player, pretrained, a run's folder, a Stable-Baselines3 .zip or module:object. "
        "A run brings the options that it was trained with, except those given by --set",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help=f"where {DECISIONS} and the pictures go"
    )
    parser.add_argument(
        "--episodes",
        type=int,
        default=DEFAULT_EPISODES,
        metavar="N",
        help=f"deals to play (default: %(default)s; at most {MAX_EPISODES:,})",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="which deals (default: 0)")
    parser.add_argument("--deterministic", action="store_true", help="ask a policy for its likeliest action")
    arguments.add_text_arguments(parser)
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    env_id, options = arguments.env_of(args)
    require("train", "card-envs analyse", "matplotlib")
    check_writable(args.out / DECISIONS)
    earlier_analysis(args.out)  # A folder that will be refused is refused before the work.
    agents = list(dict.fromkeys(args.agents))
    options = with_options_of_runs(agents, env_id, options)
    describe(env_id, **without_opponents(env_id, options))  # Refuses `--set seed=1` and its like.
    if text := arguments.text_of(args):
        options |= asdict(text)
    analyses = {
        name: analyse(
            agent, env_id, args.episodes, args.seed, args.deterministic, trust=args.trust, **options
        )
        for name, agent in zip(display_names(agents), agents, strict=True)
    }
    paths = save_analyses(analyses, args.out)
    if args.json:
        arguments.print_json(summary_of(analyses))
    else:
        first = next(iter(analyses.values()))
        rows = [[name, *(show_figure(a.figures[name]) for a in analyses.values())] for name in first.figures]
        print(setting_of(first), aligned([["", *analyses], *rows]), *first.notes, sep="\n")
    arguments.tell(f"wrote {', '.join(map(str, paths))}")
