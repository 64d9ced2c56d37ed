"""Arguments and output that several commands share."""

import argparse
import json
import sys
from typing import Any

from card_agents.user_input.values import normal_key
from card_envs.adapters.text.settings import TextSettings
from card_envs.errors import InputError
from card_envs.registry import resolve_id
from card_experiments.configs.option_parsing import options_as_meant


def add_env_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "env", metavar="ENV", help="an id, with or without CardEnvs/ and -v0; or module:Your/Id-v0"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of the game; commas make a list",
    )


def typed_options(args: argparse.Namespace) -> dict[str, Any]:
    """What `--set` gave, still as text."""
    options = {}
    for assignment in args.set:
        name, equals, text = assignment.partition("=")
        if not equals or not name.strip():
            raise InputError(f"--set got {assignment!r}; it takes NAME=VALUE, such as players=3")
        values = [part.strip() for part in text.split(",")]
        options[normal_key(name)] = values if len(values) > 1 else values[0]
    return options


def env_of(args: argparse.Namespace) -> tuple[str, dict[str, Any]]:
    """The registered id, and its options as they were meant."""
    env_id = resolve_id(args.env)
    return env_id, options_as_meant(env_id, typed_options(args))


def add_contest_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help="a scripted player, pretrained, a run's folder, a Stable-Baselines3 .zip or module:object",
    )
    parser.add_argument(
        "--episodes", type=int, metavar="N", help="deals to play (default: depends on the game)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="which deals (default: 0)")
    parser.add_argument(
        "--deterministic", action="store_true", help="ask policies for their likeliest action"
    )


def add_text_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for agents that read and write").add_argument
    add("--text", action="store_true", help="a function that could take two arguments also reads text")
    add("--style", choices=("full", "compact"), help="how many words the game is told in (default: full)")
    add("--history", type=int, metavar="K", help="each prompt has the rules and K earlier messages")
    add(
        "--notepad", type=int, metavar="N", help="each prompt has the rules and N characters of its own notes"
    )
    add("--ms-per-token", type=float, metavar="MS", help="the time that each token of an answer takes")


def text_of(args: argparse.Namespace) -> TextSettings | None:
    """The settings that `add_text_arguments` asks for, if any was given."""
    return TextSettings.taken_from(dict(vars(args)), args.text)


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="where torch trains: cpu (default), cuda, cuda:N, mps, xpu or auto")


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="local processes (default: one a core)")
    where.add_argument("--ray", metavar="ADDRESS", help="use a running Ray cluster: HOST:PORT, or auto")
    where.add_argument("--report-only", action="store_true", help="run nothing; report what is finished")


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value on standard output")


def tell(message: str) -> None:
    """Progress goes to standard error, so that standard output holds the result alone."""
    print(message, file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
