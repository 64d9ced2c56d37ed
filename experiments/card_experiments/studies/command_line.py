"""The command line of a study that has one file of results."""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from card_agents.files import check_writable, write_atomically
from card_envs.errors import InputError, MissingExtraError, require
from card_experiments.commands.shared.threads import prefer_one_thread
from card_experiments.evaluation.text_tables import aligned

HELD_OUT_SEED = 2  # The evaluation seed on which nothing is tuned or chosen.


def run_study(
    name: str,
    summary: str | None,
    measure: Callable[[], Any],
    tables: Callable[[Any], list[list[list[str]]]],
    extras: Sequence[str],
) -> None:
    parser = argparse.ArgumentParser(f"python -m card_experiments.studies.{name}", description=summary)
    parser.add_argument("--out", type=Path, default=Path(), help="the folder that holds results/")
    path = parser.parse_args().out / "results" / f"{name}.json"
    try:
        for extra in extras:
            require(extra, "this study")
        check_writable(path)
    except (MissingExtraError, InputError) as error:
        parser.error(str(error))
    prefer_one_thread()
    results = measure()
    print("\n\n".join(map(aligned, tables(results))))
    write_atomically(path, json.dumps(results, indent=2) + "\n")
