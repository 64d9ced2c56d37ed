"""`analyse` and `card-envs analyse`, for any game and any kind of agent."""

import csv
import json
import re
import runpy
import shutil
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO

import card_envs
from card_agents.pretrained import pretrained_folder
from card_envs import InputError
from card_envs.engine.definition.game import Game
from card_envs.registry import describe
from card_experiments import analyse, evaluate
from card_experiments.analysis import save_analyses
from support.suite import every_batched_id

ROOT = Path(__file__).parents[2]
SMALL = "CardEnvs/ConcentrationSmall-v0"


def rows_of(folder):
    with Path(folder, "decisions.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def files_of(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def run_like(env_id, folder, **changes):
    """A copy of the shipped agent, with another config."""
    shutil.copytree(pretrained_folder(env_id, {}), folder)
    path = Path(folder, "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@every_batched_id
def test_it_logs_the_games_that_evaluate_scores_and_all_that_it_holds_is_documented(env_id):
    options = {"max_flips": 40} if "Menagerie" in env_id else {}
    analysis = analyse("expert", env_id, 5, seed=3, **options)
    assert analysis.figures["return"] == pytest.approx(evaluate("expert", env_id, 5, 3, **options)["return"])
    decisions, page = analysis.decisions, (ROOT / "docs" / "analysis.md").read_text(encoding="utf-8")
    page += "".join(path.read_text().split('"""')[1] for path in game_folder(env_id).glob("*analysis.py"))
    assert decisions["best"].all() and (decisions["legal_actions"] > 1).all()
    assert (np.diff(10**6 * decisions["episode"] + decisions["step"]) > 0).all()
    assert {column.shape for column in decisions.values()} == {decisions["episode"].shape}
    assert set(decisions["episode"]) == set(range(5)) and analysis.curves
    assert [name for name in (*decisions, *analysis.figures) if f"`{name}`" not in page] == []
    json.dumps(analysis.summary(), allow_nan=False)


def game_folder(env_id):
    return Path(describe(env_id).game.module("analysis").__file__).parent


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
    assert summary == json.loads(Path("out/summary.json").read_text()) and summary["format"] == 2
    assert {path.stem for path in Path("out").glob("*.png") if path.stat().st_size > 10_000} == pictures
    assert {path.stem for path in Path("out").glob("*.pdf") if path.read_bytes()[:4] == b"%PDF"} == pictures
    rows = rows_of("out")
    assert len(rows) == summary["decisions"]
    assert np.mean([int(row["best"]) for row in rows]) == pytest.approx(
        summary["figures"]["agreement"]["mean"]
    )


def test_every_kind_of_agent(cli):
    Path("mine.py").write_text("def first(obs, mask):\n    return int(mask.argmax())\n")
    MaskablePPO("MlpPolicy", gym.make(SMALL), seed=0).save("model.zip")
    agents = ["mine:first", "model.zip", str(pretrained_folder(SMALL, {}))]
    summaries = cli.json(f"analyse {SMALL} {' '.join(agents)} --episodes 3 --out out")
    assert summaries == json.loads(Path("out/summary.json").read_text())
    for agent, summary in zip(agents, summaries, strict=True):
        assert summary["figures"]["return"] == pytest.approx(evaluate(agent, SMALL, 3)["return"])
    assert list(Counter(row["agent"] for row in rows_of("out")).items()) == [
        (name, summary["decisions"])
        for name, summary in zip(["mine:first", "model.zip", "ConcentrationSmall-v0"], summaries, strict=True)
    ]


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
    assert "at most 1,000,000" in analyse("greedy", "Concentration", 1, decks=2).notes[0]
    assert "simulated clock, with latency_ms" in cli.refusal("analyse MenagerieRealTime expert --out other")
    assert "unknown option 'seed'" in cli.refusal("analyse Lottery expert --set seed=1 --out other")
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
    assert len(analysis.save(tmp_path)) == 6


def test_it_replaces_its_own_files_and_no_others(cli):
    cli.text("analyse CardLottery lowest --episodes 2 --out out")
    Path("out/mine.png").write_text("mine")
    cli.text("analyse Lottery expert --episodes 2 --out out")
    assert {path.name for path in Path("out").glob("*.p*")} == {"mine.png", "stakes.png", "stakes.pdf"}
    Path("out/agreement.png").write_text("mine, under a name that was once ours")
    before = files_of("out")
    assert "not written by card-envs" in cli.refusal("analyse CardLottery lowest --episodes 2 --out out")
    assert files_of("out") == before
    assert "cannot write" in cli.refusal("analyse Lottery expert --out out/agreement.png")


def test_an_analysis_of_format_1_is_replaced_whole_and_other_results_are_left_alone(cli):
    old = ["decisions.csv", "forgetting.png", "regret.png", "summary.json"]
    for folder, names in (("old", old), ("benchmark", ["curves.png", "report.md", "scores.csv"])):
        Path(folder).mkdir()
        for name in (*names, ".card-envs-files"):
            Path(folder, name).write_text("\n".join(names))
    cli.text("analyse CardLotteryBanker even --episodes 2 --out old")
    assert {path.name for path in Path("old").glob("*.png")} == {"prizes.png"}
    before = files_of("benchmark")
    assert "other results, such as report.md" in cli.refusal("analyse Lottery expert --out benchmark")
    assert files_of("benchmark") == before


def test_a_failure_while_drawing_leaves_the_earlier_analysis_whole(tmp_path, monkeypatch):
    def interrupt(*arguments, **keywords):
        raise KeyboardInterrupt

    analyse("expert", "Lottery", 2).save(tmp_path)
    before = files_of(tmp_path)
    monkeypatch.setattr(Figure, "savefig", interrupt)
    with pytest.raises(KeyboardInterrupt):
        analyse("random", "Lottery", 2).save(tmp_path)
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("names", [[r"$\frac$ a$b"], [r"$\frac$", "_mine", "=1+1"]])
def test_a_name_stays_text_and_the_legend_covers_no_panel(names, tmp_path, monkeypatch):
    drawn, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda figure, *a, **k: (save(figure, *a, **k), drawn.append(figure))
    )
    save_analyses(dict.fromkeys(names, analyse("random", "CardLotteryBanker", 12)), tmp_path)
    picture, (legend,) = drawn[0], drawn[0].legends
    picture.draw_without_rendering()
    assert not any(legend.get_window_extent().overlaps(axes.get_window_extent()) for axes in picture.axes)
    if len(names) == 1:
        assert picture.get_suptitle().startswith(f"{names[0]} on CardLotteryBanker-v0: 12 deals")
    else:
        assert [text.get_text() for text in legend.get_texts()] == names
        assert {row["agent"] for row in rows_of(tmp_path)} == {r"$\frac$", "_mine", "'=1+1"}


def test_analyses_of_different_deals_do_not_share_a_picture(tmp_path):
    with pytest.raises(InputError, match="same game and deals"):
        save_analyses({str(seed): analyse("random", "Lottery", 2, seed) for seed in (0, 1)}, tmp_path)


def test_a_run_brings_its_options_to_every_agent_unless_told_otherwise(cli):
    run_like(SMALL, "three", options={"ranks": 3, "max_turns": 9})
    run_like(SMALL, "two", options={"ranks": 2, "max_turns": 9})
    assert analyse("three", SMALL, 2).context["options"] == {"ranks": 3, "max_turns": 9}
    assert analyse(Path("three"), SMALL, 2, ranks=2).decisions["legal_actions"].max() == 8
    assert analyse("three", "Concentration", 1).context["options"] == {}
    assert "--set ranks=" in cli.refusal(f"analyse {SMALL} three two --out out")
    said = cli.text(f"analyse {SMALL} expert three two --set ranks=2 --episodes 2 --out out")
    assert "with max_turns=9, ranks=2" in said and max(int(row["action"]) for row in rows_of("out")) == 7


def test_the_options_of_a_run_import_nothing_unless_it_is_trusted(cli):
    Path("rival.py").write_text(
        "open('ran', 'w').close()\n\ndef first(obs, mask):\n    return int(mask.argmax())\n"
    )
    run_like("ConcentrationDuel", "run", options={"opponents": "rival:first", "ranks": 2})
    line = "analyse ConcentrationDuel run --episodes 2 --out out"
    assert "trust" in cli.refusal(line) and not Path("ran").exists()
    assert cli.json(f"{line} --trust")["options"]["opponents"] == "rival:first" and Path("ran").exists()


def test_untrusted_files_are_refused(tmp_path):
    run_like(SMALL, tmp_path / "run", network="theirs:Network")
    with pytest.raises(InputError, match="trust"):
        analyse(tmp_path / "run", SMALL, 1)


def test_the_determinised_search_beats_forgetful_with_public_names_alone():
    path = ROOT / "examples" / "determinised_search.py"
    assert not re.search(r"\._|\.batch|card_envs\.", path.read_text())
    returns = runpy.run_path(path)["play"](games=70)
    assert returns.mean() > 2 * returns.std() / np.sqrt(len(returns))


def test_the_linear_probe_reads_the_cards_that_were_shown_and_no_others():
    shown, never_shown = runpy.run_path(ROOT / "examples" / "linear_probe.py")["probe"](tables=600)
    assert shown > 0.3 and never_shown == pytest.approx(1 / 13, abs=0.025)
