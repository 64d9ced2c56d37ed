"""Small models of every algorithm whose .zip we take."""

import pytest
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO

from card_agents import RecurrentMaskablePPO

ALGORITHMS = [PPO, A2C, DQN, QRDQN, TRPO, MaskablePPO, RecurrentPPO, RecurrentMaskablePPO]
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda each: each.__name__)


def model_of(algorithm, env, seed=0, inputs="Mlp", **keywords):
    name = algorithm.__name__
    small = {"buffer_size": 100} if "DQN" in name else {"n_steps": 8}
    if "PPO" in name:
        small |= {"n_epochs": 1, "batch_size": 8}
    if name in ("TRPO", "QRDQN"):
        small |= {"batch_size": 8}
    return algorithm(f"{inputs}{'Lstm' * ('Recurrent' in name)}Policy", env, seed=seed, **small | keywords)
