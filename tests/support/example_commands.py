"""Running a shell line of the manual with its own arguments, in this process and on a token budget.

A measurement that takes minutes at any budget is not made again. Its command still reads its arguments and
prints the published results, and some other test must run the measuring code.
"""

import argparse
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from card_agents import check_core
from card_envs.catalogue import CATALOGUE
from card_experiments import cli
from card_experiments.benchmark.shipped import SHIPPED
from card_experiments.configs.option_parsing import value_of
from card_experiments.evaluation.inspect_task import play
from card_experiments.ranking import climbs
from card_experiments.ranking.models import entrants, references
from card_experiments.ranking.run import rank
from support.doc_tables import ROOT, results
from support.published import PUBLISHED, folder_of

SHORTER = {
    "train": "--steps 1000 --episodes 10",
    "evaluate": "--episodes 10",
    "analyse": "--episodes 20",
    "tournament": "--episodes 10",
    "latency": "--episodes 20",
    "record": "--seconds 0.1",
    "speed": "--rounds 1 --seconds 0.001 --batches 2 --threads 1",
}
TINY_SCAN = {"card_ids": lambda: [CATALOGUE[0].id], "TABLES": 2, "STEPS": 2, "ROUNDS": 1}
# The studies that are really run, and the constants that make each one short.
TOKEN_BUDGETS = {
    "pretrained": {"CATALOGUE": CATALOGUE[:1], "EPISODES": {CATALOGUE[0].name: 10}},
    "sb3_tutorial": {"SEEDS": [0]},
    "self_play": {"DEALS": 10},
}


def run_line(line):
    program, *words = shlex.split(line, comments=True)
    with pytest.MonkeyPatch.context() as patch:
        if words[0] == "benchmark" and words[1] in PUBLISHED:
            # test_pages writes each of these reports from its cells, and Ray has a test of its own.
            parsed = cli._parser().parse_args(words)
            assert parsed.out is None or ROOT / parsed.out == folder_of(words[1]), line
        elif program == "card-envs":
            assert cli.main(_shortened(words, patch)) == 0, line
        elif program == "python" and words[0] == "-m":
            _run_study(words[1], words[2:], patch)
        elif program == "python":
            (script,) = map(Path, words)  # It needs a library of its own: see `make test-trainers`.
            assert script.is_file(), line
            _assert_tested(f'"{script.name}"')
        elif program == "inspect":
            assert words[:2] == ["eval", "card_envs/play"], line
            given = (words[at + 1].split("=") for at, word in enumerate(words) if word == "-T")
            play(**{name: value_of(text) for name, text in given})
        elif program == "make":
            subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
        elif program == "cp":
            shutil.copy(*words)
        else:
            assert program == "pip", f"no test runs this example: {line}"
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert set(re.findall(r"\w+", "".join(re.findall(r"\.\[(.*?)\]", line)))) <= extras.keys(), line


def tiny_rank(models, *given, **keywords):
    """Every model is checked, and the first is trained for a moment on one ladder."""
    first, *others = entrants(references(models)[0]) if isinstance(models, list) else [None]
    for other in others:
        check_core(other.name)
    budget = {"steps": 100, "seeds": 1, "episodes": 10, "ladders": "tracking", "workers": 1}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"LEARNING_RATES": [1e-3], "TUNING_SEEDS": 1, "_MOST_GROWTH": 1}.items():
            patch.setattr(climbs, name, value)
        return rank([first.name] if first else models, *given, **keywords | budget)


def _shortened(words, patch):
    command, first = (*words, "")[:2]
    if {"--learning", "--parts"} & {*words}:
        _assert_tested("speed.measure(")
        published = results("learning")
        patch.setattr("card_experiments.speed.measure", lambda parts, *_: {p: published[p] for p in parts})
        return words
    if command == "benchmark" and first in SHIPPED:
        return [*words, "--report-only"]
    if command == "rank" and first and not first.startswith("--"):
        patch.setattr("card_experiments.ranking.run.rank", tiny_rank)
    return [*words, *SHORTER.get(command, "").split()]


def _run_study(module, arguments, patch):
    budget = TOKEN_BUDGETS.get(module.removeprefix("card_experiments.studies."))
    if module.endswith("jax_speed"):
        for name, value in TINY_SCAN.items():
            patch.setattr(f"card_experiments.speed.parts.jax.{name}", value)
    elif budget is None:
        _assert_tested("costs.starts(" if module.endswith("costs") else module)
        patch.setattr("card_experiments.studies.command_line.measure_into", lambda _, name, __: results(name))
    else:
        parse = argparse.ArgumentParser.parse_args

        def parse_and_shorten(parser, *given):
            constants = vars(sys.modules["__main__"])
            assert budget.keys() <= constants.keys()
            constants.update(budget)
            return parse(parser, *given)

        patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_shorten)
    patch.setattr(sys, "argv", [module, *arguments])
    program = f"{module}.__main__" if find_spec(module).submodule_search_locations else module
    patch.delitem(sys.modules, program, raising=False)  # runpy warns of one that is already imported.
    runpy.run_module(module, run_name="__main__", alter_sys=True)


@cache
def _other_tests():
    paths = (path for path in (ROOT / "tests").rglob("test_*.py") if path.parent.name != "docs")
    return re.sub(r"from (\S+) import (\w+)", r"\1.\2", "".join(path.read_text("utf-8") for path in paths))


def _assert_tested(name):
    assert name in _other_tests(), f"no test runs {name}"
