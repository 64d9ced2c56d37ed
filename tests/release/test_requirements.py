"""What the package says that it needs."""

import sys

import pytest

import card_envs
from card_envs.errors import EXTRAS, MissingExtraError, require
from support import floors


def test_every_requirement_has_a_floor_and_every_extra_is_known_to_the_errors():
    assert "gymnasium" in {floors.floor(each).partition("==")[0] for each in floors.requirements()}
    assert floors.PROJECT["optional-dependencies"].keys() - {"dev"} == EXTRAS.keys()


def test_plain_pygame_is_not_taken_for_pygame_ce(tmp_path, monkeypatch):
    require("render", "drawing")
    (tmp_path / "pygame").mkdir()
    (tmp_path / "pygame" / "__init__.py").write_text("print('pygame 2.6.1')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pygame", raising=False)
    with pytest.raises(MissingExtraError, match="pip uninstall pygame"):
        require("render", "drawing")


@pytest.mark.parametrize("extra", ["gymnax", "jax", "tianshou"])
def test_a_way_in_names_its_missing_extra(extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(MissingExtraError, match=rf'pip install "\.\[{extra}\]"'):
        getattr(card_envs, f"make_{extra}")("Lottery")
