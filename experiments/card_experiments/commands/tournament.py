"""Play agents against each other on the same deals, with seats rotated."""

import argparse

from card_experiments.commands.shared import arguments
from card_experiments.evaluation.episodes import without_handicap
from card_experiments.evaluation.report import show_figure, shown_name
from card_experiments.evaluation.text_tables import aligned
from card_experiments.evaluation.tournament import tournament


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_env_arguments(parser)
    arguments.add_contest_arguments(parser)
    arguments.add_text_arguments(parser)
    arguments.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    env_id, options = arguments.env_of(args)
    result = tournament(
        args.agents,
        env_id,
        args.episodes,
        args.seed,
        args.deterministic,
        options,
        arguments.tell,
        arguments.text_of(args),
    )
    if args.json:
        arguments.print_json(result)
        return
    names = [row["agent"] for row in result["standings"]]
    rows = [["agent", "mean", *(f"against {name}" for name in names)]]
    for row in result["standings"]:
        cells = [row["return"], *(row["against"].get(name, {}).get("return") for name in names)]
        rows.append([shown_name(row), *map(show_figure, cells)])
    print(f"{env_id}: {result['episodes']:,} deals x {result['rotations']} seats, returns with 95% intervals")
    print(aligned(rows))
    if without_handicap(env_id, options) != options:
        print("Each row's agent has the handicap, and its opponents do not.")
