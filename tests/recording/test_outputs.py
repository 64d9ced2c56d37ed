"""`play`, `record` and `replay` lose nothing that the user had."""

from pathlib import Path

import pytest

from card_envs.rendering import window
from card_experiments.cli import main

RECORD = "record ConcentrationSmall expert --set ranks=2 --width 160 --seconds 1"


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("kind", ["json", "gif"])
def test_an_earlier_file_is_kept_under_a_number_unless_it_is_the_same(cli, capsys, kind):
    written = []
    for seed in (0, 0, 1, 2):
        assert main(f"{RECORD} --start 1 --seed {seed} --out a.{kind}".split()) == 0
        written.append(files()[f"a.{kind}"])
    assert files() == {f"a.1.{kind}": written[0], f"a.2.{kind}": written[2], f"a.{kind}": written[3]}
    assert f"the earlier a.{kind} is kept as a.2.{kind}" in capsys.readouterr().err


def test_a_person_who_leaves_at_once_does_not_lose_their_last_game(cli, monkeypatch):
    monkeypatch.setattr(window, "_UNSEEN_DRIVERS", ())
    monkeypatch.setattr(window.Window, "next_event", lambda self, wait_ms: window.Event("close"))
    finished = cli.json(f"{RECORD} --out game.json")
    cli.text("play ConcentrationSmall --out game.json")
    assert cli.json("replay game.1.json") == finished and not cli.json("replay game.json")["finished"]


@pytest.mark.parametrize("command", [RECORD, "play Lottery", "replay game.json"])
def test_another_kind_of_json_file_is_left_alone(cli, command):
    Path("config.json").write_text('{"seed": 1}')
    assert "exists and is not a replay" in cli.refusal(f"{command} --out config.json")
    assert files() == {"config.json": b'{"seed": 1}'}


def test_an_interrupted_picture_changes_no_file(cli, monkeypatch):
    def interrupted(file, frames, samples):
        file.write(b"GIF89a")
        raise KeyboardInterrupt

    Path("a.gif").write_bytes(b"mine")
    monkeypatch.setattr("card_experiments.recording.pictures.write_gif", interrupted)
    assert main(f"{RECORD} --out a.gif".split()) == 130
    assert files() == {"a.gif": b"mine"}
