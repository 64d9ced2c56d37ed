from pathlib import Path

import pytest

from card_envs import InputError
from card_experiments.benchmark.config import read_cells


def cells(tmp_path, agents, env='"ConcentrationSmall"', top=""):
    (tmp_path / "mine.toml").write_text(f"{top}\nseeds = [0]\nenvs = [{env}]\nagents = [{agents}]")
    return read_cells(tmp_path / "mine.toml")


def test_each_list_is_swept_and_names_its_cells(tmp_path):
    found = cells(
        tmp_path, '{ core = ["gru", "lru"], gamma = [0.5, 0.9], network_settings = { units = [8, 9] } }'
    )
    assert [(c.run.model.core, c.run.settings.gamma, c.run.model.settings["units"]) for c in found] == [
        (core, gamma, units) for core in ("gru", "lru") for gamma in (0.5, 0.9) for units in (8, 9)
    ]
    assert (found[0].label, found[-1].label) == ("gru core, gamma=0.5, units=8", "lru, gamma=0.9, units=9")


def test_a_setting_whose_value_is_a_list_is_swept_by_a_list_of_lists(tmp_path):
    assert len(cells(tmp_path, '{ agent = "slot", network_settings = { labels = ["face", "status"] } }')) == 1
    found = cells(tmp_path, '{ agent = "slot", network_settings = { labels = [["face"], []] } }')
    assert [cell.run.model.settings["labels"] for cell in found] == [["face"], []]


def test_options_and_steps_are_swept_but_a_line_up_of_opponents_is_not(tmp_path):
    options = '{ ranks = [2, 3], players = 3, opponents = ["random", "greedy"] }'
    env = f'{{ id = "Concentration", steps = [10, 20], options = {options} }}'
    found = cells(tmp_path, '"gru"', env)
    assert sorted((c.run.steps, c.run.options["ranks"]) for c in found) == [
        (10, 2),
        (10, 3),
        (20, 2),
        (20, 3),
    ]
    assert len({cell.task.label for cell in found}) == 4


def test_ids_and_recipes_are_swept(tmp_path):
    agents = '{ agent = "mlp", recipe = ["a", "b"] }'
    top = "recipes = { a.gamma = 0.5, b.gamma = 0.9 }"
    found = cells(tmp_path, agents, '{ id = ["Lottery", "CardLottery"] }', top)
    assert [(cell.task.label, cell.label, cell.run.settings.gamma) for cell in found] == [
        (task, f"mlp, recipe={name}", gamma)
        for task in ("Lottery-v0", "CardLottery-v0")
        for name, gamma in (("a", 0.5), ("b", 0.9))
    ]


def test_a_sweep_past_the_limit_is_refused_at_once(tmp_path):
    values = list(range(2, 40))
    with pytest.raises(InputError, match="1,000 combinations"):
        cells(tmp_path, f'{{ agent = "gru", num_envs = {values}, n_steps = {values} }}')


def test_a_device_reaches_every_run_and_leaves_its_name_alone(tmp_path):
    agents = '"gru", { agent = "mlp", device = "cuda:1" }'
    on_gpu, on_cpu = cells(tmp_path, agents, top='device = "cuda"'), read_cells(tmp_path / "mine.toml", "cpu")
    assert [cell.run.device for cell in on_gpu + on_cpu] == ["cuda", "cuda:1", "cpu", "cpu"]
    assert [cell.name for cell in on_gpu] == [cell.name for cell in on_cpu]


def test_the_report_lists_the_settings_that_differ_and_no_others(cli, tmp_path):
    cells(tmp_path, '{ core = "lru", gamma = [0.5, 0.9] }, { agent = "gru", gamma = 0.5, ent_coef = 0.25 }')
    cli.text("benchmark mine.toml --out out --report-only")
    table = Path("out/report.md").read_text().partition("| setting that differs |")[2].splitlines()
    assert "| gamma | 0.5 | 0.9 | 0.5 |" in table and r"| ent\_coef | 0.02 | 0.02 | 0.25 |" in table
    assert not any("learning" in line for line in table)
