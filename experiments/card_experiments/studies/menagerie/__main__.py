"""Measure what must matter in Menagerie, and write the results and their picture."""

import argparse
from collections.abc import Sequence

from card_envs.errors import require
from card_experiments.evaluation.episodes import check_deals
from card_experiments.evaluation.published import stamped
from card_experiments.studies.command_line import measure_into, study_parser
from card_experiments.studies.menagerie import measuring, race, stopping

# By the name of its file of results: each part's measurement, and its usual number of deals.
PARTS = {
    "what-matters": (measuring.on_simulated_clock, 1000),
    "wall-clock": (measuring.on_wall_clock, 12),
    "stopping": (stopping.measure, 10_000),
    "race": (race.measure, 20_000),
}


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parts = parser.add_mutually_exclusive_group()
    for part, purpose in (
        ("wall-clock", "instead, slow the expert in real time"),
        ("stopping", "instead, compare the scripted players with the best rule for when to call"),
        ("race", "instead, measure what haste and patience cost in the race"),
    ):
        parts.add_argument(f"--{part}", action="store_const", dest="part", const=part, help=purpose)
    usual = ", ".join(f"{episodes} for {part}" for part, (_, episodes) in PARTS.items())
    parser.add_argument("--episodes", type=int, help=f"deals for a figure (default: {usual})")
    parser.add_argument("--seed", type=int, default=0, help="which evaluation deals (default: 0)")


def main(arguments: Sequence[str] | None = None) -> None:
    with study_parser("menagerie", __doc__) as parser:
        _add_arguments(parser)
        args = parser.parse_args(arguments)
        measure, episodes = PARTS[part := args.part or "what-matters"]
        episodes = episodes if args.episodes is None else args.episodes
        check_deals(episodes, args.seed)
        if args.part is None:
            require("train", "the study's picture", "matplotlib")
        context = stamped(episodes=episodes, seed=args.seed)
        results = measure_into(args.out, f"menagerie/{part}", lambda: context | measure(episodes, args.seed))
    print(f"wrote {args.out / 'results' / 'menagerie' / part}.json")
    if args.part is None:
        from card_experiments.studies.menagerie.picture import draw

        draw(picture := args.out / "docs" / "pictures" / "menagerie-what-matters.png", results)
        print(f"wrote {picture}")


if __name__ == "__main__":
    main()
