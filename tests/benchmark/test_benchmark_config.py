import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from card_agents.user_input.trust import trusting
from card_envs import InputError
from card_envs.catalogue import CATALOGUE
from card_envs.registry import has_batch
from card_experiments.benchmark.config import read_cells
from support.published import published_rows
from support.strategies import values_of

PLAIN = """\
seeds = [0, 1]
steps = 1000000
agents = ["gru", { name = "1", agent = "slot", curriculum = [] }]

[[envs]]
id = "Concentration"
options = { ranks = 3 }
"""
KEYS = [
    "envs",
    "agents",
    "seeds",
    "steps",
    "id",
    "name",
    "agent",
    "options",
    "ranks",
    "latency_ms",
    "episodes",
    "recipe",
    "recipes",
]
WORDS = ["Lottery", "Menagerie", "gru", "expert", "1e3", "two_boards"]


def cells_of(content, folder):
    (folder / "mine.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cells(folder / "mine.toml")


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.upper(),
        PLAIN.replace("1000000", "1e6"),
        PLAIN.replace("1000000", "1_000_000"),
        PLAIN.replace("Concentration", " CardEnvs/Concentration-v0"),
    ],
    ids=range(7),
)
def test_a_file_gives_the_same_cells_however_it_was_typed_and_saved(content, tmp_path):
    cells = cells_of(content, tmp_path)
    assert [cell.name for cell in cells] == [cell.name for cell in cells_of(PLAIN, tmp_path)]
    assert [(cell.label, cell.run.seed, cell.run.steps) for cell in cells] == [
        (label, seed, 1_000_000) for label in ("gru network", "1") for seed in (0, 1)
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "'seed'.*did you mean seeds"),
        ("options", "option", "'option'.*did you mean options"),
        ("curriculum", "curiculum", "'curiculum'"),
        ("curriculum = []", "steps = 5", "cannot set steps"),
        ("ranks = 3", "ranks = 30", "ranks got 30"),
        ("options = { ranks = 3 }", "latency_ms = [50]", "key 'latency_ms' in the entry of Concentration"),
        ('"Concentration"', '"Concentraton"', "did you mean"),
        ('"Concentration"', '"MenagerieRealTime"', "no batch"),
        ('id = "Concentration"', "", "has no id"),
        ('"gru"', '"gur"', "'gur'.*agents that train are ppo"),
        ('"gru"', '"nowhere:learn"', "would run nowhere:learn.*--trust"),
        ('"gru"', '{ agent = "greedy", gamma = 1 }', "'gamma'"),
        ('"gru"', '"gru", "GRU"', "gru network on Concentration-v0, ranks=3, seed 0 twice"),
        ("[0, 1]", "3", "seeds got 3; it takes a list"),
        ("[0, 1]", str(list(range(5001))), "more than 10,000 cells"),
        ("curriculum = []", 'recipe = "two_bords"', "did you mean two_boards"),
        ("seeds = [0, 1]", "format_version = 3", "upgrade"),
    ],
    ids=range(17),
)
def test_a_mistake_is_named(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        cells_of(PLAIN.replace(old, new), tmp_path)


@pytest.mark.parametrize(("agent", "message"), [("nowhere:f", "cannot import"), ("math:pi", "not a learner")])
def test_a_mistake_in_a_trusted_learners_name_is_named(agent, message, tmp_path):
    with trusting(True), pytest.raises(InputError, match=message):
        cells_of(PLAIN.replace("gru", agent), tmp_path)


def test_a_network_and_a_core_of_one_name_never_share_a_label(tmp_path):
    agents = '"gru", { core = "gru" }, { name = "lstm, a", agent = "lstm" }, '
    agents += '{ name = "lstm, a", core = "lstm" }'
    cells = cells_of(f'seeds = [0]\nenvs = ["Lottery"]\nagents = [{agents}]', tmp_path)
    assert [cell.label for cell in cells] == ["gru network", "gru core", "lstm network, a", "lstm core, a"]
    assert cells[0].name.startswith("Lottery-v0_gru_seed0_")


def test_a_recipe_gives_the_cells_that_its_keys_would(tmp_path):
    top = 'seeds = [0]\nenvs = ["Lottery"]\n'
    recipe = (
        "\n[recipes.Two-Boards]\ngamma = 0.5\nent_coef = 0.1\nnetwork_settings = { width = 8, depth = 1 }"
    )
    short = 'agents = [{ agent = "mlp", recipe = "two_boards", gamma = 0.9, network_settings.width = 16 }]'
    long = short.replace('recipe = "two_boards"', "ent_coef = 0.1, network_settings.depth = 1")
    assert cells_of(top + short + recipe, tmp_path) == cells_of(top + long, tmp_path)


def test_a_recipe_cannot_hide_code(tmp_path):
    with pytest.raises(InputError, match="would run nowhere:Core"):
        cells_of('envs = ["Lottery"]\nagents = [{ recipe = "a" }]\nrecipes.a.core = "nowhere:Core"', tmp_path)


def test_a_score_on_a_scale_that_was_handicapped_is_not_reused(tmp_path):
    """These are the names that 0.2.0 gave."""
    config = 'agents = ["expert"]\nenvs = [{ id = "Menagerie", options = { latency_ms = [0, 600] } }]'
    prompt, late = (cell.name.rpartition("_")[2] for cell in cells_of(config, tmp_path))
    assert prompt == "a99caf09" and late != "4aa7e0b9"


@given(st.dictionaries(st.sampled_from(KEYS), values_of(KEYS, WORDS), max_size=2), st.booleans())
def test_any_table_gives_cells_or_a_message(tmp_path_factory, changes, in_env):
    table = (
        {"agents": ["gru"], "envs": [{"id": "Lottery"} | changes]}
        if in_env
        else {"agents": ["gru"], "envs": ["Lottery"]} | changes
    )
    try:
        cells = cells_of(json.dumps(table, default=str), tmp_path_factory.getbasetemp())
    except InputError:
        return
    assert len({cell.name for cell in cells}) == len(cells) > 0


def test_the_full_benchmark_has_every_batched_id_but_the_drills_five_seeds_and_equal_budgets():
    cells = [cell for row in published_rows("full") for cell in row.cells if cell.run]
    ranked = ("ConcentrationOverwrite", "ConcentrationSwaps", "MenagerieRace")
    ids = {entry.id for entry in CATALOGUE if has_batch(entry.id) and entry.name not in ranked}
    assert {cell.task.env for cell in cells} == ids
    assert {cell.seed for cell in cells} == set(range(5))
    assert all(cell.run.steps == cell.task.steps for cell in cells)
