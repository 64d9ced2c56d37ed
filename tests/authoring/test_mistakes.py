"""Each mistake that an author can make is named, at registration or by `check_game`."""

import itertools
import shutil
from importlib import import_module, invalidate_caches

import gymnasium as gym
import pytest

from card_envs import InputError
from card_envs.authoring import check_game
from card_experiments import evaluate
from card_experiments.commands.shared.id_summary import summary_of
from support.doc_tables import ROOT

NUMBERS = itertools.count()


@pytest.fixture
def kuhn_with(tmp_path, monkeypatch):
    """Registers a copy of the example in which one file is changed, or with no `old` text removed."""
    monkeypatch.syspath_prepend(tmp_path)

    def changed(file, old=None, new=None):
        name = f"kuhn_{next(NUMBERS)}"
        shutil.copytree(
            ROOT / "examples" / "kuhn_poker",
            package := tmp_path / name,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        for path, before, after in (
            (package / "__init__.py", "KuhnPoker-v0", f"{name}-v0"),
            (package / file, old, new),
        ):
            if before is None:
                path.unlink()
            else:
                assert before in path.read_text()
                path.write_text(path.read_text().replace(before, after))
        invalidate_caches()
        import_module(name)
        return f"Example/{name}-v0"

    return changed


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("rules.py", None, None, r"has no module kuhn_\d+\.rules"),
        ("rules.py", "def advance", "def play", r"rules has no advance\(state, options, actions, rewards\)"),
        ("rules.py", "def attends", "def attend", "is attend a misspelling"),
        ("rules.py", "STATE = ", "RECORD = ", "rules has no STATE"),
        (
            "rules.py",
            "options: Record, chosen: Record",
            "chosen: Record",
            r"deal must be a function of \(state,",
        ),
        ("players.py", "def roster", "def rooster", "is rooster a misspelling"),
        ("truth.py", "def redeal", "def re_deal", "is re_deal a misspelling"),
        ("__init__.py", "KuhnOptions)", 'KuhnOptions, {"pot": "Chips."})', "rules has no measure"),
    ],
)
def test_registration_names_a_missing_or_misspelt_part(kuhn_with, file, old, new, message):
    with pytest.raises(InputError, match=message):
        kuhn_with(file, old, new)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("rules.py", '("moves", np.int8, (3,))', '("moves", np.int8, (2,))', "bounds check: index 2 is out"),
        (
            "rules.py",
            "state.deck[seat] - JACK",
            "state.deck[seat]",
            r"bounds check: field card is \[\d+\], outside 0..2",
        ),
        ("rules.py", "mask[WAIT] = seat != state.mover", "pass", "bounds check: legal gives seat"),
        (
            "rules.py",
            "    for move in range(3):",
            "    state.mover += 1\n    for move in range(3):",
            "observe changes",
        ),
        ("players.py", "else PASS", "else WAIT", "chose the illegal action 2"),
        (
            "rules.py",
            "state.deck[seat] - JACK",
            "state.deck[1 - seat] - JACK",
            "leaks check: .* card depends",
        ),
    ],
)
def test_check_game_names_a_broken_promise(kuhn_with, file, old, new, message):
    with pytest.raises(InputError, match=message):
        check_game(kuhn_with(file, old, new), steps=40)


COIN = """
from dataclasses import dataclass
from card_envs.authoring import Game, Options, category, integer, option, register

@dataclass(frozen=True)
class CoinOptions(Options):
    tosses: int = option(3, integer(1, 9), "Tosses in a game.")
    def fields(self): return [category("coin", 2, "The side that is up.")]
    def action_names(self, seat): return ["heads", "tails", "wait"]

GAME = Game("Coin", __name__, CoinOptions)
register("Example/Coin-v0", game=f"{__name__}:GAME")
"""
COIN_RULES = """
import numpy as np
from card_envs.authoring import CARDS, below, compiled, state_record

STATE = state_record(("coin", np.int64), ("tossed", np.int64))

@compiled
def deal(state, options, chosen): state.coin = below(state.streams, CARDS, 2)
@compiled
def finished(state, options, seat): return state.tossed == options.tosses
@compiled
def legal(state, options, seat, mask): mask[0] = mask[1] = 1
@compiled
def observe(state, options, seat, observation): observation[options.at.coin] = state.coin
@compiled
def advance(state, options, actions, rewards):
    rewards[0], state.tossed = actions[0] == state.coin, state.tossed + 1
"""


def test_a_solitaire_game_needs_only_its_options_and_five_rules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "coin").mkdir()
    (tmp_path / "coin" / "__init__.py").write_text(COIN)
    (tmp_path / "coin" / "rules.py").write_text(COIN_RULES)
    invalidate_caches()
    outcomes = check_game("coin:Example/Coin-v0", steps=20)
    assert outcomes.pop("leaks").startswith("skipped") and set(outcomes.values()) == {"passed"}
    assert [option["name"] for option in summary_of("Example/Coin-v0")["options"]] == ["tosses"]
    assert evaluate(lambda obs, mask: int(obs[1]), "Example/Coin-v0", 10, tosses=5)["return"]["mean"] == 5
    del gym.registry["Example/Coin-v0"]
