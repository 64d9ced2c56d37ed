"""The parts on memory, read from the published cells."""

import pytest

from card_experiments.benchmark import memory
from card_experiments.benchmark.config import config_path, read_cells
from card_experiments.benchmark.rows import by_task, rows_of
from card_experiments.benchmark.store import Store
from support.doc_tables import BENCHMARK


@pytest.fixture(scope="module")
def rows():
    return rows_of(read_cells(config_path("full")), Store(BENCHMARK))


def test_a_twin_is_the_same_agent_on_the_same_game_with_recall(rows):
    twins = {(row.task.label, row.label): twin for row in rows if (twin := memory.recall_twin(row, rows))}
    assert {task for task, _ in twins} == {"Concentration-v0", "Menagerie-v0", "CardLottery-v0"}
    for (task, agent), twin in twins.items():
        assert (twin.task.label, twin.label) == (task.replace("-v0", "Recall-v0"), agent)


@pytest.mark.parametrize(
    ("span", "others", "reading"),
    [(4, (2, 4, 8), "about 4"), (4, (2, 8), "about 7"), (0, (2, 4), "under 2"), (16, (2, 4), "over 4")],
)
def test_a_return_is_placed_between_the_forgetful_players(rows, span, others, reading):
    spans = memory.yardsticks(by_task(rows)["Concentration-v0"])
    assert memory.cards_remembered(spans[span], {k: spans[k] for k in others}) == reading


def test_the_ladder_holds_only_plain_solitaire_boards(rows):
    ladder = memory.ladder(rows)["slot"]
    (plain,) = (row for row in by_task(rows)["Concentration-v0"] if row.label == "slot")
    assert list(ladder) == [8, 12, 16, 28, 52] and ladder[52] == plain.mean("score")
