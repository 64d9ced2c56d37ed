"""Tianshou's DQN learns 16-card Concentration with recall, on the compiled batch and under masks.

pip install ".[tianshou]"
python examples/dqn_tianshou.py
"""

import argparse

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import card_envs
from card_experiments import evaluate

ENV, OPTIONS, TABLES = "CardEnvs/ConcentrationEventsRecall-v0", {"ranks": 4}, 64


def main(steps, seed):
    np.random.seed(seed)
    torch.manual_seed(seed)
    envs = card_envs.make_tianshou(ENV, TABLES, **OPTIONS)
    envs.seed(seed * TABLES)

    actions, inputs = envs.action_space[0], envs.observation_space[0]["obs"].shape
    network = Net(state_shape=inputs, action_shape=actions.n, hidden_sizes=[128, 128])
    policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.2)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=0.5, target_update_freq=100)
    buffer = VectorReplayBuffer(steps, TABLES)
    # Tianshou would otherwise search the whole buffer for NaNs after every collection.
    collector = Collector(dqn, envs, buffer, exploration_noise=True, raise_on_nan_in_buffer=False)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=16 * TABLES,
            batch_size=256,
            update_step_num_gradient_steps_per_sample=1 / 32,
            show_progress=False,
        )
    )

    def play(observation, mask):
        return policy(Batch(obs=Batch(obs=observation[None], mask=mask[None]), info={})).act[0]

    result = evaluate(play, ENV, episodes=500, **OPTIONS)
    illegal = buffer.info.illegal_action.sum() + result["illegal_action_rate"]
    print(f"score {result['score']['mean']:.3f}, illegal actions {illegal:g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
