import csv
import json
import shutil
import tomllib
from pathlib import Path

import pytest
from torch import nn

import card_experiments
from card_agents import load
from card_agents.cores import CORES, MODELS
from card_experiments.ranking import climbs, pictures, protocol, published, report, tables
from card_experiments.ranking.climbs import Climb
from card_experiments.ranking.models import entrants, family
from card_experiments.ranking.protocol import BUDGETS, DEFAULT_LADDERS, LABELS, LADDERS, REWARDS
from support.doc_tables import ROOT

TINY = "--ladder tracking --steps 200 --seeds 1 --episodes 10 --workers 1 --out out"
EARLIER = ROOT / "tests" / "fixtures" / "rankings" / "version-1"


@pytest.fixture(autouse=True)
def one_rate(monkeypatch, saved_figures):
    for name, value in {"LEARNING_RATES": [1e-3], "TUNING_SEEDS": 1, "_MOST_GROWTH": 1}.items():
        monkeypatch.setattr(climbs, name, value)


def stamps():
    return {path.name: path.stat().st_mtime_ns for path in Path("out/cells").iterdir()}


def test_a_users_core_is_ranked_once_and_again_when_its_code_changes(cli):
    shutil.copy(ROOT / "examples/my_core.py", "ranked_core.py")
    (mine,) = cli.json(f"rank ranked_core:Mine {TINY}")
    assert (mine["core"], mine["state_size"]) == ("ranked_core:Mine", 32 * 32)
    assert mine["parameters"] == 64 * 96 + 65 + 33 * 64
    tracking = mine["ladders"]["tracking"]
    assert [rung["size"] for rung in tracking["rungs"]] == [rung.size for rung in LADDERS["tracking"].rungs]
    assert (tracking["score"]["low"], len(tracking["longer"]["seeds"]), tracking["beats"]) == (None, 1, [])
    runs = {
        json.loads(path.read_text())["seed"]: path.parent for path in Path("out/runs").glob("*/config.json")
    }
    assert runs.keys() == {0, 1000} and load(runs[0], "ConcentrationSwaps").had_labels
    assert all(r"ranked\_core:Mine" in Path("out", name).read_text() for name in ("report.md", "table.tex"))
    with Path("out/rungs.csv").open() as file:
        assert [int(line["size"]) for line in csv.DictReader(file)][-2:] == [32, 128]

    before = stamps()
    assert cli.json(f"rank ranked_core:Mine {TINY}") == [mine] == cli.json("rank --report-only --out out")
    assert stamps() == before
    Path("ranked_core.py").write_text(Path("ranked_core.py").read_text().replace("+ 5", "+ 4"))
    ranking = card_experiments.rank(
        "ranked_core:Mine", ladders="tracking", steps=200, seeds=1, episodes=10, out="out", report_only=True
    )
    assert ranking == [] and ranking.missing == {"ranked_core:Mine on tracking": "it has not been run"}


def test_a_model_that_no_worker_can_import_is_ranked_up_to_its_stated_length(cli, capsys):
    def short(width):
        module = nn.GRU(width, width, batch_first=True)
        module.max_length = 14
        return module

    budget = {"steps": 200, "seeds": 1, "episodes": 10, "workers": 1}
    ranking = card_experiments.rank({"$my_model": short}, ladders=["tracking"], **budget)
    (row,) = ranking
    tracking = row["ladders"]["tracking"]
    scores = [rung["score"]["mean"] for rung in tracking["rungs"] if rung["score"]]
    assert (row["core"], row["state_size"], len(scores), tracking["longer"]) == ("$my_model", None, 5, None)
    assert tracking["score"]["mean"] == pytest.approx(sum(scores) / 13, abs=1e-4)
    assert ", cut" in str(ranking) and "too long" in str(ranking)
    assert "should take about" in capsys.readouterr().err.splitlines()[0]


def test_rewards_climb_the_same_ladder_and_a_list_sweeps(cli):
    rows = cli.json(f"rank gru(units=[32,64]) --rewards {TINY}")
    assert [(row["core"], row["state_size"]) for row in rows] == [("gru(units=32)", 32), ("gru", 64)]
    assert {row["ladders"]["tracking"]["learns_from"] for row in rows} == {REWARDS}
    assert not any(json.loads(path.read_text())["labels"] for path in Path("out/runs").glob("*/config.json"))


@pytest.mark.parametrize("name", LADDERS)
def test_every_model_gets_the_same_run_but_for_itself(name):
    ladder = LADDERS[name]
    for teacher in [REWARDS, LABELS][: 1 + ladder.takes_labels]:
        ours, theirs = (
            Climb(entrant, ladder, teacher, BUDGETS["full"], "cpu").run
            for entrant in entrants({"a": "delta", "b": "support.plain_modules:RunningSum"})
        )
        assert ours == theirs.but(model=ours.model) and ours.had_labels == (teacher == LABELS)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("support.cores:SeesTheFuture", "a later step"),
        ("support.cores:FewPositions", "cannot take an episode of 4,105 steps"),
        ("support.plain_modules:Short --ladder reaction", "too few for reaction"),
        ("torch.nn:GRU", "hidden_size"),
        ("gru nowhere:Mine", "cannot import nowhere"),
        ("gru --ladder speed", "invalid choice"),
        ("gru --ladder play --supervised", "only from rewards"),
        ("gru --seeds 0", "seeds got '0'"),
        ("--steps 1000", "name the models"),
    ],
)
def test_a_mistake_gets_one_line_before_any_training(cli, words, message):
    assert message in cli.refusal(f"rank {words} --quick") and not list(Path().iterdir())


def test_a_report_of_the_users_own_is_left_alone(cli):
    Path("out").mkdir()
    Path("out/table.tex").write_text("mine")
    assert "table.tex was not written by card-envs" in cli.refusal("rank --quick --out out")
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


def test_a_ranking_of_format_1_gives_its_result_and_gets_no_new_cells(cli):
    shutil.copytree(EARLIER, "out")
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert cli.json("rank linear --report-only --out out") == json.loads(before[Path("out/ranking.json")])
    assert "| tier | core |" in cli.text("rank --report-only --out out")
    assert "another release's ranking" in cli.refusal(f"rank linear {TINY}")
    assert before == {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    (run,) = Path("out/runs").iterdir()
    assert load(run, "ConcentrationEvents").action_space.n == 53


def test_our_results_ship_for_todays_ladders_and_need_no_training(cli):
    rows = cli.json("rank gru --quick --out out")
    assert [row["core"] for row in rows][: len(MODELS)] == list(MODELS) and not Path("out/runs").exists()
    assert {path.name for path in Path("out").glob("[!.]*")} == {"format.json", *report.FILES}
    for row in rows:
        assert list(row["ladders"]) == DEFAULT_LADDERS
        for name, own in row["ladders"].items():
            assert [rung["options"] for rung in own["rungs"]] == [
                rung.options for rung in LADDERS[name].rungs
            ]
            assert len(own["span"]["seeds"]) == BUDGETS["quick"].seeds
    assert "linear" in rows[list(CORES).index("delta")]["ladders"]["overwriting"]["beats"]


def test_a_ranking_is_published_as_it_is_read(tmp_path, monkeypatch):
    rows = published.published_rows(BUDGETS["quick"], LABELS)
    monkeypatch.setattr(published, "_path", lambda *_: tmp_path / "published.json")
    for name in DEFAULT_LADDERS:
        published.publish([row | {"ladders": {name: row["ladders"][name]}} for row in rows.values()])
    assert published.published_rows(BUDGETS["quick"], LABELS) == rows


def test_each_model_with_a_memory_ships_at_three_sizes_of_state():
    rows = published.published_rows(BUDGETS["quick"], LABELS)
    sizes = tomllib.loads(Path(protocol.__file__).with_suffix(".toml").read_text())["sizes"]
    assert {each.label for each in entrants({name: name for name in sizes})} == rows.keys() - MODELS.keys()
    for name in MODELS.keys() - {"none"}:
        assert len({row["state_size"] for label, row in rows.items() if family(label) == name}) == 3


def test_a_score_below_guessing_stays_in_the_pictures():
    rows = list(published.published_rows(BUDGETS["quick"], LABELS).values())
    own = rows[1]["ladders"]["capacity"]
    own["score"] = {"mean": -0.6, "seeds": [-0.6]}
    assert pictures.profile(rows).axes[0].get_xlim()[0] < -0.6
    assert pictures.costs(rows).axes[0].get_ylim()[0] < -0.6


@pytest.mark.parametrize(("teacher", "best"), [(LABELS, "perfect"), (REWARDS, "expert")])
def test_a_picture_calls_a_score_of_one_perfect_only_with_labels(teacher, best):
    rows = list(published.published_rows(BUDGETS["quick"], teacher).values())
    assert pictures.profile(rows).axes[0].get_xticklabels()[-1].get_text().endswith(best)
    assert best in pictures.costs(rows).axes[0].get_ylabel()


def test_models_are_compared_at_equal_state_only_between_sizes_that_were_trained():
    def row(label, state, score):
        return {
            "core": label,
            "state_size": state,
            "state_grows": False,
            "ladders": {"delay": {"score": {"mean": score}}},
        }

    rows = [
        row("mine:model", 512, 0.3),
        row("gla(heads=1)", 1_024, 0.8),
        row("gla", 256, 0.2),
        row("lru", 257, 0.5),
    ]
    assert tables.equal_state_table(rows)[1:] == [
        ["256", "gla", "0.20"],
        ["256", "lru †", "0.50"],
        ["512", "mine:model", "0.30"],
        ["512", "gla", "~0.50"],
    ]


def test_no_axis_is_labelled_in_mathematics_which_would_show_as_its_source():
    rows = list(published.published_rows(BUDGETS["quick"], LABELS).values())
    for draw in (pictures.profile, pictures.rungs, pictures.costs):
        labels = [label.get_text() for axes in draw(rows).axes for label in axes.get_xticklabels()]
        assert labels and not any("$" in label for label in labels)
