"""Measure how fast the games step, or how fast the learner learns, beside peers in the same run."""

import argparse
from pathlib import Path

from card_agents.system.files import check_writable
from card_envs.catalogue import CATALOGUE
from card_envs.engine.definition.options import integer
from card_envs.engine.runtime.threads import MAX_THREADS
from card_envs.errors import InputError, require
from card_envs.registry import has_batch, refuse_batch, resolve_id
from card_experiments import speed
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.text_tables import aligned

_MAX_TABLES = 65_536


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("envs", nargs="*", metavar="ENV", help="default: every batched id. The first goes through every API")
    add("--batches", nargs="+", type=int, default=[1024], metavar="N", help="default: 1024")
    add("--threads", nargs="+", type=int, default=[1], metavar="N", help="default: 1")
    add("--rounds", type=int, default=7, metavar="N", help="turns for each subject (default: 7)")
    add("--seconds", type=float, default=0.1, metavar="S", help="least length of a turn (default: 0.1)")
    add("--picture", type=Path, metavar="FILE", help="also plot the rates against batch size, as PNG")
    parts = f"measure these instead: any of {', '.join(speed.PARTS)} (default: {', '.join(speed.LEARNING)})"
    add("--parts", "--learning", nargs="*", choices=speed.PARTS, metavar="PART", help=parts)
    arguments.add_device_argument(parser)
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    _time_stepping(args) if args.parts is None else _time_parts(args)


def _show(args: argparse.Namespace, results: object, tables: list[list[list[str]]]) -> None:
    arguments.print_json(results) if args.json else print("\n\n".join(map(aligned, tables)))


def _time_parts(args: argparse.Namespace) -> None:
    if args.envs or args.picture:
        raise InputError("a part has ids of its own and draws nothing, so it takes no ENV or --picture")
    if args.device:
        require("train", "--device", "torch")
    results = speed.measure(args.parts or list(speed.LEARNING), arguments.tell, args.device or "cpu")
    _show(args, results, speed.tables(results))


def _time_stepping(args: argparse.Namespace) -> None:
    from card_experiments.speed.parts import stepping

    if args.device:
        raise InputError("the games always step on the CPU, so --device goes only with --learning")
    if args.rounds < 1 or not 0 < args.seconds <= 60:
        raise InputError("--rounds takes 1 or more, and --seconds more than 0, up to 60")
    if args.picture:
        require("train", "--picture", "matplotlib")
    ids = [resolve_id(env) for env in args.envs] or [entry.id for entry in CATALOGUE if has_batch(entry.id)]
    if not all(map(has_batch, ids)):
        refuse_batch()
    for tables in args.batches:
        integer(1, _MAX_TABLES).check("--batches", tables)
    for threads in args.threads:
        integer(1, MAX_THREADS).check("--threads", threads)
    check_writable(args.picture)
    rows = stepping.measure(arguments.tell, ids, args.batches, args.threads, args.rounds, args.seconds)
    _show(args, rows, stepping.tables(rows))
    if args.picture:
        from card_experiments.speed.parts.stepping.picture import draw

        draw(rows, args.picture)
