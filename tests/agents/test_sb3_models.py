"""Their models in our tools, and ours in theirs."""

import random
import sys
from importlib import import_module
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

import card_envs
from card_agents import RecurrentMaskablePPO, load
from card_envs import InputError
from card_experiments import evaluate
from support.sb3_models import every_algorithm, model_of

ENV, DUEL = "CardEnvs/ConcentrationSmall-v0", "CardEnvs/ConcentrationDuel-v0"


def mean_return(agent, **keywords):
    return evaluate(agent, ENV, 30, **keywords)["return"]["mean"]


@every_algorithm
def test_a_zip_plays_as_its_model_and_a_seed_repeats_without_disturbing_the_process(algorithm, tmp_path):
    model = model_of(algorithm, card_envs.make_sb3(ENV, 4))
    model.exploration_rate = 0.5
    model.save(tmp_path / "model.zip")
    before = random.getstate(), np.random.get_state()[1].copy(), torch.get_rng_state()
    assert mean_return(model) == mean_return(model) == mean_return(tmp_path / "model.zip")
    assert random.getstate() == before[0] and np.array_equal(np.random.get_state()[1], before[1])
    assert torch.equal(torch.get_rng_state(), before[2])


def test_a_zip_plays_without_the_module_that_defined_its_schedules(tmp_path, monkeypatch):
    (tmp_path / "their_zoo.py").write_text("def falling(left):\n    return left / 1000\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        schedules = dict.fromkeys(
            ["learning_rate", "clip_range", "clip_range_vf"], import_module("their_zoo").falling
        )
        model = PPO("MlpPolicy", card_envs.make_sb3(ENV, 2), **schedules)
        model.save(tmp_path / "model.zip")
    del sys.modules["their_zoo"]
    assert mean_return(tmp_path / "model.zip") == mean_return(model)


def test_a_zip_is_an_agent_in_every_command(cli):
    model_of(MaskablePPO, card_envs.make_sb3(DUEL, 2, ranks=2)).save("mine.zip")
    board = "ConcentrationDuel --set ranks=2"
    assert cli.json(f"evaluate {board} mine.zip --episodes 20")[0]["illegal_action_rate"] == 0
    standings = cli.json(f"tournament {board} mine.zip expert --episodes 50")["standings"]
    assert [row["agent"] for row in standings] == ["expert", "mine.zip"]
    for out in ("one", "two"):
        cli.text(f"record {board} mine.zip --against mine.zip --out {out}.json")
    assert Path("one.json").read_text() == Path("two.json").read_text()
    cli.text(f"train {board} --set opponents=mine.zip --agent mlp --steps 100 --episodes 10")
    Path("mine.toml").write_text(
        'episodes = 20\nagents = ["mine.zip"]\nenvs = [{ id = "ConcentrationDuel", options = { ranks = 2 } }]'
    )
    assert [cell["status"] for cell in cli.json("benchmark mine.toml --workers 1")["cells"]] == ["done"]
    with pytest.raises(InputError, match="observations of shape"):
        load("mine.zip", DUEL, ranks=2, players=3)
    Path("empty.zip").touch()
    assert "is damaged" in cli.refusal("evaluate Lottery empty.zip")


def test_our_ppo_takes_schedules_and_policy_keywords_and_its_policy_saves(tmp_path):
    asked = []
    model = RecurrentMaskablePPO(
        "MlpLstmPolicy",
        gym.make(ENV),
        clip_range=lambda left: asked.append(left) or 0.2,
        clip_range_vf=lambda left: 0.1,
        normalize_advantage=False,
        policy_kwargs={
            "net_arch": [8, 8],
            "optimizer_class": torch.optim.SGD,
            "optimizer_kwargs": {"momentum": 0.5},
        },
    ).learn(128)
    assert set(asked) == {0.5, 0.0} and model.policy.network.width == 8
    assert model.policy.optimizer.defaults["momentum"] == 0.5
    model.policy.save(tmp_path / "policy.pt")
    assert mean_return(type(model.policy).load(tmp_path / "policy.pt", "cpu")) == mean_return(model.policy)
    with pytest.raises(InputError, match="unknown key 'ortho_init'"):
        RecurrentMaskablePPO("gru", gym.make(ENV), policy_kwargs={"ortho_init": False})


def test_target_kl_ends_an_update_early():
    models = [
        RecurrentMaskablePPO("gru", gym.make(ENV), 1e-2, n_epochs=9, target_kl=kl, seed=0)
        for kl in (None, 1e-6)
    ]
    assert [model.learn(64)._n_updates for model in models] == [9, 2]
