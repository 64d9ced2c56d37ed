"""RLlib's PPO learns 16-card Concentration with recall, on the compiled batch and under masks.

    pip install . "ray[rllib]" torch
    python examples/ppo_rllib.py

It starts Ray on this machine. As it starts, Ray asks cloud metadata addresses which cloud it is on.
"""

import argparse

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import nn

from card_experiments import evaluate

# The module's name in the id makes a worker import it, which registers the ids there too.
ENV, OPTIONS, TABLES = "card_envs:CardEnvs/ConcentrationEventsRecall-v0", {"ranks": 4}, 64


class Masked(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        def network(outputs):
            inputs = self.observation_space["observation"].shape[0]
            return nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, int(outputs)))

        self.actor, self.critic = network(self.action_space.n), network(1)

    def _forward(self, batch, **keywords):
        observation = batch[Columns.OBS]
        logits = self.actor(observation["observation"]).masked_fill(observation["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


class CountIllegal(RLlibCallback):
    def on_episode_end(self, *, episode, metrics_logger, **keywords):
        count = sum(int(info["illegal_action"]) for info in episode.get_infos())
        metrics_logger.log_value("illegal", count, reduce="lifetime_sum")


def main(steps, seed):
    ray.init(address="local", include_dashboard=False, num_cpus=1)
    ppo = (
        PPOConfig()
        .environment(ENV, env_config={"mask_in_observation": True, **OPTIONS})
        .env_runners(
            num_env_runners=0, num_envs_per_env_runner=TABLES, gym_env_vectorize_mode="vector_entry_point"
        )
        .rl_module(rl_module_spec=RLModuleSpec(Masked))
        .training(
            lr=1e-2,
            gamma=0.3,
            train_batch_size_per_learner=2048,
            minibatch_size=512,
            num_epochs=3,
            use_kl_loss=False,
        )
        .callbacks(CountIllegal)
        .debugging(seed=seed)
        .build_algo()
    )
    for _ in range(steps // 2048):
        figures = ppo.train()["env_runners"]
    module = ppo.get_module()

    class Policy:
        def predict(self, observations, state, episode_start, deterministic):
            batch = {Columns.OBS: {key: torch.as_tensor(each) for key, each in observations.items()}}
            logits = module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS]
            return torch.distributions.Categorical(logits=logits).sample().numpy(), None

    result = evaluate(Policy(), ENV, mask_in_observation=True, **OPTIONS)
    illegal = figures["illegal"] + result["illegal_action_rate"]
    print(f"score {result['score']['mean']:.3f}, illegal actions {illegal:g}")
    ppo.stop()
    ray.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=80_000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
