"""Their models in our tools, and ours in theirs."""

import csv
import random
import sys
from importlib import import_module
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import card_envs
from card_agents import RecurrentMaskablePPO, load
from card_envs import InputError
from card_experiments import EvaluationCallback, evaluate

ENV, DUEL = "CardEnvs/ConcentrationSmall-v0", "CardEnvs/ConcentrationDuel-v0"
ALGORITHMS = [PPO, A2C, DQN, QRDQN, TRPO, MaskablePPO, RecurrentPPO, RecurrentMaskablePPO]
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda each: each.__name__)


def model_of(algorithm, env):
    policy = "MlpLstmPolicy" if "Recurrent" in algorithm.__name__ else "MlpPolicy"
    small = {"buffer_size": 100} if "DQN" in algorithm.__name__ else {"n_steps": 32}
    return algorithm(policy, env, seed=0, **small)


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


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_normalised_model_gets_its_statistics_or_is_refused(algorithm, tmp_path):
    env, path = VecNormalize(card_envs.make_sb3(ENV, 4)), tmp_path / "model.zip"
    model = model_of(algorithm, env).learn(256)
    model.save(path)
    for lost in (path, algorithm.load(path)):
        with pytest.raises(InputError, match="trained under VecNormalize"):
            mean_return(lost)
    env.save(tmp_path / "vecnormalize.pkl")
    observations = card_envs.make_sb3(ENV, 50).reset()
    observations[:, -1] = np.linspace(0, 1, 50)
    observations[np.arange(50), np.arange(50)] = 1
    expected = model.predict(env.normalize_obs(observations), deterministic=True)[0]
    assert not np.array_equal(expected, model.predict(observations, deterministic=True)[0])
    actions, _ = load(path, ENV).predict(observations, deterministic=True, action_masks=np.ones((50, 17)))
    assert np.array_equal(actions, expected) and mean_return(path) == mean_return(model)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_whose_rewards_alone_were_scaled_needs_no_statistics(algorithm, tmp_path):
    model = model_of(algorithm, VecNormalize(card_envs.make_sb3(ENV, 4), norm_obs=False)).learn(128)
    model.save(tmp_path / "model.zip")
    assert mean_return(tmp_path / "model.zip") == mean_return(model)


def test_the_callback_keeps_masks_and_state_saves_the_best_and_leaves_training_alone(tmp_path):
    def trained(callback=None):
        env = card_envs.make_sb3(ENV, 4, encoding="tokens")
        model = RecurrentMaskablePPO(
            "slot", env, 1e-4, n_steps=16, network_settings={"labels": ["face"]}, seed=0
        )
        model.policy.load_state_dict(load("pretrained", ENV).state_dict())
        return model.learn(256, callback)

    callback = EvaluationCallback(ENV, every=128, episodes=50, out=tmp_path)
    watched, alone = trained(callback), trained()
    with (tmp_path / "scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["steps"]) for row in rows] == [0, 128, 256] and (tmp_path / "curve.png").exists()
    assert min(float(row["score"]) for row in rows) > 0.95
    best = RecurrentMaskablePPO.load(tmp_path / "best_model.zip")
    assert best.num_timesteps == int(max(reversed(rows), key=lambda row: float(row["return"]))["steps"])
    torch.testing.assert_close(watched.policy.state_dict(), alone.policy.state_dict(), rtol=0, atol=0)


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
