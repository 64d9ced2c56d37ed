import ast
import pickle
from importlib import import_module

import gymnasium as gym
import pytest

from card_envs import compat
from card_envs.authoring import check_game
from card_envs.registry import describe
from card_experiments import evaluate
from support.doc_tables import ROOT
from support.suite import every_batched_id


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module or ""
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("game", ["card_lottery", "concentration", "lottery", "menagerie"])
def test_our_games_import_nothing_of_ours_but_authoring(game):
    used = {name for path in (ROOT / "card_envs" / "games" / game).glob("*.py") for name in imports(path)}
    ours = {
        name for name in used if name.startswith("card_") and not name.startswith(f"card_envs.games.{game}")
    }
    assert ours == {"card_envs.authoring", "card_envs.authoring.drawing"}


@pytest.mark.parametrize("name", ["card_envs.authoring", "card_envs.authoring.drawing"])
def test_every_public_constant_is_explained(name):
    module = import_module(name)
    for each in module.__all__:
        value = getattr(module, each)
        is_defined_by_us = hasattr(value, "__qualname__") and value.__module__.startswith("card_envs")
        assert is_defined_by_us or f"`{each}`" in module.__doc__, each


def test_no_source_file_uses_an_old_name():
    sources = (path for top in ("card_envs", "agents", "experiments") for path in (ROOT / top).rglob("*.py"))
    assert not {name for path in sources for name in imports(path)} & compat.MOVED.keys()


@every_batched_id
def test_our_games_pass_the_checks_that_we_ship(env_id):
    assert set(check_game(env_id, steps=60).values()) == {"passed"}


def test_a_game_that_was_written_for_the_first_release_still_runs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tests" / "fixtures" / "games")
    env = gym.make("high_low:Example/HighLow-v0", guesses=2, render_mode="ansi")
    env.reset(seed=0, options={"decks": [["5C", "KH", "AS"]]})
    assert env.render() == "5 on top, 2 guesses left" and env.step(1)[1] == 0.5
    assert evaluate("expert", "Example/HighLow-v0", 200)["return"]["low"] > 0.7


def test_old_paths_lead_to_the_same_objects_as_in_a_stored_model():
    fields = describe("Lottery").fields("tokens")
    stored = pickle.dumps(fields, protocol=0).replace(b"engine.definition.fields", b"engine.fields")
    assert b"card_envs.engine.fields" in stored and repr(pickle.loads(stored)) == repr(fields)
    assert all(import_module(old).__name__ == old for old in compat.MOVED)
