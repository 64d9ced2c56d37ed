"""Learn what a model is good and bad at, beside ours, and write the report.

Our models' results ship with the package, so only yours is trained. Finished cells are skipped, so it can be
stopped and run again. The exit status is 1 if a model has no result on some ladder.
"""

import argparse
from pathlib import Path

from card_agents.cores import MODELS
from card_envs.errors import InputError, require
from card_experiments.commands.shared import arguments
from card_experiments.ranking.protocol import DEFAULT_LADDERS, LADDERS

INCOMPLETE = 1
_PASSED_ON = ("rewards", "retrain", "report_only", "workers", "ray", "steps", "seeds", "episodes", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models",
        nargs="*",
        metavar="MODEL",
        help=f'module:name, or one of {", ".join(MODELS)}; with settings as in "delta(heads=[2, 4])"',
    )
    parser.add_argument("--quick", action="store_true", help="a small budget: minutes for a model")
    parser.add_argument(
        "--ladder",
        action="append",
        default=[],
        type=str.lower,
        choices=LADDERS,
        help=f"may be repeated; default: {', '.join(DEFAULT_LADDERS)}",
    )
    teacher = parser.add_mutually_exclusive_group()
    teacher.add_argument("--supervised", action="store_true", help="learn from the expert's games (default)")
    teacher.add_argument("--rewards", action="store_true", help="climb the same ladders by PPO")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/rank-quick or runs/rank-full")
    parser.add_argument(
        "--retrain", action="store_true", help="train those of our models that are named, too"
    )
    own = parser.add_argument_group(
        "a budget of your own, at which only the models that you name are compared"
    )
    own.add_argument(
        "--steps", metavar="N", help="steps for a run, which each ladder multiplies by its share"
    )
    own.add_argument("--seeds", metavar="N", help="runs for each model and ladder, after the tuning")
    own.add_argument("--episodes", metavar="N", help="deals on which each rung is scored")
    own.add_argument("--seed", metavar="S", help="another set of seeds, for the tuning too (default: 0)")
    arguments.add_device_argument(parser)
    arguments.add_worker_arguments(parser)
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    require("train", "a ranking")
    from card_experiments.ranking.report import REPORT
    from card_experiments.ranking.run import rank

    if args.supervised and not args.report_only and (others := set(args.ladder) - set(DEFAULT_LADDERS)):
        raise InputError(
            f"{', '.join(sorted(others))} can be learned only from rewards: leave out --supervised"
        )
    earlier = Path("runs", f"rank-{'quick' if args.quick else 'full'}-supervised")
    if args.supervised and args.report_only and earlier.is_dir():  # Where a ranking of format 1 went.
        args.out = args.out or earlier
    flags = {name: getattr(args, name) for name in _PASSED_ON}
    ranking = rank(
        args.models, args.quick, ladders=args.ladder, out=args.out, device=args.device or "cpu", **flags
    )
    arguments.print_json(ranking) if args.json else print(ranking)
    for what, why in ranking.missing.items() if args.json else ():
        arguments.tell(f"No result for {what}: {why}")
    arguments.tell(f"The report is {ranking.folder / REPORT}")
    return INCOMPLETE if ranking.missing else 0
