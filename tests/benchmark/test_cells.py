import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from card_experiments.cli import main
from card_experiments.evaluation.intervals import t_figure
from card_experiments.jobs.store import _digest, read_result

TESTS = Path(__file__).parents[1]


def write_config(*agents, seeds=(0, 1), envs='["ConcentrationSmall"]'):
    listed = ", ".join(agent if agent.startswith("{") else f'"{agent}"' for agent in agents)
    Path("mine.toml").write_text(
        f"seeds = {list(seeds)}\nsteps = 512\nepisodes = 40\nagents = [{listed}]\nenvs = {envs}"
    )


def benchmark(*words):
    return main(["benchmark", "mine.toml", "--out", "out", "--workers", "1", "--trust", *words])


def scores():
    with Path("out/scores.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def stamps():
    return {path.name: path.stat().st_mtime_ns for path in Path("out/cells").iterdir()}


def test_a_curve_is_solid_only_on_the_game_itself(cli, saved_figures):
    write_config(
        '{ name = "stuck", core = "none", curriculum = [], ladder = [{ ranks = 4 }] }',
        '{ name = "direct", core = "none", curriculum = [], ladder = [] }',
        seeds=[0],
        envs='["ConcentrationEvents"]',
    )
    assert benchmark() == 0
    stuck, direct, _, _ = saved_figures[-1].axes[0].lines
    assert (stuck.get_linestyle(), direct.get_linestyle()) == (":", "-")


def test_every_kind_of_agent_is_scored_once_and_a_changed_one_again(cli):
    learner = "support.learners:copy_the_expert"
    write_config('{ agent = "slot", num_envs = 4 }', '{ agent = "dqn", num_envs = 4 }', learner, "random")
    cells = cli.json("benchmark mine.toml --out out --workers 2 --trust")["cells"]
    assert [
        (cell["agent"], cell["seed"], cell["masks"], cell["slots"], cell["curriculum"]) for cell in cells
    ] == [
        *[("slot", seed, True, True, True) for seed in (0, 1)],
        *[("dqn", seed, False, False, False) for seed in (0, 1)],
        *[(learner, seed, None, None, None) for seed in (0, 1)],
        ("random", None, None, None, None),
    ]
    assert [cell["score"] for cell in cells[4:]] == [1, 1, 0]
    given = sorted(path.read_text() for path in Path("out/runs").glob("*/notes/given.txt"))
    assert given == [f"CardEnvs/ConcentrationSmall-v0 {{}} 512 {seed}" for seed in (0, 1)]
    (run,) = Path("out/runs").glob("*slot_seed1*")
    (alone,) = cli.json(f"evaluate ConcentrationSmall {run} --episodes 40 --seed 1")
    assert float(scores()[1]["score"]) == alone["score"]["mean"]
    assert "](curves.png)" in Path("out/report.md").read_text() and Path("out/curves.png").exists()

    before = stamps()
    assert benchmark() == 0 and stamps() == before
    write_config('{ agent = "slot", num_envs = 2 }', "random", seeds=[0])
    assert benchmark() == 0 and len(stamps()) == len(before) + 1 and before.items() <= stamps().items()


def test_a_failed_cell_is_reported_stops_no_other_and_is_tried_again(cli):
    flaky = '{ agent = "support.learners:fail_on_seed_one", name = "=1+1 *[x](y)* | $a$" }'
    write_config("support.learners:crash", flaky, "greedy")
    assert benchmark() == 1
    assert [row["status"] for row in scores()] == ["failed", "failed", "done", "failed", "done"]
    assert not any(row["agent_score_mean"] for row in scores()[:4])
    assert "exit status 7" in scores()[0]["error"] and scores()[2]["agent"].startswith("'=1+1")
    report = Path("out/report.md").read_text()
    assert r"| =1+1 \*\[x\](y)\* \| \$a\$ | - | - | - | - | 1.000, failed | - | - |" in report
    assert r"RuntimeError: =no \<b\>luck\</b\> \| none" in report

    Path("mended").touch()
    write_config(flaky)
    assert benchmark() == 0 and len(list(Path("out/failures").iterdir())) == 2


def test_a_seed_that_diverged_leaves_no_mean_and_is_not_run_again(cli):
    write_config("support.learners:diverge_on_seed_one")
    assert benchmark() == 1
    assert [(row["status"], row["agent_score_mean"]) for row in scores()] == [("done", ""), ("diverged", "")]
    before = stamps()
    assert benchmark() == 1 and len(before) == 2 and stamps() == before


def is_running(process_id):
    """An orphan that nobody has yet reaped is not."""
    listed = subprocess.run(["ps", "-o", "stat=", "-p", process_id], capture_output=True, text=True).stdout
    return listed.strip()[:1] not in ("", "Z")


@pytest.mark.skipif(shutil.which("ps") is None, reason="needs ps")
def test_a_kill_loses_no_finished_cell_and_leaves_no_worker(cli):
    write_config("support.learners:hang_on_seed_one")
    command = [sys.executable, "-m", "card_experiments", "benchmark", "mine.toml", "--out=out", "--workers=1"]
    deadline, path = time.monotonic() + 600, os.pathsep.join(sys.path)
    with subprocess.Popen([*command, "--trust"], env=os.environ | {"PYTHONPATH": path}) as process:
        try:
            while not Path("hanging").exists():
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            assert "another process" in cli.refusal("benchmark mine.toml --out out --trust")
        finally:
            process.kill()
    deadline = time.monotonic() + 120
    while is_running(Path("hanging").read_text()):
        assert time.monotonic() < deadline, "the worker outlived its parent"
        time.sleep(0.1)
    before = stamps()
    Path("mended").touch()
    assert len(before) == 1 and benchmark() == 0 and before.items() < stamps().items()


def test_a_full_disk_loses_no_finished_cell(cli, monkeypatch):
    def no_space(descriptor):
        raise OSError(28, "No space left on device")

    write_config("greedy")
    assert benchmark() == 0
    before = stamps(), Path("out/report.md").read_bytes()
    write_config("greedy", "expert")
    monkeypatch.setattr(os, "fsync", no_space)
    assert benchmark() == 2
    assert (stamps(), Path("out/report.md").read_bytes()) == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:50], "delete it"),
        (lambda text: "[]", "delete it"),
        (lambda text: text.replace('"mean"', '"x"'), "delete it"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": 4}), "upgrade"),
    ],
)
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_cell_of_every_format_is_read_and_a_damaged_one_named(cli, damage, message, version):
    shutil.copytree(TESTS / "fixtures" / f"benchmark-v{version}", "out")
    (cell,) = cli.json("benchmark out/config.toml --out out --report-only")["cells"]
    assert (cell["agent"], cell["status"]) == ("greedy", "done") and 0.9 < cell["score"] < 1
    (path,) = Path("out/cells").iterdir()
    path.write_text(damage(path.read_text()))
    refusal = cli.refusal("benchmark out/config.toml --out out")
    assert path.name in refusal and message in refusal


@pytest.fixture
def report_of_old_cell(cli):
    """Of a folder from 0.2.0, whose defaults for Menagerie were not today's, with its config edited."""
    shutil.copytree(TESTS / "fixtures" / "benchmark-v2-other-defaults", "out")

    def report(setting="n_steps = 32"):
        Path("mine.toml").write_text(Path("out/config.toml").read_text().replace("n_steps = 32", setting))
        return [cell["status"] for cell in cli.json("benchmark mine.toml --out out --report-only")["cells"]]

    return report


def test_an_earlier_releases_cell_is_reported_with_the_defaults_that_it_had(report_of_old_cell):
    assert report_of_old_cell() == report_of_old_cell("gamma = 0.98") == ["done", "not run"]
    assert report_of_old_cell("gamma = 0.5") == ["not run", "not run"]


def test_this_releases_cell_is_not_reported_for_a_config_that_leaves_its_setting_out(cli):
    write_config('{ agent = "mlp", gamma = 0.123 }', seeds=[0])
    cli.text("benchmark mine.toml --out out --workers 1")
    write_config("mlp", seeds=[0])
    assert cli.json("benchmark mine.toml --out out --report-only")["cells"][0]["status"] == "not run"


def rewrite_old_cell(change, name=None):
    path = next(Path("out/cells").iterdir())
    result = read_result(path)
    change(result["cell"]["run"])
    path.with_name(name or path.name).write_text(json.dumps(result | {"checksum": _digest(result)}))


def test_of_two_earlier_runs_one_is_reported_only_if_the_config_tells_them_apart(report_of_old_cell):
    rewrite_old_cell(lambda run: run["settings"].update(gamma=0.5), "Another.json")
    assert report_of_old_cell("gamma = 0.98") == ["done", "not run"]
    assert report_of_old_cell("n_epochs = 1") == ["not run", "not run"]


def test_an_earlier_cell_cannot_make_a_report_run_code(report_of_old_cell):
    Path("planted.py").write_text("open('ran', 'w')")
    rewrite_old_cell(lambda run: run.update(network="planted:Network"))
    assert report_of_old_cell("gamma = 0.98") == ["not run", "not run"] and not Path("ran").exists()


def test_the_t_interval_of_three_seeds_covers_the_mean_95_times_in_100():
    assert t_figure([1, 2, 3]) == pytest.approx(
        {"mean": 2, "low": 2 - 2.48414, "high": 2 + 2.48414}, abs=1e-5
    )
    figures = [t_figure(three) for three in np.random.default_rng(0).normal(size=(2000, 3))]
    assert np.mean([each["low"] <= 0 <= each["high"] for each in figures]) == pytest.approx(0.95, abs=0.015)
    assert t_figure([1]) == {"mean": 1, "low": None, "high": None}
