"""Every example on a page is run, in order, in one empty folder. Long commands get a token budget."""

import re
import shutil
from pathlib import Path

import gymnasium as gym
import pytest
from stable_baselines3.common.base_class import BaseAlgorithm

from card_envs.rendering import window
from support.doc_tables import PAGES, ROOT, page_name
from support.example_commands import run_line, tiny_rank

FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# (\w+\.(?:py|toml))\n")
NOT_EXAMPLES = ("text", "py", "ini")  # Output, and listings of files that are generated from the files.
LONGEST_LEARNING = 256


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_the_examples_run(page, cli, monkeypatch, saved_figures):
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setattr("gymnasium.envs.registration.registry", registry := dict(gym.registry))
    monkeypatch.setattr("gymnasium.registry", registry)
    monkeypatch.setattr(window, "_UNSEEN_DRIVERS", ())
    monkeypatch.setattr(window.Window, "next_event", lambda self, wait_ms: window.Event("close"))
    monkeypatch.setattr("card_experiments.rank", tiny_rank, raising=False)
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
                run_line(line)
        elif language == "json":
            Path("example.json").write_text(code, encoding="utf-8")
            run_line("card-envs replay example.json --check")
        else:
            assert language in NOT_EXAMPLES, f"no test runs this example:\n{code}"
