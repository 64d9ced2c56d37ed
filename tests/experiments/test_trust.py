"""No file runs code unless the user says so."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from card_agents import load
from card_agents.user_input.trust import is_users
from card_envs import InputError
from card_experiments.training import train

MARKER = "from pathlib import Path\nPath('ran').touch()\nfrom support.toy_envs import Tiny\n"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    train("Lottery", steps=10, out=folder, network="support.toy_envs:Tiny", config={"num_envs": 2})
    return folder


@pytest.fixture
def edit(cli, finished, tmp_path):
    """Edits the config of a colleague's run, which came with a module. The folder is not on sys.path."""
    sys.path.remove(str(tmp_path))
    shutil.copytree(finished, "run")
    Path("theirs.py").write_text(MARKER)
    stored = json.loads(Path("run/config.json").read_text())
    return lambda **changes: Path("run/config.json").write_text(json.dumps(stored | changes))


@pytest.mark.parametrize(
    "change",
    [
        {"network": "theirs:Tiny"},
        {"agent": "core", "network": None, "core": "theirs:Tiny"},
        {"network": "card_agents.networks.core:CoreNetwork", "network_settings": {"core": "theirs:Tiny"}},
        {"env": "theirs:CardEnvs/Lottery-v0"},
        {"options": {"game": "theirs:GAME"}},
        {"options": {"game": "theirs.GAME"}},
        {"options": {"game": "unittest.__main__"}},
        {"options": {"Opponents": ["random", "theirs:Tiny"]}},
        {"curriculum": [{"share": 0.5, "options": {"opponents": "theirs:Tiny"}}]},
        # Modules that every program has imported are not the user's.
        {"options": {"opponents": "os:abort"}},
        {"options": {"opponents": "torch:save"}},
        {"options": {"opponents": "support.toy_envs:torch.save"}},
        {"options": {"opponents": "card_agents.networks.mlp:nn.torch.load"}},
        {"options": {"opponents": "card_agents.networks.mlp:Sequence"}},
        {"options": {"opponents": "card_agents.system.files:write_atomically"}},
    ],
)
def test_a_config_runs_nothing_by_default(cli, edit, change):
    edit(**{"network": "mlp", "network_settings": {}} | change)
    for words in ("--config run/config.json", "--resume --out run", "--resume --out run --untrusted"):
        assert "add --trust" in cli.refusal(f"train Lottery {words}")
    assert not Path("ran").exists()


def test_a_runs_module_is_imported_only_with_trust(cli, edit):
    edit(network="theirs:Tiny")
    for line in (
        "evaluate Lottery run",
        "evaluate Lottery random --set opponents=run",
        "train Lottery --init run",
    ):
        assert "would run theirs:Tiny" in cli.refusal(line)
    with pytest.raises(InputError, match="trust=True"):
        load("run", "Lottery")
    assert not Path("ran").exists()
    cli.text("evaluate Lottery run --episodes 3 --trust")
    assert Path("ran").exists()


def test_a_module_that_the_program_has_imported_needs_no_trust(cli, edit, monkeypatch):
    Path("imported.py").write_text("from support.toy_envs import Tiny\nclass Mine(Tiny): pass")
    monkeypatch.syspath_prepend(".")
    __import__("imported")
    edit(network="imported:Mine")
    assert type(load("run", "Lottery").network).__name__ == "Mine"


def test_a_typed_module_and_its_own_imports_are_found_here_and_no_stray_file_is(cli, edit):
    Path("its_helper.py").write_text("FIRST = 0")
    Path("typed.py").write_text(
        "import importlib.util\n"
        "def play(obs, mask):\n"
        "    from its_helper import FIRST\n"
        "    assert importlib.util.find_spec('theirs') is None\n"  # As libraries look for extras.
        "    return FIRST\n"
    )
    Path("no_init").mkdir()
    Path("no_init/inner.py").write_text("from typed import play")
    for name in ("no_init.inner:play", "typed:play"):
        assert cli.json(f"evaluate Lottery {name} --episodes 2")[0]["agent"] == name
    assert not Path("ran").exists()


@pytest.mark.parametrize("folder", [".local/lib/python3.11/site-packages", "lib/python3/dist-packages"])
def test_a_library_is_not_the_users_own_code_wherever_it_is_installed(tmp_path, folder):
    assert is_users("library", tmp_path / "library.py")
    assert not is_users("library", tmp_path / folder / "library.py")
