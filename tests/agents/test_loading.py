import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import card_envs
from card_agents import load
from card_envs import InputError
from card_experiments import evaluate
from card_experiments.training import train

ENV = "CardEnvs/ConcentrationSmall-v0"
FIXTURES = Path(__file__).parents[1] / "fixtures" / "runs"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for agent in ("gru", "ppo", "dqn"):
        train(ENV, steps=1, out=folder / agent, agent=agent, config={"num_envs": 2, "curriculum": []})
    return folder


def test_a_scripted_player_loads_without_torch():
    script = f"import sys, card_agents; card_agents.load('greedy', {ENV!r}); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_a_run_of_format_1_still_plays_as_well_as_it_did():
    turns = evaluate(load(FIXTURES / "finished-v1", ENV), ENV, 200, seed=1000)["metrics"]["turns"]["mean"]
    assert turns < 13  # The optimum is 11.70.


def test_a_checkpoint_of_format_1_still_resumes(tmp_path):
    shutil.copytree(FIXTURES / "unfinished-v1", tmp_path, dirs_exist_ok=True)
    train(ENV, out=tmp_path, resume=True)
    steps = [line.split(",")[0] for line in (tmp_path / "metrics.csv").read_text().splitlines()]
    assert steps == ["steps", "64", "128", "192", "256"]


@pytest.mark.parametrize("agent", ["gru", "ppo"])
def test_a_seed_fixes_the_sampling_of_one_policy_alone(runs, agent):
    untouched = torch.get_rng_state()
    policy = load(runs / agent, ENV)
    env = card_envs.make_sb3(ENV, 200, encoding="tokens" if agent == "gru" else "features")
    assert (policy.observation_space, policy.action_space) == (env.observation_space, env.action_space)
    obs, masks = env.reset(), np.tile(np.arange(17) < 5, (200, 1))

    def sampled(seed):
        policy.set_random_seed(seed)
        return policy.predict(obs, None, None, False, action_masks=masks)[0].tolist()

    assert sampled(1) == sampled(1) != sampled(2)
    assert set(sampled(3)) == set(range(5))
    assert torch.get_rng_state().equal(untouched)


def test_dqn_plays_without_masks(runs):
    assert evaluate(load(runs / "dqn", ENV), ENV, 5)["illegal_action_rate"] > 0


def test_an_agent_trained_on_tokens_also_plays_a_plain_gym_make():
    def turns(policy, env):
        (obs, info), state, done = env.reset(seed=0), None, False
        while not done:
            action, state = policy.predict(obs, state, deterministic=True, action_masks=info["action_mask"])
            obs, _, done, _, info = env.step(action)
        return info["turns"]

    tokens, features = (load(FIXTURES / "finished-v1", ENV, encoding=name) for name in ("tokens", "features"))
    assert features.observation_space == gym.make(ENV).observation_space
    expected = turns(tokens, gym.make(ENV, encoding="tokens"))
    assert turns(tokens, gym.make(ENV)) == turns(features, gym.make(ENV)) == expected < 20


def test_only_weights_that_fit_another_board_load_there(runs):
    assert load(FIXTURES / "finished-v1", "Concentration").action_space.n == 53
    for folder, env_id in [
        (runs / "gru", "Concentration"),
        (runs / "ppo", "Concentration"),
        (FIXTURES / "finished-v1", "ConcentrationDuel"),
    ]:
        with pytest.raises(InputError, match=f"does not fit CardEnvs/{env_id}-v0: it was trained on {ENV}"):
            load(folder, env_id)


def edited(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", lambda content: content[:100], "not valid JSON"),
        ("config.json", lambda content: b"[]", "no format_version"),
        ("config.json", lambda content: content.replace(b'"agent"', b'"other"'), "no 'agent'"),
        ("config.json", edited(format_version=3), "upgrade"),
        ("config.json", edited(settings=[]), "settings got"),
        ("config.json", edited(settings={"encoding": "pixels"}), "encoding"),
        ("config.json", edited(agent="a2c"), "a2c"),
        ("config.json", edited(network=None), "cannot have the network None"),
        ("config.json", edited(network="os:system"), "would run os:system"),
        ("config.json", edited(game="Snap"), "does not fit"),
        ("config.json", edited(network_settings={"width": 9}), "does not fit the network"),
        ("config.json", edited(network_settings={"width": "wide"}), "width got 'wide'"),
        ("weights.safetensors", None, "no weights.safetensors"),
        ("weights.safetensors", lambda content: b"", "weights.safetensors is damaged"),
        ("weights.safetensors", lambda content: content[:-10], "weights.safetensors is damaged"),
        ("weights.safetensors", lambda content: content[:-4] + b"\x01\x02\x03\x04", "checksum"),
        ("weights.safetensors", lambda content: pickle.dumps({"weights": 1}), "not a safetensors file"),
    ],
)
def test_damage_is_named(name, damage, message, tmp_path):
    path = shutil.copytree(FIXTURES / "finished-v1", tmp_path / "run") / name
    if damage is None:
        path.unlink()
    else:
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        load(path.parent, ENV)


def test_what_is_neither_a_player_nor_a_folder_is_named():
    with pytest.raises(InputError, match=r"'exprt': it is neither.*expert"):
        load("exprt", ENV)
    with pytest.raises(InputError, match="is a file"):
        load(FIXTURES / "finished-v1" / "config.json", ENV)


def test_runs_of_format_2_open_and_go_on(tmp_path):
    options = {"ranks": 3}
    for size in (2, 3):
        assert load(FIXTURES / "finished-v2", "ConcentrationStudy", ranks=size).action_space.n == 4 * size + 1
    shutil.copytree(FIXTURES / "unfinished-v2", tmp_path / "run")
    assert (
        train("ConcentrationStudy", options, out=tmp_path / "run", resume=True).network.core.project.heads
        == 2
    )
