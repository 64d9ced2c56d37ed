"""Rank memory cores among ours, and write the report.

Each core climbs the same ladders. Our cores' results ship with the package, so only yours is trained.
Finished cells are skipped, so it can be stopped and run again. The exit status is 1 if a core is not ranked.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from card_agents.cores import CORES
from card_agents.user_input.values import converted
from card_envs.errors import InputError, require
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.text_tables import aligned
from card_experiments.ranking.protocol import BUDGETS, DEFAULT_LADDERS, LADDERS, Budget

INCOMPLETE = 1
_LIMITS = {"steps": (1, 10**12), "seeds": (1, 100), "episodes": (10, 1_024)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "cores", nargs="*", metavar="CORE", help=f"module:Class, or one of {', '.join(CORES)}"
    )
    parser.add_argument("--quick", action="store_true", help="a small budget: a few minutes a core")
    parser.add_argument(
        "--ladder",
        action="append",
        type=str.lower,
        choices=LADDERS,
        help="may be repeated; default: all but reaction",
    )
    parser.add_argument(
        "--supervised", action="store_true", help="learn from the expert's labels, not rewards"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/rank-quick or runs/rank-full")
    parser.add_argument("--retrain", action="store_true", help="train those of our cores that are named, too")
    own = parser.add_argument_group(
        "a budget of your own, at which only the cores that you name are compared"
    )
    own.add_argument("--steps", metavar="N", help="environment steps for each run")
    own.add_argument("--seeds", metavar="N", help="runs for each core and ladder, after the sweep")
    own.add_argument("--episodes", metavar="N", help="deals on which each rung is scored")
    arguments.add_device_argument(parser)
    arguments.add_worker_arguments(parser)
    arguments.add_json_argument(parser)


def _budget(args: argparse.Namespace) -> Budget:
    budget = replace(BUDGETS["quick" if args.quick else "full"], supervised=args.supervised)
    given = {name: getattr(args, name) for name in _LIMITS if getattr(args, name) is not None}
    own = replace(
        budget, **{name: converted(name, value, int, _LIMITS[name]) for name, value in given.items()}
    )
    if own != budget and not args.cores:
        raise InputError("no results are published for a budget of your own: name the cores to train")
    return budget if own == budget else replace(own, name="custom")


def run(args: argparse.Namespace) -> int:
    require("train", "a ranking")
    from card_agents.system.devices import usable_device
    from card_agents.system.files import locked, reserve_files
    from card_experiments.jobs.workers import Workers
    from card_experiments.ranking import report
    from card_experiments.ranking.plan import make_plan
    from card_experiments.ranking.published import PublishedStore
    from card_experiments.ranking.summary import summarise

    budget, workers = _budget(args), Workers(args.workers, args.ray, arguments.tell)
    if args.ray is None:
        usable_device(args.device or "cpu")
    ladders = [ladder for name, ladder in LADDERS.items() if name in (args.ladder or ())] or DEFAULT_LADDERS
    plan = make_plan(args.cores, ladders, budget, args.device or "cpu")
    folder = (args.out or Path("runs", f"rank-{budget.title}")).expanduser()
    store = PublishedStore(folder, budget, plan.named if args.retrain else [])
    with locked(folder):
        reserve_files(folder, report.FILES)
        if not args.report_only and plan.named:
            arguments.tell("Choosing learning rates")
            workers.finish([cell for climb in plan.to_train for cell in climb.tuning_cells()], store)
            arguments.tell("Climbing from each seed")
            workers.finish(
                [cell for climb in plan.to_train for cell in climb.seed_cells(store)] + plan.players, store
            )
        summary = summarise(plan, store)
        report.write_report(summary, folder)
    if args.json:
        arguments.print_json(summary.cores)
    else:
        runs = f"{budget.steps:,} steps a run {report.teacher(budget)}, {budget.seeds} seeds"
        print(f"{runs}, 95% bootstrap intervals")
        print(aligned(report.main_table(summary)))
    if absent := [
        core for core in CORES if core not in (*plan.named, *(row["core"] for row in summary.cores))
    ]:
        arguments.tell(
            f"No results at this budget ship for {', '.join(absent)}: name them to train them here"
        )
    if summary.incomplete:
        arguments.tell(f"Not ranked, because some runs are missing: {', '.join(summary.incomplete)}")
    arguments.tell(f"The report is {folder / report.REPORT}, and its picture {folder / 'ranking.png'}")
    return INCOMPLETE if summary.incomplete else 0
