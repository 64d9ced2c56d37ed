"""Train and score ids x agents x seeds, then write the report.

Finished cells are skipped, so it can be stopped and run again. The exit status is 1 if a cell failed.
"""

import argparse
from pathlib import Path

from card_envs.errors import require
from card_experiments.commands import common
from card_experiments.printing import aligned

SOME_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config",
        nargs="?",
        default="quick",
        metavar="CONFIG",
        help="quick (default), full, cores or a TOML file",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/benchmark-CONFIG")
    common.add_device_argument(parser)
    common.add_worker_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    require("train", "a benchmark")
    from card_agents.files import held
    from card_experiments.benchmark import config, report, rows
    from card_experiments.benchmark.store import Store
    from card_experiments.benchmark.workers import Workers

    path = config.config_path(args.config)
    cells, workers = config.read_cells(path, args.device), Workers(args.workers, args.ray, common.tell)
    if not args.report_only:
        workers.check_devices(cells)
    store = Store((args.out or Path("runs", f"benchmark-{path.stem}")).expanduser())
    with held(store.path):
        report.claim_files(store.path)
        if not args.report_only:
            workers.finish(cells, store)
        results = rows.rows_of(cells, store)
        report.write_report(results, store.path)
    flat = rows.records(results)
    if args.json:
        common.print_json({"folder": str(store.path), "cells": flat})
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
    common.tell(f"The report is {store.path / report.REPORT}")
    return SOME_FAILED if any(record["status"] == "failed" for record in flat) else 0
