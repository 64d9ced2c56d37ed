"""The command line that every study has."""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from card_agents.system.files import check_writable, write_atomically
from card_envs.errors import InputError, MissingExtraError, require
from card_experiments.commands.shared.threads import prefer_one_thread
from card_experiments.evaluation.text_tables import aligned


@contextmanager
def study_parser(name: str, summary: str | None, writes: bool = True) -> Iterator[argparse.ArgumentParser]:
    """A parser, with `--out` if the study writes. In the block, a user's mistake ends it in one line."""
    parser = argparse.ArgumentParser(f"python -m card_experiments.studies.{name}", description=summary)
    if writes:
        parser.add_argument("--out", type=Path, default=Path(), help="the folder for results/ and docs/")
    prefer_one_thread()
    try:
        yield parser
    except (InputError, MissingExtraError, OSError) as error:
        parser.error(str(error))


def measure_into(out: Path, name: str, measure: Callable[[], Any]) -> Any:
    """Write what `measure` returns to results/NAME.json, having first made sure that this can be done."""
    check_writable(path := out / "results" / f"{name}.json")
    results = measure()
    write_atomically(path, json.dumps(results, indent=2) + "\n")
    return results


def print_tables(tables: list[list[list[str]]]) -> None:
    print("\n\n".join(map(aligned, tables)))


def run_study(
    name: str,
    summary: str | None,
    measure: Callable[[], Any],
    tables: Callable[[Any], list[list[list[str]]]],
    extras: Sequence[str],
) -> None:
    """The whole command line of a study that has no flags of its own."""
    with study_parser(name, summary) as parser:
        out = parser.parse_args().out
        for extra in extras:
            require(extra, "this study")
        print_tables(tables(measure_into(out, name, measure)))
