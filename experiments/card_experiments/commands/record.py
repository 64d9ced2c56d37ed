"""Record an agent's game as a replay or a picture, or many games as a Minari data set."""

import argparse

from card_envs.errors import InputError, require
from card_envs.registry import describe, has_batch
from card_experiments.commands.shared import arguments, game_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    game_output.add_seating_arguments(parser)
    parser.add_argument(
        "agent", metavar="AGENT", help="a scripted player, a run's folder, a .zip or module:object"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the deal or deals (default: 0)")
    parser.add_argument("--episodes", type=int, metavar="N", help="write a data set of N episodes")
    parser.add_argument("--deterministic", action="store_true", help="ask the agent for its likeliest action")
    arguments.add_text_arguments(parser)
    game_output.add_output_arguments(
        parser,
        "a .json replay, a .gif or a .png, and may be repeated; with --episodes, a folder such as expert-v0",
        required=True,
    )


def run(args: argparse.Namespace) -> None:
    env_id, options = game_output.seating_of(args)
    if not has_batch(env_id):
        handicap = describe(env_id).game.handicap
        advice = f", with {handicap.option}" if handicap else ""
        raise InputError(f"{env_id} is on the wall clock: record its game on the simulated clock{advice}")
    if args.episodes is not None:
        _record_dataset(env_id, options, args)
        return
    from card_agents.policies.by_name import find_policy
    from card_experiments.recording.lineup import Lineup

    if not args.out[0].suffix:
        raise InputError(
            f"--out got {args.out[0]}; it takes a .json, .gif or .png, or with --episodes a folder"
        )
    game_output.check_outputs(args)
    policy = find_policy(args.agent, env_id, options, text := arguments.text_of(args))
    recorded = Lineup(env_id, options, args.seed, args.agent, policy, args.deterministic, text).play_out()
    game_output.write_outputs(recorded, args)
    game_output.print_result(recorded, args)


def _record_dataset(env_id: str, options: dict[str, object], args: argparse.Namespace) -> None:
    if len(args.out) > 1:
        raise InputError("--episodes writes one data set, so it takes one --out")
    require("datasets", "writing a data set")
    from card_experiments.recording.datasets import write_dataset

    (folder,) = args.out
    made = write_dataset(
        folder,
        env_id,
        options,
        args.agent,
        args.episodes,
        args.seed,
        args.deterministic,
        arguments.text_of(args),
    )
    if args.json:
        arguments.print_json(made)
    else:
        print(
            "{}: {episodes:,} episodes, {steps:,} steps, mean return {mean_return:.3f}".format(folder, **made)
        )
