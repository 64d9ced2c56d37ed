"""TorchRL's PPO learns 16-card Concentration with recall, on the compiled batch and under masks.

pip install . torchrl
python examples/ppo_torchrl.py
"""

import argparse

import gymnasium as gym
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper, TransformedEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import card_envs  # noqa: F401  (registers the ids)
from card_experiments import evaluate

ENV, OPTIONS, TABLES = "CardEnvs/ConcentrationEventsRecall-v0", {"ranks": 4}, 256


def main(steps, seed):
    torch.manual_seed(seed)
    batch = gym.make_vec(ENV, TABLES, autoreset_mode="Disabled", mask_in_observation=True, **OPTIONS)
    # TorchRL would read a mask of integers as a list of actions.
    as_bool = DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"], in_keys_inv=[])
    env = TransformedEnv(GymWrapper(batch, categorical_action_encoding=True), as_bool)
    env.set_seed(seed * TABLES)

    inputs, actions = batch.single_observation_space["observation"].shape[0], int(batch.single_action_space.n)
    actor = ProbabilisticActor(
        TensorDictModule(MLP(inputs, actions, num_cells=[64, 64]), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]), ["observation"])
    advantage = GAE(gamma=0.5, lmbda=0.95, value_network=critic)
    ppo = ClipPPOLoss(actor, critic, entropy_bonus=False, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), 3e-3)

    illegal = 0
    for data in Collector(env, actor, frames_per_batch=32 * TABLES, total_frames=steps):
        illegal += int((~data["action_mask"].gather(-1, data["action"][..., None])).sum())
        with torch.no_grad():
            data = advantage(data).reshape(-1)
        for _ in range(2):
            for rows in torch.randperm(len(data)).split(1024):
                losses = ppo(data[rows])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"]).backward()
                optimizer.step()

    class Policy:
        @torch.no_grad()
        def predict(self, observations, state, episode_start, deterministic, action_masks):
            data = TensorDict(observation=observations, action_mask=action_masks).auto_batch_size_(1)
            return actor.get_dist(data).sample().numpy(), None

    result = evaluate(Policy(), ENV, **OPTIONS)
    print(f"score {result['score']['mean']:.3f}, illegal actions {illegal + result['illegal_action_rate']:g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=40 * 32 * TABLES)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
