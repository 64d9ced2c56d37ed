import ast
import inspect
import re
import subprocess
import sys
from importlib import import_module

import pytest

from support.doc_tables import ROOT

PUBLIC = [
    "card_envs",
    "card_envs.authoring",
    "card_envs.authoring.drawing",
    "card_agents",
    "card_experiments",
]


def test_the_site_builds_without_a_warning_and_has_every_page_and_public_name(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "WARNING" not in done.stderr, done.stderr
    anchors = set(
        re.findall(r'id="([\w.]+)"', "".join(path.read_text() for path in tmp_path.glob("reference/*.html")))
    )
    documented = {anchor.rpartition(".")[2] for anchor in anchors}
    for module in map(import_module, PUBLIC):
        assert {
            name for name in module.__all__ if callable(getattr(module, name)) and name[0] != "_"
        } - documented <= {"Array", "Columns", "Point", "Record", "Rect", "TOKEN", "View"}


@pytest.mark.parametrize("module", PUBLIC)
def test_everything_public_has_a_docstring(module):
    module, missing = import_module(module), []
    for name in module.__all__:
        found = getattr(module, name)
        if (inspect.isclass(found) or inspect.isfunction(found)) and found.__module__.startswith("card_"):
            missing += [] if ast.get_docstring(ast.parse(inspect.getsource(found)).body[0]) else [name]
            members = (key for key, each in vars(found).items() if inspect.isfunction(each) and key[0] != "_")
            missing += [f"{name}.{key}" for key in members if not inspect.getdoc(getattr(found, key))]
    assert missing == []
