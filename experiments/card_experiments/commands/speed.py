"""Measure how fast the games step, or how fast the learner learns, beside peers in the same run."""

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from card_agents.system.files import check_writable
from card_envs.catalogue import CATALOGUE
from card_envs.engine.definition.options import integer
from card_envs.engine.runtime.threads import MAX_THREADS
from card_envs.errors import InputError, require
from card_envs.registry import has_batch, refuse_batch, resolve_id
from card_experiments.commands.shared import arguments
from card_experiments.evaluation.text_tables import aligned
from card_experiments.speed import learning

_SB3_TABLES = 256
_MAX_TABLES = 65_536


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "envs",
        nargs="*",
        metavar="ENV",
        help="default: every batched id. The first is measured through every API",
    )
    parser.add_argument("--batches", nargs="+", type=int, default=[1024], metavar="N", help="default: 1024")
    parser.add_argument("--threads", nargs="+", type=int, default=[1], metavar="N", help="default: 1")
    parser.add_argument(
        "--rounds", type=int, default=7, metavar="N", help="turns for each subject (default: 7)"
    )
    parser.add_argument(
        "--seconds", type=float, default=0.1, metavar="S", help="least length of a turn (default: 0.1)"
    )
    parser.add_argument(
        "--picture", type=Path, metavar="FILE", help="also plot the rates against batch size, as PNG"
    )
    parser.add_argument(
        "--learning",
        nargs="*",
        choices=learning.PARTS,
        metavar="PART",
        help=f"time the learner instead: any of {', '.join(learning.PARTS)}. The last takes longest",
    )
    arguments.add_device_argument(parser)
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    _time_stepping(args) if args.learning is None else _time_learning(args)


def _time_learning(args: argparse.Namespace) -> None:
    if args.envs or args.picture:
        raise InputError("--learning has ids of its own and draws nothing, so it takes no ENV or --picture")
    require("train", "--learning")
    results = learning.measure(args.learning or learning.PARTS, arguments.tell, args.device or "cpu")
    if args.json:
        arguments.print_json(results)
    else:
        print("\n\n".join(map(aligned, learning.tables(results))))


def _time_stepping(args: argparse.Namespace) -> None:
    from card_experiments.speed import ours, peers, timing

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
    arguments.tell("recording the actions to replay")
    subjects = [
        ours.batched(env_id, tables, encoding, threads, play)
        for env_id in ids
        for encoding in (("tokens", "features") if env_id == ids[0] else ("tokens",))
        for tables in args.batches
        for threads in args.threads
        for play in ours.PLAYS
    ]
    subjects += [ours.single(ids[0], play) for play in ours.PLAYS]
    subjects += [ours.filling(ids[0], tables) for tables in args.batches]
    if find_spec("stable_baselines3"):
        subjects += [ours.batched(ids[0], _SB3_TABLES, "tokens", 1, play, sb3=True) for play in ours.PLAYS]
    others = list(peers.installed(args.batches, args.threads))
    if not others:
        arguments.tell('no peer is installed: run pip install ".[peers]" in the card-envs folder for ratios')
    rows = timing.measure(subjects + others, args.rounds, args.seconds, arguments.tell)
    if args.json:
        arguments.print_json(rows)
    else:
        print(aligned(_table(rows)))
    if args.picture:
        from card_experiments.speed.picture import draw

        draw(rows, args.picture)


def _table(rows: list[dict[str, Any]]) -> list[list[str]]:
    def times(ratio: float | None) -> str:
        return "-" if ratio is None else f"{ratio:.3g}"

    lines = [["suite", "env", "api", "batch", "threads", "play", "steps/s", "x POPGym", "x EnvPool"]]
    for row in rows:
        rates = [f"{row['steps_per_second']:,.0f}", times(row["times_popgym"]), times(row["times_envpool"])]
        lines.append([*(str(row[label]) for label in lines[0][:6]), *rates])
    return lines
