"""`EvaluationCallback` scores rightly, and never loses a best model or its scores."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import card_envs
from card_agents import RecurrentMaskablePPO, load
from card_envs import InputError
from card_experiments import EvaluationCallback, evaluate
from card_experiments.evaluation import callbacks
from support.sb3_models import model_of

ENV = "CardEnvs/ConcentrationSmall-v0"
RELEASED = Path(__file__).parents[1] / "fixtures" / "models" / "0.2.0" / "callback"
pytestmark = pytest.mark.usefixtures("saved_figures")


def skilled():
    envs = card_envs.make_sb3(ENV, 4, encoding="tokens")
    model = RecurrentMaskablePPO(
        "slot", envs, 1e-4, n_steps=16, network_settings={"labels": ["face"]}, seed=0
    )
    model.policy.load_state_dict(load("pretrained", ENV).state_dict())
    return model


def unskilled(seed=0, wrapper=lambda envs: envs):
    return model_of(MaskablePPO, wrapper(card_envs.make_sb3(ENV, 2)), seed)


def watching(out, **keywords):
    return EvaluationCallback(ENV, episodes=20, out=out, verbose=0, **keywords)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*.*")}


def test_it_keeps_masks_and_state_saves_the_best_and_leaves_training_alone(tmp_path):
    watched, alone = skilled().learn(256, watching(tmp_path, every=128)), skilled().learn(256)
    with (tmp_path / "scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["steps"]) for row in rows] == [0, 128, 256] and (tmp_path / "curve.png").exists()
    assert min(float(row["score"]) for row in rows) > 0.95
    best = RecurrentMaskablePPO.load(tmp_path / "best_model.zip")
    assert best.num_timesteps == int(max(reversed(rows), key=lambda row: float(row["return"]))["steps"])
    torch.testing.assert_close(watched.policy.state_dict(), alone.policy.state_dict(), rtol=0, atol=0)


def test_every_earlier_start_is_kept_whole(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    starts, reused = [files(tmp_path)], watching(tmp_path)
    for seed, callback in enumerate([watching(tmp_path), reused, reused]):
        model = unskilled(seed).learn(16, callback)
        starts.append(files(tmp_path))
    assert [files(tmp_path / f"earlier-{number}") for number in (1, 2, 3)] == starts[:3]
    assert "best_model_vecnormalize.pkl" not in starts[3]
    assert MaskablePPO.load(tmp_path / "best_model.zip").seed == model.seed


def test_a_resumed_model_must_beat_its_earlier_best(tmp_path):
    model = skilled()
    model.learn(64).learn(64, watching(tmp_path), reset_num_timesteps=False)
    before, again = files(tmp_path), watching(tmp_path)
    for weights in model.policy.parameters():
        torch.nn.init.zeros_(weights)
    model.learn(64, again, reset_num_timesteps=False)
    assert files(tmp_path)["best_model.zip"] == before["best_model.zip"]
    assert files(tmp_path / "earlier-1") == before
    assert again.best_score == again.rows[0]["score"] > 0.9 > again.rows[-1]["score"]


def test_a_second_learn_is_scored_from_its_start(tmp_path):
    callback = watching(tmp_path, every=16)
    unskilled().learn(32, callback).learn(32, callback)
    assert [row["steps"] for row in callback.rows] == [0, 16, 32] * 2


def test_two_runs_at_once_do_not_share_a_folder(tmp_path):
    first, callback = unskilled(), watching(tmp_path)
    first.learn(16, callback)
    unskilled(1).learn(32, watching(tmp_path))
    second = files(tmp_path)
    with pytest.raises(InputError, match="another run has written"):
        first.learn(16, callback)
    assert files(tmp_path) == second


def test_a_kill_between_the_model_and_its_statistics_parts_nothing(tmp_path, monkeypatch):
    unskilled(1, VecNormalize).learn(16, watching(tmp_path))
    write, model = callbacks.write_atomically, unskilled(0, VecNormalize).learn(32)

    def killed_at_the_statistics(path, content):
        if path.suffix == ".pkl":
            raise KeyboardInterrupt
        write(path, content)

    monkeypatch.setattr(callbacks, "write_atomically", killed_at_the_statistics)
    with pytest.raises(KeyboardInterrupt):
        model.learn(16, watching(tmp_path))
    saved, live = (
        evaluate(each, ENV, 20, deterministic=True) for each in (tmp_path / "best_model.zip", model)
    )
    assert saved["metrics"] == live["metrics"] and not (tmp_path / "best_model_vecnormalize.pkl").exists()


def test_there_is_no_score_where_random_and_expert_cannot_be_told_apart():
    callback = EvaluationCallback(ENV, episodes=2, verbose=0)
    unskilled().learn(16, callback)
    assert np.isnan(callback.best_score) and np.isfinite(callback.rows[0]["return"])
