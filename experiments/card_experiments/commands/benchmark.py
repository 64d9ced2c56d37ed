"""Train and score ids x agents x seeds, then write the report.

Finished cells are skipped, so it can be stopped and run again. The exit status is 1 if a cell failed or
diverged.
"""

import argparse
from pathlib import Path

from card_envs.errors import require
from card_experiments.benchmark.shipped import SHIPPED
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.text_tables import aligned

SOME_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        nargs="?",
        default="quick",
        metavar="CONFIG",
        help=f"a TOML file, or one of {', '.join(SHIPPED)} (default: quick)",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/benchmark-CONFIG")
    arguments.add_device_argument(parser)
    arguments.add_worker_arguments(parser)
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    require("train", "a benchmark")
    from card_agents.system.files import locked
    from card_experiments.benchmark import config, report, rows
    from card_experiments.jobs.store import Store
    from card_experiments.jobs.workers import Workers

    path = config.config_path(args.config)
    store = Store((args.out or Path("runs", f"benchmark-{path.stem}")).expanduser())
    cells = config.read_cells(path, args.device, store.path if args.report_only else None)
    workers = Workers(args.workers, args.ray, arguments.tell)
    if not args.report_only:
        workers.check_devices(cells)
    with locked(store.path), workers:
        report.reserve_report_files(store.path, (cell.task for cell in cells))
        if not args.report_only:
            workers.finish(cells, store)
        results = rows.rows_of(cells, store)
        report.write_report(results, store.path)
    flat = rows.records(results)
    if args.json:
        arguments.print_json({"folder": str(store.path), "cells": flat})
    else:
        lines = [
            [
                r.task.label,
                r.label,
                f"{len(r.results)}/{len(r.cells)}",
                report.with_interval(r.figure("score")),
            ]
            for r in results
        ]
        print(aligned([["task", "agent", "cells", "score (95% interval)"], *lines]))
    arguments.tell(f"The report is {store.path / report.REPORT}")
    return SOME_FAILED if any(record["error"] for record in flat) else 0
