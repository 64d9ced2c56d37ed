"""Play a game yourself, with mouse and keyboard."""

import argparse
import secrets
from contextlib import closing

from card_envs.errors import InputError, require
from card_experiments.commands.shared import game_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    game_output.add_seating_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="S", help="the deal (default: a new one)")
    game_output.add_output_arguments(
        parser, "keep the game as a .json replay, a .gif or a .png; may be repeated"
    )


def run(args: argparse.Namespace) -> None:
    env_id, options = game_output.seating_of(args)
    game_output.check_outputs(args)
    require("render", "card-envs play", "pygame")
    from card_envs.rendering.window import Window, has_display
    from card_experiments.playing.person import Person
    from card_experiments.recording.lineup import Lineup

    if not has_display():
        raise InputError("play needs a display, and there is none here; card-envs record works without one")
    lineup = Lineup(env_id, options, secrets.randbelow(10**9) if args.seed is None else args.seed, "You")
    with closing(Window(lineup.recorded.variant.game.name)) as window, lineup.seeded():
        person = Person(lineup, window, args.speed)
        try:
            person.play()
        finally:
            game_output.write_outputs(lineup.recorded, args)
            game_output.print_result(lineup.recorded, args)
        if lineup.recorded.over:
            person.show_result()
