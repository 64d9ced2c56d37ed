"""Every example on a page is run, in order, in one empty folder. Long commands get a token budget."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import gymnasium as gym
import pytest
from stable_baselines3.common.base_class import BaseAlgorithm

from card_envs.rendering import window
from card_experiments.benchmark.shipped import SHIPPED
from card_experiments.cli import main
from card_experiments.speed.learning import PARTS
from support.doc_tables import PAGES, ROOT

FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# (\w+\.(?:py|toml))\n")
NOT_EXAMPLES = ("text", "py", "ini")  # Output, and listings of files that are generated from the files.
SHORTER = {
    "train": "--steps 1000 --episodes 10",
    "tournament": "--episodes 50",
    "record": "--seconds 0.5",
    "speed": "--rounds 1 --seconds 0.001 --batches 2 --threads 1",
}
TINY_RANKING = "--ladder play --steps 100 --seeds 1 --episodes 10 --workers 1 --out tiny"
LONGEST_LEARNING = 2_000


def run_command(line):
    program, *words = shlex.split(line, comments=True)
    if "--learning" in words:
        assert set(words) - {"speed", "--learning", "--json"} <= set(PARTS)  # tests/studies runs each part.
    elif program == "card-envs":
        words += SHORTER.get(words[0], "").split()
        if words[0] == "evaluate" and {"--text", "--history"} & set(words):
            words += ["--episodes", "3"]
        if words[0] == "benchmark" and words[1] in SHIPPED:
            # The cluster has a test of its own, in a network namespace.
            words = [*(words[: words.index("--ray")] if "--ray" in words else words), "--report-only"]
        if words[0] == "rank" and words[1:] and not words[1].startswith("--"):
            words = [*(words[: words.index("--ray")] if "--ray" in words else words), *TINY_RANKING.split()]
        assert main(words) == 0, line
    elif program == "make":
        subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
    elif program == "cp":
        shutil.copy(*words)
    elif program == "pip":
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
        assert set(re.findall(r"\w+", "".join(re.findall(r"\.\[(.*?)\]", line)))) <= extras.keys(), line
    elif program == "python" and words[0].startswith("examples/"):
        assert Path(words[0]).is_file(), line  # It needs a library of its own: see `make test-trainers`.
    else:  # A study takes minutes. Their parts are run in tests/studies.
        assert (program, words[0]) == ("python", "-m"), line
        subprocess.run([sys.executable, *words, "--help"], check=True, capture_output=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, cli, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setattr("gymnasium.envs.registration.registry", registry := dict(gym.registry))
    monkeypatch.setattr("gymnasium.registry", registry)
    monkeypatch.setattr(window, "_UNSEEN_DRIVERS", ())
    monkeypatch.setattr(window.Window, "next_event", lambda self, wait_ms: window.Event("close"))
    monkeypatch.setattr("card_experiments.ranking.cost._ROUNDS", 1)
    set_up = BaseAlgorithm._setup_learn
    monkeypatch.setattr(
        BaseAlgorithm,
        "_setup_learn",
        lambda self, steps, *rest: set_up(self, min(steps, LONGEST_LEARNING), *rest),
    )
    names = {}
    for language, code in FENCE.findall(page.read_text(encoding="utf-8")):
        if named := FILE_NAME.match(code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif language == "sh":
            for line in code.splitlines():
                run_command(line)
        elif language == "json":
            Path("example.json").write_text(code, encoding="utf-8")
            run_command("card-envs replay example.json --check")
        else:
            assert language in NOT_EXAMPLES, f"no test runs this example:\n{code}"
