import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from card_agents import load
from card_agents.cores import CORES
from card_experiments import evaluate
from card_experiments.cli import main
from card_experiments.jobs.store import Failure, Store
from card_experiments.ranking import protocol, published
from card_experiments.ranking.cells import EVALUATION_SEED
from card_experiments.ranking.pictures import Painter
from card_experiments.ranking.plan import TUNING_SEED, Climb, make_plan
from card_experiments.ranking.protocol import BUDGETS, LADDERS, LEARNING_RATES
from card_experiments.ranking.summary import summarise
from support.doc_tables import ROOT

TINY = "--ladder capacity --steps 2000 --seeds 2 --episodes 10 --workers 1 --out out"


def stamps():
    return {path.name: path.stat().st_mtime_ns for path in Path("out/cells").iterdir()}


def test_a_users_core_is_ranked_once_and_again_when_its_code_changes(cli, monkeypatch):
    shutil.copy(ROOT / "examples/my_core.py", "ranked_core.py")
    # As if ours had been published at this budget.
    shipped = published.published_cells(BUDGETS["quick"])
    budget = replace(BUDGETS["quick"], steps=2000, seeds=2, episodes=10)
    quick = published.PublishedStore(Path("none"), BUDGETS["quick"], [])
    real, tiny = (Climb("linear", LADDERS["capacity"], each) for each in (BUDGETS["quick"], budget))
    stand_ins = {
        a.name: shipped[b.name] for a, b in zip(tiny.tuning_cells(), real.tuning_cells(), strict=True)
    }
    monkeypatch.setattr(published, "published_cells", lambda budget: stand_ins)
    seeds = tiny.seed_cells(published.PublishedStore(Path("none"), budget, []))
    stand_ins |= {a.name: shipped[b.name] for a, b in zip(seeds, real.seed_cells(quick), strict=False)}

    ours, mine = cli.json(f"rank ranked_core:Mine {TINY}")
    assert (ours["core"], mine["core"], mine["beats"]["linear"]["mean"]) == ("linear", "ranked_core:Mine", 0)
    assert (mine["state_size"], mine["parameters"]) == (32 * 32, 64 * 96 + 65 + 33 * 64)
    capacity = mine["ladders"]["capacity"]
    assert capacity["span"] == {"mean": 0, "low": 0, "high": 0, "seeds": [0, 0]}
    assert [rung["size"] for rung in capacity["rungs"]] == list(range(8, 105, 8))
    runs = [json.loads(path.read_text()) for path in Path("out/runs").glob("*/config.json")]
    assert {run["core"] for run in runs} == {"ranked_core:Mine"}
    assert sorted((run["seed"], run["settings"]["learning_rate"]) for run in runs) == [
        *((seed, capacity["learning_rate"]) for seed in (0, 1)),
        *((TUNING_SEED, rate) for rate in LEARNING_RATES),
    ]
    assert r"ranked\_core:Mine" in Path("out/report.md").read_text()
    assert r"ranked\_core:Mine" in Path("out/table.tex").read_text()
    with Path("out/rungs.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 2 * 13 * 2

    before = stamps()
    assert main(f"rank ranked_core:Mine {TINY}".split()) == 0 and stamps() == before
    Path("ranked_core.py").write_text(Path("ranked_core.py").read_text().replace("+ 5", "+ 4"))
    assert main(f"rank ranked_core:Mine {TINY}".replace("--workers 1", "--report-only").split()) == 1


def test_a_cell_scores_a_rung_as_evaluate_does(tmp_path):
    ladder = replace(LADDERS["capacity"], rungs=LADDERS["capacity"].rungs[:2])
    cell = Climb("linear", ladder, replace(BUDGETS["quick"], steps=40_000, episodes=200))._cell(2e-3, 0)
    scores = cell.execute(tmp_path)["scores"]
    options = ladder.rungs[0].options
    expected = evaluate(load(tmp_path, ladder.env, **options), ladder.env, 800, EVALUATION_SEED, **options)
    assert scores[0] > 0.3 and scores[0] == pytest.approx(expected["score"]["mean"], abs=0.06)


def test_the_rate_that_climbed_highest_is_chosen_and_a_failed_seed_unranks_its_core(tmp_path):
    climb, store = Climb("gru", LADDERS["delay"], BUDGETS["quick"]), Store(tmp_path)
    outcomes = [{"scores": [0.79]}, Failure("diverged"), {"scores": [0.8, 0.1]}]
    for cell, outcome in zip(climb.tuning_cells(), outcomes, strict=True):
        assert climb.best_rate(store) is None
        store.keep(cell, outcome if isinstance(outcome, Failure) else outcome | {"format_version": 2})
    assert climb.best_rate(store) == LEARNING_RATES[2]
    for cell in climb.seed_cells(store):
        store.keep(cell, {"format_version": 2, "scores": [1.0]} if cell.run.seed else Failure("killed"))
    assert climb.results(store) is None


def test_every_core_gets_the_same_run_but_for_itself():
    plan = make_plan(["support.cores:Leaky"], list(LADDERS.values()), BUDGETS["full"])
    for ladder in LADDERS.values():
        runs = [replace(c.run, core=None, network_settings={}) for c in plan.climbs if c.ladder is ladder]
        assert len(runs) == 9 and all(run == runs[0] for run in runs)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("support.cores:NeverClears", "does not clear the state"),
        ("gru nowhere:Mine", "cannot import nowhere"),
        ("gru --ladder speed", "invalid choice"),
        ("gru --seeds 0", "seeds got '0'"),
        ("--steps 1000", "name the cores"),
    ],
)
def test_a_mistake_gets_one_line_before_any_training(cli, words, message):
    assert message in cli.refusal(f"rank {words} --quick") and not list(Path().iterdir())


def test_a_report_of_the_users_own_is_left_alone(cli):
    Path("out").mkdir()
    Path("out/table.tex").write_text("mine")
    assert "table.tex was not written by card-envs" in cli.refusal("rank --quick --out out")
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


@pytest.mark.parametrize("budget", [path.stem for path in Path(published.__file__).parent.glob("*.json")])
def test_our_results_ship_for_todays_protocol_and_need_no_training(cli, budget, monkeypatch):
    monkeypatch.setattr("card_experiments.ranking.cost._ROUNDS", 1)
    budget, _, supervised = budget.partition("-")
    rows = cli.json(
        "rank gru --out out" + " --quick" * (budget == "quick") + " --supervised" * bool(supervised)
    )
    assert ("from the expert's labels" in Path("out/report.md").read_text()) == bool(supervised)
    assert {row["core"] for row in rows} == CORES.keys() and not Path("out/runs").exists()
    assert all(
        len(own["span"]["seeds"]) == BUDGETS[budget].seeds for row in rows for own in row["ladders"].values()
    )
    assert rows[-1]["core"] == protocol.GAP_CORE and rows[-1]["tier"] >= 3
    assert "## The memory gap" in Path("out/report.md").read_text()


def test_a_score_below_random_play_stays_in_the_picture(tmp_path, monkeypatch):
    plan = make_plan([], [LADDERS["reaction"]], BUDGETS["full"])
    summary = summarise(plan, published.PublishedStore(tmp_path, plan.budget, []), with_costs=False)
    summary.cores[0]["ladders"]["reaction"]["rungs"][0]["score"]["mean"] = -0.9
    drawn = []
    monkeypatch.setattr(Painter, "_save", lambda self, figure, path, with_players: drawn.append(figure))
    Painter(summary).scores(tmp_path / "ranking")
    assert drawn[0].axes[0].get_ylim()[0] < -0.9
