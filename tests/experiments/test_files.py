"""A user's files are left alone, a colleague's cannot run code unseen, and no result goes stale."""

import json
import os
import shutil
import threading
from pathlib import Path

import gymnasium as gym
import pytest

from card_agents.pretrained import pretrained_folder
from card_envs import InputError
from card_envs.engine.runtime import limits
from card_experiments.benchmark.config import read_cells
from card_experiments.configs.resolving import make_run
from card_experiments.jobs.cluster import needs_own_process, resources_for
from card_experiments.training import train

EVALUATE = "evaluate Lottery random --episodes 3"


def test_a_benchmark_replaces_no_file_that_it_did_not_write(cli):
    Path("mine.toml").write_text('envs = ["Lottery"]\nagents = ["random"]\nepisodes = 10')
    for name in ("report.md", "scores.csv", "curves.png"):
        Path(name).write_text("mine")
        assert f"{name} was not written by card-envs" in cli.refusal("benchmark mine.toml --out .")
        assert Path(name).read_text() == "mine" and not Path("cells").exists()
        Path(name).unlink()


@pytest.mark.parametrize("flag", ["", "--overwrite"])
def test_train_deletes_nothing_in_a_folder_that_is_no_run(cli, flag):
    for name in ("config.json", "metrics.csv"):
        Path(name).write_text("{}")
    message = cli.refusal(f"train Lottery --steps 10 --out . {flag}")
    assert "metrics.csv, config.json" in message and "--overwrite" not in message
    assert [path.read_text() for path in Path().iterdir()] == ["{}", "{}"]


def test_a_file_is_written_through_a_link_and_into_a_pipe(cli):
    Path("link.csv").symlink_to("real.csv")
    cli.text(f"{EVALUATE} --csv link.csv")
    assert Path("link.csv").is_symlink() and Path("real.csv").read_text().startswith("env,agent")
    os.mkfifo("pipe.csv")
    heard = []
    reader = threading.Thread(target=lambda: heard.append(Path("pipe.csv").read_text()), daemon=True)
    reader.start()
    cli.text(f"{EVALUATE} --csv pipe.csv")
    reader.join(60)
    assert Path("pipe.csv").is_fifo() and heard == [Path("real.csv").read_text()]


@pytest.mark.parametrize(
    "command", [f"{EVALUATE} --csv", "speed Lottery --picture", "record Lottery random --out"]
)
def test_a_file_that_cannot_be_written_is_refused_before_the_work(cli, command):
    Path("plain").touch()
    assert "cannot write" in cli.refusal(f"{command} plain/out.png")


def returns(cli):
    return [cell["return"] for cell in cli.json("benchmark mine.toml --out out --workers 1")["cells"]]


@pytest.mark.parametrize(
    "seats", ['agents = ["./agent"]', 'agents = ["greedy"]\noptions = { opponents = "./agent" }']
)
def test_a_cell_is_run_again_when_an_agent_that_it_used_has_changed(cli, seats):
    Path("mine.toml").write_text(f'[[envs]]\nid = "ConcentrationDuel"\nepisodes = 30\n{seats}')
    train("ConcentrationDuel", steps=10, out="agent", config={"num_envs": 2})
    (untrained,) = returns(cli)
    shutil.copytree(pretrained_folder("ConcentrationDuel", {}), "agent", dirs_exist_ok=True)
    assert abs(returns(cli)[0] - untrained) > 0.5


def test_other_episodes_score_the_same_weights_again_without_training(cli):
    for episodes in (10, 20):
        Path("mine.toml").write_text(
            f'envs = ["Lottery"]\nagents = ["mlp"]\nseeds = [0]\nsteps = 9\nepisodes = {episodes}'
        )
        returns(cli)
    first, second = Path("out/runs").glob("*/metrics.csv")
    assert (
        first.stat().st_mtime_ns == second.stat().st_mtime_ns and len(list(Path("out/cells").iterdir())) == 2
    )


def test_what_cannot_fit_in_memory_is_refused_at_once(cli, monkeypatch):
    monkeypatch.setattr(limits, "machine_memory", lambda: 8 * 10**9)
    with pytest.raises(InputError, match=r"1,048,576 tables needs about \d+\.\d GB.*tokens"):
        gym.make_vec("CardEnvs/Concentration-v0", 2**20)
    for agent, settings in {
        "dqn": "buffer_size = 10000000",
        "ppo": "num_envs = 4096\nn_steps = 1024",
    }.items():
        Path("big.toml").write_text(settings)
        assert "this machine has 8.0" in cli.refusal(f"train Concentration --agent {agent} --config big.toml")
    assert not Path("runs").exists()


@pytest.mark.parametrize("steps", [10, 3_000, 5_000])
def test_a_short_run_ends_on_the_game_that_was_asked_for(tmp_path, steps):
    train("ConcentrationSmall", steps=steps, out=tmp_path)
    last = (tmp_path / "metrics.csv").read_text().splitlines()[-1].split(",")
    assert int(last[1]) == 3 and steps <= int(last[0]) < steps + 2_048


def test_a_ray_cell_on_a_gpu_gets_its_own_process_and_needs_a_node_that_holds_it(tmp_path):
    (tmp_path / "b.toml").write_text(
        'envs = ["Lottery"]\nagents = [{ agent = "mlp", threads = [1, 4], device = "cuda" }]\nseeds = [0]'
    )
    narrow, wide = read_cells(tmp_path / "b.toml")
    assert resources_for(narrow, [{"CPU": 2, "GPU": 1}]) == {"num_cpus": 1, "num_gpus": 0.25}
    assert needs_own_process(narrow) and not needs_own_process(read_cells(tmp_path / "b.toml", "cpu")[0])
    with pytest.raises(InputError, match="needs 4 CPUs and a GPU on one node"):
        resources_for(wide, [{"CPU": 2, "GPU": 1}, {"CPU": 8}])


def test_options_mean_the_same_however_they_are_typed(cli):
    typed = {
        "match": " Color",
        "ranks": "4",
        "decks": 2.0,
        "recall": "TRUE",
        "players": 2,
        "opponents": "Greedy",
    }
    meant = {"match": "color", "ranks": 4, "decks": 2, "recall": True, "players": 2, "opponents": "greedy"}
    config = make_run("Concentration", {"options": typed, "curriculum": [{"share": 0.5, "options": typed}]})
    assert json.dumps([config.options, config.curriculum[0].options]) == json.dumps([meant, meant])
    assert (
        cli.json("evaluate Concentration random --episodes 2 --set Match=Color")[0]["options"]["match"]
        == "color"
    )
    Path("mine.toml").write_text(
        'format_version = 1.0\nagents = ["random"]\n[[envs]]\nid = "Concentration"\noptions = { ranks = "4" }'
    )
    assert read_cells(Path("mine.toml"))[0].task.options == {"ranks": 4}


@pytest.mark.parametrize("content", ["", "\n", "# Nothing yet.\n", "{}"])
def test_an_empty_config_is_refused(cli, content):
    Path("run.toml").write_text(content)
    assert "has no settings in it" in cli.refusal("train Lottery --config run.toml")
