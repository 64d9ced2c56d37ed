"""One policy for every seat: PettingZoo, through SuperSuit, into Stable-Baselines3's PPO.

    pip install ".[pettingzoo]" stable-baselines3 supersuit
    python examples/shared_policy.py

SuperSuit hands no masks to a trainer, so the policy reads its mask from the observation.
"""

import argparse

import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.utils import set_random_seed

import card_envs
from card_experiments import evaluate


class MaskedPolicy(MultiInputActorCriticPolicy):
    def extract_features(self, observation, *rest):
        self.is_illegal = observation["action_mask"] == 0
        return super().extract_features(observation, *rest)

    def _get_action_dist_from_latent(self, latent):
        return self.action_dist.proba_distribution(self.action_net(latent).masked_fill(self.is_illegal, -1e9))

    def get_distribution(self, observation):
        return self._get_action_dist_from_latent(
            self.mlp_extractor.forward_actor(self.extract_features(observation))
        )


def train(env_id, steps, seed=0, **options):
    env = card_envs.make_parallel(env_id, uniform_seats=True, **options)
    envs = supersuit.pettingzoo_env_to_vec_env_v1(env)
    envs = supersuit.concat_vec_envs_v1(envs, 32, base_class="stable_baselines3")
    # SuperSuit's wrapper has no `seed` for PPO to call.
    envs.venv.reset(seed=32 * seed)
    set_random_seed(seed)
    model = PPO(MaskedPolicy, envs, 3e-3, n_steps=32, batch_size=512, n_epochs=4, gamma=0.3, device="cpu")
    return model.learn(steps)


def main(steps, seed):
    env_id, options = "CardEnvs/ConcentrationEventsRecall-v0", {"ranks": 4, "players": 2}
    result = evaluate(train(env_id, steps, seed, **options), env_id, **options)
    print(f"score {result['score']['mean']:.3f}, illegal actions {result['illegal_action_rate']:g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=250_000)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
