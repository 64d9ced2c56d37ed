"""Play a game yourself, with mouse and keyboard."""

import argparse
import secrets
from contextlib import closing

from card_envs.errors import InputError, require
from card_experiments.commands import showing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    showing.add_table_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="S", help="the deal (default: a new one)")
    showing.add_output_arguments(parser, "keep the game as a .json replay, a .gif or a .png; may be repeated")


def run(args: argparse.Namespace) -> None:
    env_id, options = showing.table_of(args)
    showing.check_outputs(args)
    require("render", "card-envs play", "pygame")
    from card_envs.rendering.window import Window, has_display
    from card_experiments.playing.person import Person
    from card_experiments.recording.lineup import Lineup

    if not has_display():
        raise InputError("play needs a display, and there is none here; card-envs record works without one")
    lineup = Lineup(env_id, options, secrets.randbelow(10**9) if args.seed is None else args.seed, "You")
    with closing(Window(lineup.sitting.variant.game.name)) as window, lineup.seeded():
        person = Person(lineup, window, args.speed)
        try:
            person.play()
        finally:
            showing.print_result(lineup.sitting, args)
            showing.write_outputs(lineup.sitting, args)
        if lineup.sitting.over:
            person.show_result()
