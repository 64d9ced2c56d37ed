import pytest
import supersuit
from stable_baselines3 import PPO

import card_envs
from support.suite import every_batched_id
from support.trainer_examples import assert_learns


@every_batched_id
@pytest.mark.parametrize(("policy", "has_mask"), [("MultiInputPolicy", True), ("MlpPolicy", False)])
def test_the_usual_pipeline_trains_one_policy_through_whole_games(env_id, policy, has_mask):
    short = {"max_flips": 30} if "Menagerie" in env_id else {}
    table = card_envs.make_parallel(env_id, uniform_seats=True, mask_in_observation=has_mask, **short)
    envs = supersuit.concat_vec_envs_v1(
        supersuit.pettingzoo_env_to_vec_env_v1(table), 2, base_class="stable_baselines3"
    )
    ended = []

    def watch(names, _):
        ended.extend(info for info in names["infos"] if "terminal_observation" in info)
        return True

    PPO(policy, envs, n_steps=512, batch_size=512, n_epochs=1, device="cpu").learn(1, watch)
    assert ended and len(ended) % len(table.possible_agents) == 0
    assert all(table.variant.game.metrics.keys() <= info.keys() for info in ended)


def test_the_example_learns():
    assert_learns("shared_policy.py", least=0.6)
