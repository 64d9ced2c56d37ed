"""Reinforcement-learning environments made from traditional card games."""

import argparse
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from card_agents.user_input.trust import Trust
from card_envs.errors import InputError, MissingExtraError
from card_experiments import commands
from card_experiments.commands.shared.threads import prefer_one_thread

MISTAKE = 2
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="card-envs", description=__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=version("card-envs"))
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{found.name}")
        if hasattr(command, "add_arguments"):
            summary = (command.__doc__ or "").partition("\n")[0]
            subparser = subparsers.add_parser(
                found.name, help=summary, description=command.__doc__, allow_abbrev=False
            )
            command.add_arguments(subparser)
            trust = subparser.add_mutually_exclusive_group()
            trust.add_argument("--trust", action="store_true", help="let files run code")
            trust.add_argument("--untrusted", action="store_true", help="refuse those that would (default)")
            subparser.set_defaults(run=command.run)
    return parser


def _trust_in(words: Sequence[str], files: bool) -> Trust:
    """A module that the user has typed needs no trust, and is found in the current folder."""
    trust = Trust(files, os.getcwd())
    for word in words:
        for typed in re.findall(r"(?:^|[=,])\s*([^\W\d][\w.]*)(?=:)|^game=([\w.]+)\.\w+$", word):
            trust.admit("".join(typed))
    return trust


def main(arguments: Sequence[str] | None = None) -> int:
    prefer_one_thread()
    try:
        args = _parser().parse_args(arguments)
        with _trust_in(sys.argv[1:] if arguments is None else arguments, args.trust).applied():
            return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, MissingExtraError, OSError) as error:
        print("card-envs:", " ".join(str(error).splitlines()), file=sys.stderr)
        return MISTAKE
    except MemoryError as error:
        print(f"card-envs: out of memory: {error}", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        print("card-envs: interrupted", file=sys.stderr)
        return INTERRUPTED
    return 0
