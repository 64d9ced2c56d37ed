import json
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import card_envs
from card_agents.runs.catalogue import AGENTS, CUSTOM
from card_envs import InputError
from card_envs.catalogue import CATALOGUE
from card_envs.registry import has_batch
from card_experiments.benchmark.config import read_cells
from card_experiments.benchmark.rows import rows_of
from card_experiments.benchmark.shipped import SHIPPED
from card_experiments.cli import main
from card_experiments.configs.files import read_config_file
from card_experiments.configs.hopeless import known_failure
from card_experiments.configs.layers import RUN_KEYS, SECTIONS
from card_experiments.configs.resolving import make_run
from card_experiments.configs.tuned import tuning_for
from card_experiments.jobs.store import Store
from card_experiments.training import train
from card_experiments.training.rehearsal import check_stages
from card_experiments.training.stages import training_seeds
from support.published import folder_of
from support.strategies import values_of

KEYS = [
    *sorted(RUN_KEYS),
    *SECTIONS,
    "share",
    "ranks",
    "width",
    "gamma",
    "encoding",
    "opponents",
    "labels",
]
VALUES = values_of(KEYS, ["gru", "slot", "dqn", "tokens", "expert", "face", "1e3"])
PLAIN = """\
# A café's run
agent = "gru"
steps = 1000000
learning_rate = 0.003

[options]
ranks = 3

[network_settings]
width = 32

[[curriculum]]
share = 0.25
options = { ranks = 2 }
"""


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.upper().encode(),
        PLAIN.replace("1000000", "1e6").encode(),
        PLAIN.replace("1000000", "1_000_000").encode(),
        PLAIN.replace("1000000", '" 1e6"').encode(),
        PLAIN.replace("learning_rate = 0.003", "[settings]\nlearning-rate = 3e-3").encode(),
    ],
)
def test_a_config_file_means_the_same_however_it_was_typed_and_saved(content, tmp_path):
    (tmp_path / "run.toml").write_bytes(content)
    config = make_run("Concentration", read_config_file(tmp_path / "run.toml"))
    assert (config.model.agent, config.steps, config.options) == ("gru", 1_000_000, {"ranks": 3})
    assert type(config.steps) is int
    assert (config.settings.learning_rate, config.model.settings["width"]) == (0.003, 32)
    assert config.as_config()["curriculum"] == [{"share": 0.25, "options": {"ranks": 2}, "settings": {}}]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"learning_rat": 0.1}, "'learning_rat'.*did you mean learning_rate"),
        ({"settings": {"colour": 1}}, "'colour'"),
        ({"agent": "dqn", "n_steps": 8}, "'n_steps' in the config of agent dqn"),
        ({"network_settings": {"widht": 1}}, "'widht'"),
        ({"options": {"rank": 3}}, "'rank'"),
        ({"options": {"ranks": 99}}, "ranks got 99"),
        ({"curriculum": [{"share": 0.1, "ranks": 2}]}, "'ranks' in curriculum stage 1"),
        ({"curriculum": [{"options": {}}]}, "no share"),
        ({"curriculum": [{"share": 0.6}, {"share": 0.6}]}, "more than 1"),
        ({"curriculum": {"share": 0.5}}, "list"),
        ({"steps": 1, "STEPS": 2}, "steps twice"),
        ({"gamma": 0.5, "settings": {"gamma": 0.6}}, "gamma twice"),
        ({"steps": 1.5}, "steps got 1.5"),
        ({"steps": "1,000"}, "steps got '1,000'"),
        ({"steps": 0}, "from 1 to"),
        ({"seed": True}, "seed got True"),
        ({"gamma": float("nan")}, "gamma got nan"),
        ({"num_envs": 16_384, "n_steps": 1_000}, "at most"),
        ({"network_settings": {"width": 10**6}}, "4,096"),
        ({"network_settings": {"labels": "face"}}, "a list"),
        ({"encoding": "pixels"}, "pixels"),
        ({"env": "ConcentrationHard"}, "is for env"),
        ({"agent": "a2c"}, "ppo, dqn"),
        ({"agent": "custom"}, "needs a network"),
        ({"agent": "ppo", "network": "gru"}, "its own network"),
        ({"network": "transformer"}, "module:Class"),
        ({"network": "nowhere:Net"}, "cannot import nowhere"),
        ({"network": "support.toy_envs:Missing"}, "has no Missing"),
        ({"network": "support.toy_envs:Cue"}, "not a torch.nn.Module"),
    ],
)
def test_a_mistake_is_named(table, message):
    with pytest.raises(InputError, match=message):
        make_run("Concentration", table)


@pytest.mark.parametrize(
    ("content", "message"),
    [("steps = = 1", "line 1"), ("#" * 1_000_001, "too large"), (PLAIN, "save it as UTF-8")],
    ids=str.__len__,
)
def test_an_unreadable_file_is_named(content, message, tmp_path):
    (tmp_path / "run.toml").write_text(content, "cp1252")
    with pytest.raises(InputError, match=f"run.toml.*{message}"):
        read_config_file(tmp_path / "run.toml")


def test_later_tables_win():
    first, second = (
        {"agent": "ppo", "seed": 1, "options": {"ranks": 3, "decks": 2}},
        {"network": "lstm", "options": {"ranks": 4}},
    )
    config = make_run("Concentration", first, second)
    assert (config.model.agent, config.seed, config.options) == ("lstm", 1, {"ranks": 4, "decks": 2})


def test_a_default_curriculum_suits_the_board_that_is_asked_for():
    def stages(env_id, **table):
        return [(stage.options, bool(stage.settings)) for stage in make_run(env_id, table).curriculum]

    assert stages("ConcentrationSmall", options={"ranks": 3}) == [({"ranks": 2}, False), ({"ranks": 3}, True)]
    assert stages("ConcentrationSmall", options={"cards": 10}) == [({"ranks": 3}, True)]
    assert make_run("ConcentrationStudy", {"options": {"cards": 20}}).ladder[0] == {"ranks": 5}
    assert stages("ConcentrationSmall", options={"ranks": 2}) == [({}, True)]
    assert stages("ConcentrationDuel", options={"ranks": 3}, self_play=True) == [
        ({"ranks": 2}, True),
        ({"ranks": 3}, True),
        ({}, True),
    ]


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3))
def test_any_table_gives_a_run_that_repeats_itself_or_a_message(table):
    try:
        config = make_run("ConcentrationDuel", table)
    except InputError:
        return
    assert make_run(config.env, json.loads(json.dumps(config.as_config()))) == config


@given(st.binary(max_size=40), st.integers(0, len(PLAIN)))
def test_any_bytes_in_a_file_give_a_run_or_a_message(tmp_path_factory, noise, place):
    path = tmp_path_factory.getbasetemp() / "noisy.toml"
    path.write_bytes(PLAIN.encode()[:place] + noise + PLAIN.encode()[place:])
    try:
        assert make_run("Concentration", read_config_file(path)).env == "CardEnvs/Concentration-v0"
    except InputError as error:
        assert str(error)


def test_a_registered_variant_has_the_defaults_of_its_game(monkeypatch):
    monkeypatch.setattr("gymnasium.envs.registration.registry", dict(card_envs.registry.gym.registry))
    monkeypatch.setattr("gymnasium.registry", card_envs.registry.gym.envs.registration.registry)
    card_envs.register("Me/Nine-v0", base="Concentration", ranks=9)
    assert make_run("Me/Nine-v0").model.settings["labels"] == ["face"]


@pytest.mark.parametrize("env_id", [entry.id for entry in CATALOGUE if has_batch(entry.id)])
def test_the_defaults_of_every_id_can_start(env_id):
    tuning = tuning_for(env_id, {})
    default, tuned = tuning.default, tuning.sections
    assert {default["agent"], *tuned} <= AGENTS.keys() - {CUSTOM}
    for agent in {default["agent"], *tuned}:
        check_stages(
            make_run(
                env_id, {"agent": agent} | ({"core": default.get("core", "gru")} if agent == "core" else {})
            )
        )


def test_training_seeds_are_far_apart_and_below_those_of_evaluation():
    firsts = sorted(training_seeds(seed, done)[1] for seed in range(30) for done in (0, 1, 4_096))
    assert firsts[-1] + 16_384 < 2**63
    assert all(later - earlier > 16_384 for earlier, later in pairwise(firsts))


def test_print_config_says_where_each_value_came_from_and_can_be_given_back(cli):
    Path("run.toml").write_text("gamma = 0.5\nsteps = 7\n[options]\nmax_turns = 'none'")
    line = "train ConcentrationEvents --config run.toml --steps 9 --set ranks=6 --print-config"
    entries = cli.json(line)
    assert entries["settings.gamma"] == {"value": 0.5, "source": "the config file"}
    assert entries["steps"] == {"value": 9, "source": "the command line"}
    assert entries["options.ranks"]["source"] == "the command line"
    assert entries["core"]["source"] == entries["ladder"]["source"] == "tuned for the id"
    assert entries["settings.vf_coef"] == {"value": 0.5, "source": "the general default"}
    Path("again.toml").write_text(cli.text(line))
    again = cli.json("train ConcentrationEvents --config again.toml --print-config")
    assert {key: each["value"] for key, each in again.items()} == {
        key: each["value"] for key, each in entries.items()
    }
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("words", "learner"),
    [
        ("ConcentrationEvents --core gru", "our PPO on whole episodes, compiled"),
        ("ConcentrationEvents --agent gru", "our PPO on whole episodes, in torch"),
        (
            "ConcentrationEvents --core support.cores:Leaky",
            "our PPO on whole episodes, compiled, around a core in torch",
        ),
        ("Lottery --core gru", "our PPO on rollouts of fixed length, in torch"),
        ("Lottery --agent ppo", "MaskablePPO of sb3-contrib, in torch"),
    ],
)
def test_print_config_names_the_learner(cli, words, learner):
    assert cli.text(f"train {words} --print-config").startswith(f"# The learner is {learner}.\n")


def test_a_network_and_a_core_of_one_name_have_different_labels():
    labels = [
        make_run("Lottery", {key: name}).model.label for name in ("gru", "lstm") for key in ("agent", "core")
    ]
    assert labels == ["gru network", "gru core", "lstm network", "lstm core"]


def test_a_recipe_that_is_known_to_score_nothing_is_refused_with_a_better_one(cli, capsys):
    assert "ConcentrationEvents" in cli.refusal("train Concentration --core support.cores:Leaky")
    with pytest.raises(InputError, match="MenagerieReflex"):
        train("Menagerie", agent="ppo", seed=1)
    assert not Path("runs").exists()
    assert main(["train", "ConcentrationHard", "--core", "lru", "--steps", "1", "--episodes", "0"]) == 0
    assert "ConcentrationEvents" in capsys.readouterr().err


def test_the_known_failures_are_those_of_the_published_benchmark():
    rows = rows_of(read_cells(SHIPPED["full"]), Store(folder_of("full")))
    learners = [row for row in rows if row.cells[0].run]
    known = {str(row.cells[0]) for row in learners if known_failure(row.cells[0].run)}
    assert known == {str(row.cells[0]) for row in learners if row.mean("score") < 0.1}


@pytest.mark.parametrize(
    "config",
    [
        {"options": {"delay": 4096}, "num_envs": 16_384, "ladder": []},
        {"curriculum": [{"share": 0.5, "num_envs": 16_384, "options": {"delay": 300}}]},
        {"agent": "dqn", "num_envs": 16_384, "train_freq": 4096},
    ],
)
def test_a_rollout_of_any_kind_has_the_same_limit(config, tmp_path):
    with pytest.raises(InputError, match="4,194,304"):
        train("ConcentrationStudy", out=tmp_path / "run", config=config)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_config_takes_nothing_from_the_ids_newer_defaults(version):
    stored = read_config_file(Path(__file__).parents[1] / f"fixtures/runs/finished-v{version}/config.json")
    stored |= {"env": "Menagerie", "options": {}, "curriculum": [], "agent": "gru", "network": "gru"}
    run = make_run("Menagerie", stored | {"network_settings": {}, "core": None})
    assert make_run("Menagerie", {"agent": "gru"}).settings.by_trial
    assert (run.settings.by_trial, run.settings.episode_weight) == (False, 0)
    assert run.ladder == stored.get("ladder", [])
    assert run.settings.whole_episodes == stored["settings"].get("whole_episodes", False)
