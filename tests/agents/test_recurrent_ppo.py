import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env

import card_envs
from card_agents import RecurrentMaskablePPO
from card_envs import InputError
from support.toy_envs import Cue, Endless, NameTheMatch

QUICK = {
    "n_steps": 16,
    "batch_size": 128,
    "learning_rate": 1e-2,
    "seed": 0,
    "network_settings": {"width": 16},
}


def recent_return(model):
    return np.mean([episode["r"] for episode in model.ep_info_buffer])


@pytest.mark.parametrize(("network", "low", "high"), [("gru", 0.9, 1), ("lstm", 0.9, 1), ("mlp", 0.15, 0.55)])
def test_only_a_network_with_memory_recalls_a_cue(network, low, high):
    model = RecurrentMaskablePPO(network, make_vec_env(Cue, 16), **QUICK).learn(16_000)
    assert low <= recent_return(model) <= high


def test_slot_calls_the_remembered_name_of_a_matching_seat():
    settings = {"labels": ["name", "badge"], "action_label": "name", "ordered": True, "width": 16}
    model = RecurrentMaskablePPO(
        "slot", make_vec_env(NameTheMatch, 16), **QUICK | {"network_settings": settings}
    )
    assert recent_return(model.learn(12_000)) > 0.9  # Without the match 1/2, without memory 1/4.


@pytest.mark.parametrize("network", ["gru", "lstm", "slot"])
def test_replaying_a_rollout_gives_what_was_played_though_episodes_span_rollouts(network):
    env = card_envs.make_sb3("Concentration", 4, ranks=2, encoding="tokens", on_illegal="raise")
    model = RecurrentMaskablePPO(network, env, n_steps=7, learning_rate=0.0, seed=0).learn(4 * 7 * 3)
    (batch,) = model.rollout_buffer.sequences(1_000)
    assert batch.episode_starts[1:].any() and not batch.episode_starts[0].all()
    log_probs, values, _ = model.policy(batch.observations, batch.state, batch.episode_starts, batch.masks)
    torch.testing.assert_close(log_probs.gather(-1, batch.actions)[..., 0], batch.log_probs)
    torch.testing.assert_close(values, batch.returns - batch.advantages)


def test_a_time_limit_is_not_the_end_of_all_reward():
    env = make_vec_env(lambda: gym.wrappers.TimeLimit(Endless(), 2), 8)
    model = RecurrentMaskablePPO("mlp", env, gamma=0.75, reward_scale=0.5, **QUICK).learn(4_000)
    assert model.rollout_buffer.values.mean() == pytest.approx(0.5 / (1 - 0.75), abs=0.1)


def test_a_callback_can_stop_it():
    class Stop(BaseCallback):
        def _on_step(self):
            return self.n_calls < 3

    assert RecurrentMaskablePPO("gru", Cue(), **QUICK).learn(1_000, Stop()).num_timesteps == 3


def test_save_and_load_of_stable_baselines_keep_the_policy(tmp_path):
    env = gym.make("CardEnvs/ConcentrationSmall-v0")
    model = RecurrentMaskablePPO("slot", env, **QUICK).learn(16)
    model.save(tmp_path / "model")
    loaded = RecurrentMaskablePPO.load(tmp_path / "model", env)
    torch.testing.assert_close(loaded.policy.state_dict(), model.policy.state_dict())
    assert loaded.learn(16).num_timesteps == 16


def test_predict_samples_evenly_among_the_legal_actions_at_first():
    model = RecurrentMaskablePPO("gru", Cue(), **QUICK)
    actions, state = model.predict(np.zeros(4_000, int), action_masks=np.tile([1, 0, 1], (4_000, 1)))
    assert set(actions) == {5, 7} and np.mean(actions == 5) == pytest.approx(0.5, abs=0.03)
    assert state[0].shape == (1, 4_000, 16)
    assert model.predict(0, action_masks=[False, True, False])[0].tolist() == 6


def test_an_empty_mask_and_a_wrong_observation_are_refused():
    model = RecurrentMaskablePPO("gru", Endless(), **QUICK)
    with pytest.raises(InputError, match="no action"):
        model.predict(np.ones((2, 2)), action_masks=[False, False])
    with pytest.raises(InputError, match=r"shape \(3,\)"):
        model.predict(np.ones(3))
