"""`mask_in_observation=True`: the same game through every way in, with the mask beside the observation."""

import warnings
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import card_agents
import card_envs
from card_envs import InputError
from card_experiments import evaluate
from support.suite import assert_same, every_batched_id, every_id, make, play, random_legal

DUEL = "CardEnvs/ConcentrationDuel-v0"
MASKED = {"mask_in_observation": True}


@every_id
def test_one_environment_gives_the_plain_observation_and_the_mask_of_its_info(env_id):
    plain, masked = make(env_id), make(env_id, **MASKED)
    results = (play(env, env.reset(seed=0)[1], np.random.default_rng(0), 30) for env in (plain, masked))
    for (observation, *rest), (both, *masked_rest) in zip(*results, strict=True):
        assert_same(both, {"observation": observation, "action_mask": rest[-1]["action_mask"]})
        assert_same(masked_rest, rest)
        assert masked.observation_space.contains(both)
        assert not np.shares_memory(both["action_mask"], masked_rest[-1]["action_mask"])
    assert_same(masked.unwrapped.decode(both), plain.unwrapped.decode(observation))


def test_gymnasium_checks_it_without_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gym.make(DUEL, **MASKED).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_equals_single_environments(mode):
    options = {"max_episode_steps": 4, **MASKED}
    ours = gym.make_vec(DUEL, 3, autoreset_mode=mode, **options)
    theirs = gym.make_vec(DUEL, 3, "sync", {"autoreset_mode": mode}, **options)
    assert ours.observation_space == theirs.observation_space
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    rng = np.random.default_rng(0)
    for _ in range(12):
        actions = random_legal(rng, ours.action_masks())
        assert_same(ours.step(actions), theirs.step(actions))


def test_stable_baselines3_gets_the_new_games_mask_after_a_reset_and_the_old_ones_in_the_info():
    envs = card_envs.make_sb3("ConcentrationSmall", 2, max_episode_steps=1, **MASKED)
    assert envs.reset()["action_mask"].shape == (2, 17)
    observations, _, _, infos = envs.step(np.array([3, 5]))
    assert observations["action_mask"][:, :16].all()
    assert [info["terminal_observation"]["action_mask"].argmin() for info in infos] == [3, 5]


@every_batched_id
def test_pettingzoo_can_have_the_mask_in_the_info_instead(env_id):
    masked, plain = (card_envs.make_parallel(env_id, mask_in_observation=each) for each in (True, False))
    both, (observations, infos) = masked.reset(seed=0)[0], plain.reset(seed=0)
    for agent in plain.agents:
        assert_same(
            both[agent], {"observation": observations[agent], "action_mask": infos[agent]["action_mask"]}
        )
        assert plain.observation_space(agent).contains(observations[agent])


class Lowest:
    """Reads the mask in the observation and nowhere else."""

    def predict(self, observations, state, episode_start, deterministic):
        return observations["action_mask"].argmax(axis=1), None


def test_a_policy_or_function_with_no_space_gets_the_form_that_was_asked_for():
    def scored(policy, **options):
        result = evaluate(policy, DUEL, 20, opponents=policy, ranks=3, **options)
        return result["return"], result["metrics"], result["illegal_action_rate"]

    expected = scored(lambda observation, mask: int(mask.argmax()))
    assert scored(Lowest(), **MASKED) == expected
    assert scored(lambda observation, mask: int(observation["action_mask"].argmax()), **MASKED) == expected


@pytest.mark.parametrize("name", ["greedy", "pretrained"])
def test_a_policy_with_a_plain_space_plays_the_same_whichever_is_asked_for(name):
    plain, masked = (evaluate(name, DUEL, 20, opponents="pretrained", **each) for each in ({}, MASKED))
    assert masked["return"] == plain["return"]


@pytest.mark.parametrize("name", ["greedy", "pretrained"])
def test_our_agents_take_such_an_observation_in_a_users_loop(name):
    envs = gym.make_vec(DUEL, 4, **MASKED)
    policy, state = card_agents.load(name, DUEL, **MASKED), None
    observations, _ = envs.reset(seed=0)
    for _ in range(30):
        actions, state = policy.predict(observations, state)
        observations, _, _, _, info = envs.step(actions)
        assert not info["illegal_action"].any()


def test_a_model_that_trained_on_it_is_scored_and_seated_without_the_option(tmp_path):
    envs = VecNormalize(card_envs.make_sb3(DUEL, 4, ranks=2, **MASKED), norm_obs_keys=["observation"])
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(64)
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="trained under VecNormalize"):
        evaluate(tmp_path / "model.zip", DUEL, 20, ranks=2)
    envs.save(tmp_path / "vecnormalize.pkl")
    in_memory = evaluate(model, DUEL, 20, ranks=2, opponents=model, **MASKED)
    saved = evaluate(tmp_path / "model.zip", DUEL, 20, ranks=2, opponents=tmp_path / "model.zip")
    assert saved["return"] == in_memory["return"] and saved["illegal_action_rate"] == 0
    with pytest.raises(InputError, match="reads observations of shape"):
        evaluate(model, DUEL, 20, ranks=2, players=3)


WAYS_IN = [gym.make, gym.make_vec, card_envs.make_sb3, card_envs.make_parallel, card_envs.make_aec]


@pytest.mark.parametrize("way_in", WAYS_IN, ids=lambda each: each.__name__)
def test_an_unknown_option_is_our_error_and_the_one_that_trainers_look_for(way_in):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as raised:
        way_in(DUEL, frameskip=1)
    assert isinstance(raised.value, InputError)
    with pytest.raises(InputError, match="option mask_in_observation got 'yes'"):
        way_in(DUEL, mask_in_observation="yes")


def test_training_and_recording_take_the_option(cli):
    option = "--set mask_in_observation=true"
    Path("mine.py").write_text("def lowest(obs, mask):\n    return int(obs['action_mask'].argmax())\n")
    cli.text(f"train Lottery --steps 100 --episodes 10 --out run {option}")
    cli.text(f"record Lottery mine:lowest --out game.json {option}")
    cli.text(f"record Lottery mine:lowest --episodes 2 --out sets/masked-v0 {option}")
    episode = minari.MinariDataset("sets/masked-v0/data")[0]
    assert_same(episode.observations["action_mask"], episode.infos["action_mask"])


def test_an_agent_takes_such_an_observation_on_a_smaller_board_than_its_own():
    env_id, options = "CardEnvs/ConcentrationEvents-v0", {"ranks": 2, **MASKED}
    observation, _ = gym.make(env_id, **options).reset(seed=0)
    action, _ = card_agents.load("pretrained", env_id, **options).predict(observation)
    assert observation["action_mask"][action]
