"""The parts of a report that need many rows, read from the published cells."""

import pytest

from card_experiments.benchmark.pictures import Painter
from card_experiments.benchmark.rows import with_recall
from support.published import published_rows


def test_the_memory_table_pairs_an_agent_with_itself_on_the_same_game_with_recall():
    rows = published_rows("full")
    pairs = {(row.task.label, row.label): other for row in rows if (other := with_recall(row, rows))}
    paired = {"Concentration-v0", "ConcentrationEvents-v0", "Menagerie-v0", "CardLottery-v0"}
    assert {task for task, _ in pairs} == paired
    for (task, agent), other in pairs.items():
        assert (other.task.label, other.label) == (task.replace("-v0", "Recall-v0"), agent)


@pytest.mark.parametrize("config", ["full", "tuning"])
def test_no_two_names_share_a_colour_in_the_legend(config, saved_figures, tmp_path):
    rows = published_rows(config)
    trained = [row for row in rows if row.cells[0].run and row.results]
    Painter(rows).curves(trained[::5], tmp_path / "curves.png")
    (legend,) = saved_figures.pop().legends
    assert 4 < len(legend.get_texts()) == len({line.get_color() for line in legend.get_lines()})


def test_stages_that_only_change_settings_are_no_curriculum(saved_figures, tmp_path):
    rows = {row.label: row for row in published_rows("ingredients")}
    assert rows["no ladder"].cells[0].run.curriculum
    assert [label for label, row in rows.items() if not row.aids["curriculum"]] == ["no ladder"]
    Painter([rows["no ladder"]]).curves([rows["no ladder"]], tmp_path / "curves.png")
    assert ":" not in {line.get_linestyle() for line in saved_figures.pop().axes[0].lines}
