"""The package as users install it, away from the checkout. Its dependencies are those already here."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
PACKAGES = ("card_envs", "card_agents", "card_experiments")


def run(*command, **keywords):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files(site):
    return {
        path.relative_to(site)
        for name in PACKAGES
        for path in (site / name).rglob("*.*")
        if "__pycache__" not in path.parts
    }


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", folder / "site", *folder.glob("*.whl"))
    return folder / "site"


def test_from_a_wheel_it_trains_evaluates_and_loads_pretrained_without_writing_to_itself(site, tmp_path):
    script = f"""
import card_agents, card_envs, card_experiments.cli
assert all(each.__file__.startswith({str(site)!r}) for each in (card_agents, card_envs, card_experiments))
for line in ("train Lottery --steps 1 --episodes 0 --out run", "benchmark --report-only"):
    assert card_experiments.cli.main(line.split()) == 0
print()
card_experiments.cli.main("evaluate Lottery run pretrained --episodes 5000 --json".split())
"""
    # Root can write to a read-only install, so a file stands in the way of each cache folder instead.
    for folder in [path for name in PACKAGES for path in (site / name).rglob("") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "no-cache").touch()
    before = set(site.rglob("*"))
    places = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "no-cache")}
    printed = run(sys.executable, "-c", script, cwd=tmp_path, env=os.environ | places)
    untrained, pretrained = json.loads(printed.rpartition("\n\n")[2])
    assert untrained["score"]["mean"] < 0.5 < pretrained["score"]["mean"]
    assert set(site.rglob("*")) == before


def test_a_wheel_holds_every_file_of_the_packages_such_as_weights_and_published_results(site):
    in_checkout = files(ROOT) | files(ROOT / "agents") | files(ROOT / "experiments")
    assert files(site) == {path for path in in_checkout if not path.name.startswith(".")}
    assert any("published" in path.parts and path.suffix != ".py" for path in files(site))


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_a_git_url_installs_the_same_files(site, tmp_path):
    source = tmp_path / "source"
    for name in ("card_envs", "agents", "experiments"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for words in (
        "init",
        "add .",
        "-c user.name=test -c user.email=test@example.invalid commit --no-gpg-sign -m all",
    ):
        run("git", *words.split(), cwd=source)
    run(*PIP, "install", *OFFLINE, "--target", tmp_path / "site", f"git+{source.as_uri()}")
    assert files(tmp_path / "site") == files(site)
    assert (tmp_path / "site" / "bin" / "card-envs").exists()
