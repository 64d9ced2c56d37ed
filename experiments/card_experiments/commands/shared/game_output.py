"""Arguments and output that `play`, `record` and `replay` share."""

import argparse
import filecmp
import os
import shutil
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from card_agents.system.files import check_writable, replacing
from card_agents.user_input.text_files import read_text
from card_envs.errors import InputError, require
from card_experiments.commands.shared import arguments
from card_experiments.configs.option_parsing import options_as_meant

if TYPE_CHECKING:
    from card_experiments.recording.recorded_game import RecordedGame

_RANGES = {"width": (160, 1920), "start": (0, 10**7), "seconds": (0.01, 10**7), "speed": (0.05, 100)}


def add_seating_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_env_arguments(parser)
    parser.add_argument(
        "--against",
        action="append",
        metavar="AGENT",
        help="who plays the other seats: give it once for all, or once for each",
    )


def seating_of(args: argparse.Namespace) -> tuple[str, dict[str, Any]]:
    env_id, options = arguments.env_of(args)
    if args.against:
        if "opponents" in options:
            raise InputError("give either --against or --set opponents, not both")
        options["opponents"] = args.against if len(args.against) > 1 else args.against[0]
        options = options_as_meant(env_id, options)
    return env_id, options


def add_output_arguments(parser: argparse.ArgumentParser, out_help: str, required: bool = False) -> None:
    add = parser.add_argument
    add("--out", type=Path, action="append", default=[], required=required, metavar="FILE", help=out_help)
    add("--speed", type=float, default=1.0, metavar="X", help="2 is twice the table's own pace (default: 1)")
    add("--width", type=int, default=960, metavar="PIXELS", help="of a picture (default: 960)")
    add(
        "--start",
        type=float,
        default=0.0,
        metavar="S",
        help="the second at which a picture starts (default: 0)",
    )
    add("--seconds", type=float, metavar="S", help="how much of the game a GIF shows (default: all)")
    arguments.add_json_argument(parser)


def check_outputs(args: argparse.Namespace) -> None:
    """Before a game is played, so that it is not played in vain."""
    for name, (low, high) in _RANGES.items():
        if (value := getattr(args, name)) is not None and not low <= value <= high:
            raise InputError(f"--{name} got {value:g}; it takes a number from {low} to {high:,}")
    for path in args.out:
        if path.suffix.lower() not in (".json", ".gif", ".png"):
            raise InputError(f"--out got {path}; it takes a .json replay, a .gif or a .png")
        try:
            check_writable(path)
        except InputError as error:
            raise InputError(f"--out got {path}, where no file can be written: {error}") from None
        if path.suffix.lower() != ".json":
            require("render", "writing a picture")
        elif _has_content(path):
            _require_replay(path)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _require_replay(path: Path) -> None:
    """Any other JSON file, such as a run's config, is needed under its own name."""
    from card_experiments.recording.replays import MAX_BYTES, parse_replay

    try:
        parse_replay(read_text(path, MAX_BYTES))
    except InputError:
        raise InputError(f"--out got {path}, which exists and is not a replay: choose another name") from None


def write_outputs(recorded: "RecordedGame", args: argparse.Namespace) -> None:
    from card_experiments.recording.replays import format_replay

    # Replays go first: every picture can be made again from one.
    for path in sorted(args.out, key=lambda path: path.suffix.lower() != ".json"):
        with replacing(path) as draft:
            if path.suffix.lower() == ".json":
                draft.write_bytes(format_replay(recorded.replay()).encode())
            else:
                from card_experiments.recording.pictures import Framing, write_picture

                write_picture(recorded, draft, Framing(args.width, args.start, args.seconds, args.speed))
            if _has_content(path) and not filecmp.cmp(path, draft, shallow=False):
                _keep_a_copy(path)


def _keep_a_copy(path: Path) -> None:
    """A game that a person played, or an agent that has since changed, cannot be recorded again."""
    names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
    kept = shutil.copy2(path, next(name for name in names if not os.path.lexists(name)))
    arguments.tell(f"card-envs: the earlier {path} is kept as {kept}")


def print_result(recorded: "RecordedGame", args: argparse.Namespace) -> None:
    from card_experiments.recording.reporting import summary, summary_line

    if args.json:
        arguments.print_json(summary(recorded))
    else:
        print(summary_line(recorded))
