"""Measure what must matter in Menagerie, and write the results and their picture."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from card_agents.files import check_writable, write_atomically
from card_envs.errors import InputError, MissingExtraError, require
from card_experiments.evaluation.episodes import check_deals
from card_experiments.evaluation.scoring import package_versions
from card_experiments.studies.menagerie import measuring, stopping

FORMAT = 1
# By the name of its file of results: each part's measurement, and its usual number of deals.
PARTS = {
    "what-matters": (measuring.on_simulated_clock, 1000),
    "wall-clock": (measuring.on_wall_clock, 12),
    "stopping": (stopping.measure, 10_000),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m card_experiments.studies.menagerie", description=__doc__)
    parts = parser.add_mutually_exclusive_group()
    for part, purpose in (
        ("wall-clock", "instead, slow the expert in real time"),
        ("stopping", "instead, compare the scripted players with the best rule for when to call"),
    ):
        parts.add_argument(f"--{part}", action="store_const", dest="part", const=part, help=purpose)
    usual = ", ".join(f"{episodes} for {part}" for part, (_, episodes) in PARTS.items())
    parser.add_argument("--episodes", type=int, help=f"deals for a figure (default: {usual})")
    parser.add_argument("--seed", type=int, default=0, help="which evaluation deals (default: 0)")
    parser.add_argument("--out", type=Path, default=Path(), help="the folder that holds results/ and docs/")
    args = parser.parse_args(arguments)
    measure, episodes = PARTS[part := args.part or "what-matters"]
    episodes = episodes if args.episodes is None else args.episodes
    path = args.out / "results" / "menagerie" / f"{part}.json"
    try:
        check_deals(episodes, args.seed)
        if args.part is None:
            require("train", "the study's picture", "matplotlib")
        check_writable(path)
        context = {"format": FORMAT, "episodes": episodes, "seed": args.seed, "versions": package_versions()}
        results = context | measure(episodes, args.seed)
    except (InputError, MissingExtraError, OSError) as error:
        parser.error(str(error))
    write_atomically(path, json.dumps(results, indent=2) + "\n")
    print(f"wrote {path}")
    if args.part is None:
        from card_experiments.studies.menagerie.picture import draw

        draw(picture := args.out / "docs" / "pictures" / "menagerie-what-matters.png", results)
        print(f"wrote {picture}")


if __name__ == "__main__":
    main()
