import ast
from importlib import import_module
from pathlib import Path

import pytest

from card_envs.authoring import check_game
from support.suite import over

ROOT = Path(__file__).parents[2]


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


@over([f"CardEnvs/{name}-v0" for name in ("ConcentrationOverwrite", "Menagerie", "Lottery", "CardLottery")])
def test_our_games_pass_the_checks_that_we_ship(env_id):
    assert set(check_game(env_id, steps=60).values()) == {"passed"}
