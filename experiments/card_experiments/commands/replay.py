"""Step through a replay, check it, or turn it into a picture."""

import argparse
import sys
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from card_envs.errors import InputError
from card_experiments.commands.shared import game_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a replay that play or record wrote")
    parser.add_argument("--text", action="store_true", help="print every step, and open no window")
    parser.add_argument("--check", action="store_true", help="print only the result")
    parser.add_argument(
        "--import", dest="module", metavar="MODULE", help="the module that registers an id of your own"
    )
    game_output.add_output_arguments(
        parser, "write a .gif, .png or .json, and open no window; may be repeated"
    )


def _can_open_window() -> bool:
    if find_spec("pygame") is None:
        return False
    from card_envs.rendering.window import has_display

    return has_display()


def run(args: argparse.Namespace) -> None:
    from card_experiments.recording.playback import open_replay
    from card_experiments.recording.reporting import steps_as_text

    game_output.check_outputs(args)
    if args.text and (args.json or args.check):
        raise InputError("--text prints every step, so it cannot go with --json or --check")
    if args.module is not None:
        try:
            import_module(args.module)
        except (ImportError, TypeError, ValueError) as error:
            raise InputError(f"--import got {args.module!r}, which cannot be imported: {error}") from None
    recorded = open_replay(args.file)
    game_output.write_outputs(recorded, args)
    in_window = not (args.text or args.check or args.json or args.out)
    if in_window and _can_open_window():
        from card_envs.rendering.window import Window
        from card_experiments.playing.watching import watch

        with closing(Window(recorded.variant.game.name)) as window:
            watch(recorded, window, args.speed)
    elif in_window or args.text:
        if in_window:
            print(
                "card-envs: a window needs a display and the render extra, so here is the text",
                file=sys.stderr,
            )
        for step in steps_as_text(recorded):
            print(step)
    game_output.print_result(recorded, args)
