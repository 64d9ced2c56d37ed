"""Trainers that know nothing of this package run on it unmodified."""

import runpy
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import SubprocVecEnv

import card_envs
from card_agents import RecurrentMaskablePPO
from card_envs.catalogue import CATALOGUE
from support.toy_envs import Cue

SMALL = "CardEnvs/ConcentrationSmall-v0"
EXAMPLE = Path(__file__).parents[2] / "examples" / "ppo_lstm.py"
TRAINERS = [
    (PPO, "MlpPolicy"),
    (MaskablePPO, "MlpPolicy"),
    (RecurrentPPO, "MlpLstmPolicy"),
    (RecurrentMaskablePPO, "gru"),
]


class CountIllegal(BaseCallback):
    count = 0

    def _on_step(self):
        self.count += sum(info["illegal_action"] for info in self.locals["infos"])
        return True


def illegal_actions_in_training(trainer, policy, env):
    model, illegal = trainer(policy, env, n_steps=32, batch_size=32, n_epochs=1, seed=0), CountIllegal()
    before = torch.nn.utils.parameters_to_vector(model.policy.parameters())
    model.learn(32, illegal)
    after = torch.nn.utils.parameters_to_vector(model.policy.parameters())
    assert after.isfinite().all() and not after.equal(before)
    return illegal.count


@pytest.fixture(scope="module")
def workers():
    with closing(SubprocVecEnv([partial(gym.make, f"card_envs:{SMALL}")] * 2)) as env:
        yield env


@pytest.mark.parametrize(("trainer", "policy"), TRAINERS)
class TestEveryTrainer:
    @pytest.mark.parametrize("env_id", [entry.id for entry in CATALOGUE])
    def test_on_one_table_of_every_id(self, trainer, policy, env_id):
        illegal = illegal_actions_in_training(trainer, policy, gym.make(env_id))
        assert illegal == 0 or "Maskable" not in trainer.__name__

    def test_on_the_compiled_batch(self, trainer, policy):
        illegal = illegal_actions_in_training(trainer, policy, card_envs.make_sb3(SMALL, 2))
        assert (illegal == 0) == ("Maskable" in trainer.__name__)

    def test_in_subprocess_workers(self, trainer, policy, workers):
        assert (illegal_actions_in_training(trainer, policy, workers) == 0) == (
            "Maskable" in trainer.__name__
        )


class MaskedCue(gym.Wrapper):
    """Adds action 3, which is masked and which the cue game refuses."""

    def __init__(self):
        super().__init__(gym.wrappers.FlattenObservation(Cue()))
        self.action_space = gym.spaces.Discrete(4)

    def reset(self, **keywords):
        return self.env.reset(**keywords)[0], {"action_mask": np.int8([1, 1, 1, 0])}

    def step(self, action):
        return *self.env.step(action + 5)[:4], {"action_mask": np.int8([1, 1, 1, 0])}


def test_the_single_file_example_learns_to_remember_under_masks(monkeypatch):
    def make_vec(env_id, num_envs, autoreset_mode):
        return gym.vector.SyncVectorEnv([MaskedCue] * num_envs, autoreset_mode=autoreset_mode)

    monkeypatch.setattr(gym, "make_vec", make_vec)
    example = runpy.run_path(str(EXAMPLE))
    args = example["Args"](total_steps=20_000, num_envs=32, num_steps=8, width=32, learning_rate=1e-2)
    assert np.mean(example["train"](args)[-200:]) > 0.9  # Without memory 1/3.


def test_the_single_file_example_runs_as_a_script(monkeypatch, capsys):
    flags = f"--env-id {SMALL} --total-steps 2000 --num-envs 8 --width 8"
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), *flags.split()])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "mean return" in capsys.readouterr().out
