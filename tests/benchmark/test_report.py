"""The parts on memory, read from the published cells."""

import pytest

from card_experiments.benchmark.config import config_path, read_cells
from card_experiments.benchmark.rows import recall_twin, rows_of
from card_experiments.benchmark.store import Store
from support.doc_tables import BENCHMARK


@pytest.fixture(scope="module")
def rows():
    return rows_of(read_cells(config_path("full")), Store(BENCHMARK))


def test_a_twin_is_the_same_agent_on_the_same_game_with_recall(rows):
    twins = {(row.task.label, row.label): twin for row in rows if (twin := recall_twin(row, rows))}
    assert {task for task, _ in twins} == {"Concentration-v0", "Menagerie-v0", "CardLottery-v0"}
    for (task, agent), twin in twins.items():
        assert (twin.task.label, twin.label) == (task.replace("-v0", "Recall-v0"), agent)
