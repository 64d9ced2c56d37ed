"""The parts on memory, read from the published cells."""

import pytest
from matplotlib.figure import Figure

from card_experiments.benchmark.config import config_path, read_cells
from card_experiments.benchmark.pictures import Painter
from card_experiments.benchmark.rows import recall_twin, rows_of
from card_experiments.benchmark.store import Store
from support.doc_tables import BENCHMARK

TUNING = BENCHMARK.with_name("tuning")


@pytest.fixture(scope="module")
def rows():
    return rows_of(read_cells(config_path("full")), Store(BENCHMARK))


def test_a_twin_is_the_same_agent_on_the_same_game_with_recall(rows):
    twins = {(row.task.label, row.label): twin for row in rows if (twin := recall_twin(row, rows))}
    assert {task for task, _ in twins} == {"Concentration-v0", "Menagerie-v0", "CardLottery-v0"}
    for (task, agent), twin in twins.items():
        assert (twin.task.label, twin.label) == (task.replace("-v0", "Recall-v0"), agent)


def test_no_two_names_share_a_colour_in_the_legend_of_a_published_report(rows, monkeypatch, tmp_path):
    trials = rows_of(read_cells(TUNING / "tuning.toml"), Store(TUNING))
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, path, **_: figures.append(figure) or path.touch())
    for own in (rows, trials):
        Painter(own).curves(
            [row for row in own if row.cells[0].run and row.results][::5], tmp_path / "curves.png"
        )
        (legend,) = figures.pop().legends
        assert 4 < len(legend.get_texts()) == len({line.get_color() for line in legend.get_lines()})
