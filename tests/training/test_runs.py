import csv
import errno
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import card_agents
from card_agents.runs.tensors import read_tensors
from card_envs import InputError
from card_experiments.cli import main
from card_experiments.jobs.training import read_metrics
from card_experiments.training import recorder, train
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.folder import RunFolder

ENV = "ConcentrationSmall"
TINY = {"steps": 1_024, "num_envs": 4, "batch_size": 64, "network_settings": {"width": 8}}
STAGES = [{"share": 0.5, "options": {"ranks": 2}}]


def tiny(out, agent="slot", **keywords):
    own = {"learning_starts": 64} if agent == "dqn" else {"n_steps": 32, "n_epochs": 1}
    config = TINY | own | {"agent": agent, "curriculum": STAGES}
    return train(ENV, out=out, config=config, **keywords)


def rows(folder):
    with (folder / "metrics.csv").open() as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


class At(BaseCallback):
    def __init__(self, steps, act):
        super().__init__()
        self.steps, self.act = steps, act

    def _on_step(self):
        return self.num_timesteps != self.steps or self.act()


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    tiny(folder)
    return folder


def test_a_run_leaves_its_folder_complete(finished):
    names = {"config.json", "weights.safetensors", "metrics.csv", "curve.png"}
    assert contents(finished).keys() == names
    config = json.loads((finished / "config.json").read_text())
    assert (config["format_version"], config["env"], config["seed"]) == (2, f"CardEnvs/{ENV}-v0", 0)
    assert config["settings"]["clip_range"] == 0.2 and torch.__version__.startswith(
        config["versions"]["torch"]
    )
    table = rows(finished)
    assert [(int(row["steps"]), int(row["stage"])) for row in table] == [
        (128 * n, 1 + (n > 4)) for n in range(1, 9)
    ]
    events = EventAccumulator(str(finished / "tensorboard")).Reload().Scalars("turns")
    assert [e.value for e in events] == pytest.approx([float(row["turns"]) for row in table if row["turns"]])


@pytest.mark.parametrize("agent", ["slot", "gru", "ppo", "dqn"])
def test_the_same_seed_gives_the_same_weights_and_another_does_not(agent, tmp_path):
    for name, seed in [("first", 1), ("again", 1), ("other", 2)]:
        tiny(tmp_path / name, agent, seed=seed)
    first, again, other = (
        contents(tmp_path / name)["weights.safetensors"] for name in ("first", "again", "other")
    )
    assert first == again != other


def test_the_config_of_a_run_repeats_it(finished, tmp_path):
    train(ENV, out=tmp_path, config=finished / "config.json")
    assert contents(tmp_path)["weights.safetensors"] == contents(finished)["weights.safetensors"]


def test_a_finished_run_is_replaced_only_when_asked_and_only_by_one_that_can_start(tmp_path):
    tiny(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"finished run.*--overwrite"):
        tiny(tmp_path)
    with pytest.raises(InputError, match=r"Misshapen.forward must return logits of shape \(2, 3, 17\)"):
        train(ENV, out=tmp_path, network="support.toy_envs:Misshapen", overwrite=True)
    tiny(tmp_path, resume=True)
    assert contents(tmp_path) == before
    tiny(tmp_path, seed=1, overwrite=True)
    assert contents(tmp_path)["weights.safetensors"] != before["weights.safetensors"]
    assert contents(tmp_path)["notes.txt"] == b"mine"


def test_a_strangers_config_json_is_left_alone(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(InputError, match=r"has its own config.json"):
        tiny(tmp_path)
    assert contents(tmp_path) == {"config.json": b"{}"}


@pytest.mark.parametrize("agent", ["slot", "ppo", "dqn"])
def test_resuming_from_the_end_of_a_stage_gives_the_weights_of_an_unbroken_run(agent, tmp_path):
    tiny(tmp_path / "whole", agent)
    with pytest.raises(KeyboardInterrupt):
        tiny(tmp_path / "broken", agent, callback=At(600, interrupt))
    with pytest.raises(InputError, match="not finished"):
        card_agents.load(tmp_path / "broken", ENV)
    with pytest.raises(InputError, match=r"unfinished run.*--resume"):
        tiny(tmp_path / "broken", agent)
    train(ENV, out=tmp_path / "broken", resume=True)
    assert (
        contents(tmp_path / "broken")["weights.safetensors"]
        == contents(tmp_path / "whole")["weights.safetensors"]
    )


def test_a_checkpoint_restores_the_weights_and_the_optimizer(tmp_path):
    first, second = (
        card_agents.RecurrentMaskablePPO("mlp", "CartPole-v1", n_steps=8, seed=seed) for seed in (0, 1)
    )
    saved = Checkpoint()
    saved.take_from(first.learn(16))
    saved.write(tmp_path / "saved")
    Checkpoint.read(tmp_path / "saved").give_to(second)
    assert second.num_timesteps == 16
    torch.testing.assert_close(second.policy.state_dict(), first.policy.state_dict())
    torch.testing.assert_close(*(each.policy.optimizer.state_dict()["state"] for each in (first, second)))


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(recorder, "CHECKPOINT_SECONDS", 0)
    with monkeypatch.context() as disk, pytest.raises(OSError, match="No space"):
        tiny(tmp_path, callback=At(300, lambda: disk.setattr(os, "fsync", no_space) or True))
    assert Checkpoint.read(tmp_path / "checkpoint.safetensors").steps == 256
    train(ENV, out=tmp_path, resume=True)
    assert [int(row["steps"]) for row in rows(tmp_path)] == list(range(128, 1_025, 128))


def test_a_killed_run_goes_on_from_its_checkpoint(tmp_path):
    script = f"""
import time
from stable_baselines3.common.callbacks import ConvertCallback
from card_experiments.training import recorder, train
recorder.CHECKPOINT_SECONDS = 0
def stall(local, _):
    if local["self"].num_timesteps > 700:
        print("under way", flush=True)
        time.sleep(600)
    return True
train({ENV!r}, out={str(tmp_path)!r}, config={TINY | {"n_steps": 32}!r}, callback=ConvertCallback(stall))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "under way\n"
            if sys.platform != "win32":
                with pytest.raises(InputError, match="another process"):
                    train(ENV, out=tmp_path, resume=True)
        finally:
            process.kill()
    before = rows(tmp_path)
    assert before[-1]["steps"] == "640"
    (tmp_path / f".{'a' * 32}.partial.safetensors").write_text("half")
    train(ENV, out=tmp_path, resume=True)
    assert rows(tmp_path)[: len(before)] == before and not list(tmp_path.glob(".*"))
    assert read_tensors(tmp_path / "weights.safetensors")[1] == {"steps": 1_024}


def test_a_callback_can_stop_a_run_unfinished(tmp_path):
    assert tiny(tmp_path, callback=At(200, lambda: False)) is None
    assert RunFolder(tmp_path).last_checkpoint().steps == 200


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"seed": 3}, "seed 0, not 3"),
        ({"agent": "gru"}, "has slot, and a run keeps"),
        ({"config": {"gamma": 0.5}}, "gamma"),
    ],
)
def test_a_run_resumes_only_as_it_began(finished, words, message):
    with pytest.raises(InputError, match=message):
        train(ENV, out=finished, resume=True, **words)


def test_a_run_can_be_the_opponent(tmp_path):
    duel = {"env_id": "ConcentrationDuel", "config": TINY | {"n_steps": 32, "curriculum": []}}
    train(options={"ranks": 2}, out=tmp_path / "rival", **duel)
    train(options={"ranks": 2, "opponents": str(tmp_path / "rival")}, out=tmp_path / "next", **duel)
    first, second = (contents(tmp_path / name)["weights.safetensors"] for name in ("rival", "next"))
    assert first != second


def test_the_command_trains_and_prints_turns_beside_random_play_and_the_optimum(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["train", ENV, "--steps", "2e3", "--episodes", "20"]) == 0
    out, err = capsys.readouterr()
    assert all(word in out for word in ("turns", "slot", "random", "expert", "11.698")) and "100%" in err
    assert main(["train", ENV, "--resume", "--episodes", "20", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["folder"] == os.path.join("runs", f"{ENV}-v0-slot-seed0")
    assert printed["evaluation"] == json.loads((tmp_path / printed["folder"] / "evaluation.json").read_text())


def test_the_command_trains_a_users_network(tmp_path, capsys):
    network = "support.toy_envs:Tiny"
    assert (
        main(["train", ENV, "--network", network, "--steps", "10", "--out", str(tmp_path), "--episodes", "5"])
        == 0
    )
    assert network in capsys.readouterr().out
    assert type(card_agents.load(tmp_path, ENV).network).__name__ == "Tiny"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--steps", "many"], "steps got 'many'"),
        (["--episodes", "-1"], "episodes got '-1'"),
        (["--set", "opponents=nobody"], "nobody"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--resume"], "no run to resume"),
        (["--out", __file__], "is a file"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["train", ENV, *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error:this policy")
@pytest.mark.parametrize("agent", ["ppo", "dqn"])
def test_a_stock_learner_gets_scaled_rewards_and_the_metrics_keep_the_games(tmp_path, agent):
    class Watcher(BaseCallback):
        def _on_step(self):
            rewards.append(self.locals["rewards"].copy())
            return True

    seen = []
    for scale in (1, 8):
        rewards, out = [], tmp_path / str(scale)
        config = {"agent": agent, "reward_scale": scale, "num_envs": 4, "batch_size": 16}
        config |= {"n_steps": 64} if agent == "ppo" else {}  # The run ends before it has learned from them.
        train("Lottery", steps=256, out=out, config=config, callback=Watcher())
        seen.append((np.array(rewards), [row.get("return") for row in read_metrics(out)]))
    (plain, returns), (scaled, same_returns) = seen
    assert plain.any() and np.array_equal(8 * plain, scaled)
    assert any(returns) and returns == same_returns
