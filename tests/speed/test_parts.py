"""What each part of `card-envs speed` counts, on a token budget and a fake clock."""

import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from card_agents import load
from card_envs import optimum
from card_experiments import speed
from card_experiments.cli import _parser
from card_experiments.speed import learners
from card_experiments.speed.parts import chat, cores, costs, delay, labels, profile, race, workers
from support.devices import needs_gpu

DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


@pytest.fixture
def short_rollouts(monkeypatch):
    """Of 2 tables and 4 steps, for the peer and for the networks that are set beside it."""
    monkeypatch.setattr(learners, "PEER_TABLES", 2)
    monkeypatch.setattr(learners, "PEER_SETTINGS", learners.PEER_SETTINGS | {"n_steps": 4, "batch_size": 8})


def table_of(part, device="cpu"):
    header, *lines = speed.tables(speed.measure([part], print, device))[0]
    return [dict(zip(header, line, strict=True)) for line in lines]


def test_stepping_counts_no_step_that_only_resets_and_compares_like_play(cli, ticking_clock):
    rows = cli.json("speed ConcentrationSmall --batches 2048 --rounds 1")
    peer = {row["play"]: row["steps_per_second"] for row in rows if row["suite"] == "POPGym"}
    ours = {(row["api"], row["play"]): row for row in rows if row["suite"] == "card-envs"}
    assert len(ours) == 8 and peer["expert"] != peer["random"]
    assert all(row["times_popgym"] == row["steps_per_second"] / peer[play] for (_, play), row in ours.items())
    assert ours["make_sb3, tokens", "expert"]["steps_per_second"] == 256 * (250_000 // 256)
    # In the batch, each episode is followed by a step that resets the table.
    length = 2 * optimum("ConcentrationSmall")["turns"]
    counted = ours["make_vec, tokens", "expert"]["steps_per_second"] / (2048 * (250_000 // 2048))
    assert counted == pytest.approx(length / (length + 1), abs=0.01)


def test_multiplications_are_counted_as_torch_counts_them():
    network = load("pretrained", race.ENV).network
    observation = torch.zeros(1, 1, network.features.entries, dtype=torch.long)
    with FlopCounterMode(display=False) as counter:
        network(observation, network.initial_state(1), torch.ones(1, 1, dtype=torch.bool))
    # torch multiplies by the embedding, which we only index, and does not count the write to the two heads.
    expected = counter.get_total_flops() // 2 - network.embedding.weight.numel() + 2 * 32 * 32
    assert race.multiply_adds(network) == expected


@pytest.mark.parametrize("device", DEVICES)
def test_the_race_scores_each_seed_beside_the_peer(
    monkeypatch, in_this_process, ticking_clock, short_rollouts, device
):
    budget = {
        "SEEDS": [3],
        "_STEPS": 1,
        "PEER_STEPS": 1,
        "_DEALS": 10,
        "_MATRIX_SIZE": 5,
        "_GPU_MATRIX_SIZE": 5,
    }
    for name, value in budget.items():
        monkeypatch.setattr(race, name, value)
    results = speed.measure(["race"], print, device)["race"]
    (peer,), (ours,) = results["peers"], results["ours"]
    assert (peer["steps"], ours["seed"], ours["matrix_rate"]) == (8, 3, 2 * 5**3) and ours["score"] < 0.1
    assert ("CPU seconds" if device == "cpu" else "wall seconds") in race.tables(results)[0][0]


@pytest.mark.parametrize("device", DEVICES)
def test_a_core_is_timed_in_each_way_in_which_it_can_run(monkeypatch, clock, in_this_process, device):
    runners = []

    def update(learner):
        runners.append(learner.runner)
        return clock.work(len(set(runners)), learners.update(learner) and 600)

    for name, value in {"CORES": ["linear"], "_RANKS": 2, "_ROUNDS": 1, "update": update}.items():
        monkeypatch.setattr(cores, name, value)
    monkeypatch.setattr(cores, "_train", lambda *given, train=cores._train: runners.clear() or train(*given))
    (line,) = table_of("cores", device)
    assert list(line.values())[:4] == ["linear", "600 (3.0x)", "300 (1.5x)", "200"]
    assert f"peak MB, {'compiled' if device == 'cpu' else 'on the GPU'}" in line


@pytest.mark.parametrize("device", DEVICES)
def test_the_delay_is_charged_for_each_episode(monkeypatch, clock, in_this_process, device):
    for name, value in {"_WITH_MEMORY": ["linear"], "DELAYS": (10, 20), "_ROUNDS": 1}.items():
        monkeypatch.setattr(delay, name, value)
    monkeypatch.setattr(delay, "update", lambda learner: clock.work(learners.update(learner) / 1000))
    short, long = (next(iter(each.values())) for each in delay.measure(print, device)["cores"]["linear"])
    assert long - short == pytest.approx(10, abs=2)  # At a millisecond a step.


def test_a_machine_that_slows_down_does_not_count_against_the_longer_delay(
    monkeypatch, clock, in_this_process
):
    monkeypatch.setattr(delay, "_WITH_MEMORY", ["gru"])
    monkeypatch.setattr(delay, "_learner", lambda core, length, device: length)
    monkeypatch.setattr(delay, "update", lambda length: clock.work(length * (1 + clock.cpu / 200_000)))
    short, long = delay.measure(print)["cores"]["gru"]
    assert long["cpu_ms"] / short["cpu_ms"] == pytest.approx(10, rel=0.03)


def test_the_workers_run_a_ranking_that_the_command_accepts(monkeypatch):
    monkeypatch.setattr(
        workers, "python_seconds", lambda *words: 40 + 50 / _parser().parse_args(words[2:]).workers
    )
    assert list(table_of("workers")[0].values()) == ["90", "65", "1.38"]


def test_the_first_start_has_an_empty_cache_and_the_others_have_its_files(monkeypatch):
    def start(_, script, NUMBA_CACHE_DIR):
        exec(script, played := {})
        assert played["env"].spec.id == "CardEnvs/Lottery-v0"
        files = len(list(Path(NUMBA_CACHE_DIR).iterdir()))
        Path(NUMBA_CACHE_DIR, str(files)).touch()
        return (9, 1, 7, 2)[files]

    monkeypatch.setattr(costs, "python_seconds", start)
    assert costs.starts("CardEnvs/Lottery-v0") == {"first_seconds": 9, "warm_seconds": 2}


@pytest.mark.parametrize("env_id", ["CardEnvs/Lottery-v0", "CardEnvs/CardLottery-v0"])
def test_a_tables_bytes_are_those_of_its_snapshot(env_id):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    assert costs.table_bytes(env_id) == sum(map(len, env.get_state().arrays))


def test_the_share_of_stepping_is_that_of_steps_and_masks(monkeypatch, clock):
    env = SimpleNamespace(step=lambda: clock.work(2), env_method=lambda: clock.work(1))
    learner = SimpleNamespace(env=env, learn=lambda _: (env.step(), env.env_method(), clock.work(9)))
    monkeypatch.setattr(learners, "fresh_learner", lambda run: learner)
    assert costs.stepping_share(1) == 0.25


def test_the_trainers_play_equal_rollouts_and_are_not_taken_for_cores(
    monkeypatch, ticking_clock, in_this_process, short_rollouts
):
    for name, value in {
        "LONG_RUN_STEPS": 20_000,
        "ROUNDS": 1,
        "CATALOGUE": [],
        "PPO_STEPS": 1,
    }.items():
        monkeypatch.setattr(costs, name, value)
    trainers = speed.tables(speed.measure(["costs"], print))[1]
    assert [line[0] for line in trainers[1:3]] == ["our PPO, gru network", "our PPO, lstm network"]
    assert [line[1:] for line in trainers[1:]] == [["8", "1.0"]] * 4


def test_ratios_are_to_the_peer_the_machine_and_the_shorter_case():
    ours = {"seed": 0, "steps": 9, "score": 1, "cpu_seconds": 20}
    ours |= {"operations_a_second": 6e9, "matrix_rate": 1e10}
    delays = [{"cpu_ms": 2, "megabytes": 1}, {"cpu_ms": 22, "megabytes": 9}]
    raced, delayed, scanned = speed.tables(
        {
            "race": {"peers": [{"steps": 1, "cpu_seconds": each} for each in (99, 70, 80)], "ours": [ours]},
            "delay": {"delays": [1, 10], "cores": {"gru": delays}},
            "jax": [{"env": "Lottery", "encoding": "tokens", "batch": 4e6, "jax": 3e6}],
        }
    )
    assert (raced[1][-2:], raced[-1][3]) == (["0.25", "60%"], "80.0 (70.0 to 99.0)")
    assert (delayed[1][2::2], scanned[1][2:]) == (["11.0", "9.0"], ["4.00", "3.00", "0.75"])


def test_a_part_is_refused_before_any_is_measured(cli, monkeypatch):
    monkeypatch.setattr(race, "measure", None)
    monkeypatch.setattr(speed, "measurable_device", str)
    assert "--device goes only with the parts race" in cli.refusal("speed --parts race costs --device cuda")
    monkeypatch.setitem(sys.modules, "jax", None)
    assert '".[jax]"' in cli.refusal("speed --parts race jax")


def test_learning_from_labels_and_the_bare_loop_count_the_steps_that_they_read(
    monkeypatch, ticking_clock, in_this_process
):
    budget = {"MODELS": {"gru": "gru"}, "RECURRENT": ["gru"], "LOADS": [4], "DELAYS": (10, 100)}
    for name, value in (budget | {"_STEPS_A_TURN": 2000, "_ROUNDS": 1}).items():
        monkeypatch.setattr(labels, name, value)
    results = labels.measure(print)
    (row,) = results["against_torch"]
    assert 1600 < row["bare"] <= 2000 <= row["ours"] < 2400  # A minibatch has up to 64 games of 6 steps.
    short, long = results["lengths"]["gru"]
    short["steps_a_second"], long["steps_a_second"] = 120, 100
    assert labels.tables(results)[1][1][1] == "12.0"


def test_a_profile_is_charged_the_time_of_its_processes(monkeypatch, ticking_clock, short_rollouts):
    spent = [7]

    def rank(*words):
        spent.append(300)
        Path(_parser().parse_args(words[2:]).out, "ranking.json").write_text('[{"core": "rotary"}]')

    for name, value in {
        "python_seconds": rank,
        "_childrens_seconds": lambda: sum(spent),
        "_PEER_ROUNDS": 1,
    }.items():
        monkeypatch.setattr(profile, name, value)
    monkeypatch.setattr(profile, "PEER_STEPS", 8 * 400)
    assert list(table_of("profile")[0].values()) == ["300", "400", "0.75"]


def test_the_chat_part_counts_every_reply_at_each_number_of_connections(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("INSPECT_EVAL_CTL_SERVER", "false")
    for name, value in {"EPISODES": 2, "REPLY_SECONDS": 0, "CONNECTIONS": (2,)}.items():
        monkeypatch.setattr(chat, name, value)
    (run,) = chat.measure(print)
    assert run["replies"] == 2 * 12
    slower = run | {"seconds": 3 * run["seconds"]}
    assert chat.tables([slower, run])[0][1][-1] == "3.0"
