"""`analyse` and `card-envs analyse`, for any game and any kind of agent."""

import csv
import json
import re
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import card_envs
from card_agents.pretrained import pretrained_folder
from card_envs import InputError
from card_envs.engine.definition.game import Game
from card_experiments import analyse, evaluate
from support.doc_tables import ROOT
from support.suite import every_batched_id

SMALL = "CardEnvs/ConcentrationSmall-v0"


@every_batched_id
def test_it_logs_the_games_that_evaluate_scores_and_the_page_names_all_that_it_holds(env_id):
    options = {"max_flips": 40} if "Menagerie" in env_id else {}
    analysis = analyse("expert", env_id, 5, seed=3, **options)
    assert analysis.figures["return"] == pytest.approx(evaluate("expert", env_id, 5, 3, **options)["return"])
    decisions, page = analysis.decisions, (ROOT / "docs" / "analysis.md").read_text(encoding="utf-8")
    assert decisions["best"].all() and (decisions["legal_actions"] > 1).all()
    assert (np.diff(10**6 * decisions["episode"] + decisions["step"]) > 0).all()
    assert {column.shape for column in decisions.values()} == {decisions["episode"].shape}
    assert set(decisions["episode"]) == set(range(5)) and analysis.curves
    assert [name for name in (*decisions, *analysis.figures) if f"`{name}`" not in page] == []
    json.dumps(analysis.summary(), allow_nan=False)


@pytest.mark.parametrize(
    ("line", "pictures"),
    [
        ("ConcentrationSmall forgetful-2", {"forgetting", "regret"}),
        ("MenagerieReflex pretrained", {"reaction-times", "speed-accuracy"}),
        ("Lottery abstain", {"stakes"}),
        ("CardLottery lowest --set players=3", {"agreement"}),
        ("CardLotteryBanker even", {"prizes"}),
    ],
)
def test_the_command_writes_the_log_and_the_games_pictures(cli, line, pictures):
    summary = cli.json(f"analyse {line} --episodes 20 --out out")
    assert summary == json.loads(Path("out/summary.json").read_text()) and summary["format"] == 1
    assert {path.stem for path in Path("out").glob("*.png") if path.stat().st_size > 10_000} == pictures
    with open("out/decisions.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == summary["decisions"]
    assert np.mean([int(row["best"]) for row in rows]) == pytest.approx(
        summary["figures"]["agreement"]["mean"]
    )


def test_every_kind_of_agent(cli):
    Path("mine.py").write_text("def first(obs, mask):\n    return int(mask.argmax())\n")
    MaskablePPO("MlpPolicy", gym.make(SMALL), seed=0).save("model.zip")
    for agent in ("mine:first", "model.zip", pretrained_folder(SMALL, {})):
        found = cli.json(f"analyse {SMALL} {agent} --episodes 3 --out out")["figures"]["return"]
        assert found == pytest.approx(evaluate(str(agent), SMALL, 3)["return"])


def test_an_illegal_action_is_logged_as_what_replaced_it():
    decisions = analyse(lambda obs, mask: 16, SMALL, 2, mask_in_observation=True).decisions
    assert decisions["illegal"].all() and (decisions["action"] < 16).all()
    assert not np.isnan(decisions["regret"]).any()


def test_more_episodes_than_tables_and_policy_opponents():
    rival = card_envs.scripted("expert", "Lottery", rounds=2)
    analysis = analyse("random", "Lottery", 1030, rounds=2, opponents=rival)
    assert np.array_equal(analysis.decisions["episode"], np.arange(1030).repeat(2))
    assert np.array_equal(analysis.decisions["reward"][1::2], analysis.episodes["return"])


def test_it_says_what_it_cannot_do(cli):
    said = cli.text(f"analyse {SMALL} greedy --set players=3 --episodes 3 --out out")
    assert "no regret, since the exact solver takes one or two players" in said
    assert Path("out/decisions.csv").read_text().splitlines()[1].endswith(",,,")
    assert "this large" in analyse("greedy", "Concentration", 1, decks=2).notes[0]
    assert "wall clock" in cli.refusal("analyse MenagerieRealTime expert --out other")
    assert "1..20,000" in cli.refusal("analyse Lottery expert --episodes 20001 --out other")
    assert "unknown agent" in cli.refusal("analyse Lottery nobody --out other") and not Path("other").exists()


def test_a_game_that_brings_no_analysis_gets_the_shared_columns(cli, monkeypatch):
    monkeypatch.setattr(Game, "offers", lambda game, module, part: False)
    said = cli.text("analyse Lottery expert --episodes 3 --out plain")
    assert "no columns and no pictures" in said and "no regret" in said
    header = Path("plain/decisions.csv").read_text().splitlines()[0]
    assert header == "episode,step,action,action_name,illegal,reward,legal_actions"


def test_an_episode_without_a_choice_gives_an_empty_log(tmp_path):
    analysis = analyse("expert", "ConcentrationStudy", 2, max_episode_steps=3)
    assert len(analysis.decisions["regret"]) == 0 and analysis.figures["partners_missed"] is None
    assert len(analysis.save(tmp_path)) == 4


def test_it_replaces_its_own_files_and_no_others(cli):
    for _ in range(2):
        cli.text("analyse Lottery expert --episodes 2 --out out")
    Path("out/agreement.png").write_text("mine")
    before = Path("out/decisions.csv").read_text()
    assert "not written by card-envs" in cli.refusal("analyse CardLottery lowest --episodes 2 --out out")
    assert Path("out/agreement.png").read_text() == "mine" and Path("out/decisions.csv").read_text() == before
    assert "cannot write" in cli.refusal("analyse Lottery expert --out out/agreement.png")


def test_untrusted_files_are_refused(tmp_path):
    folder = pretrained_folder(SMALL, {})
    config = json.loads((folder / "config.json").read_text()) | {"network": "theirs:Network"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "weights.safetensors").write_bytes((folder / "weights.safetensors").read_bytes())
    with pytest.raises(InputError, match="not trusted"):
        analyse(tmp_path, SMALL, 1, trust=False)


def test_the_determinised_search_beats_forgetful_with_public_names_alone():
    path = ROOT / "examples" / "determinised_search.py"
    assert not re.search(r"\._|\.batch|card_envs\.", path.read_text())
    returns = runpy.run_path(path)["play"](games=70)
    assert returns.mean() > 2 * returns.std() / np.sqrt(len(returns))


def test_the_linear_probe_reads_the_cards_that_were_shown_and_no_others():
    shown, never_shown = runpy.run_path(ROOT / "examples" / "linear_probe.py")["probe"](tables=600)
    assert shown > 0.3 and never_shown == pytest.approx(1 / 13, abs=0.025)
