"""A saved model plays as it did, with its own statistics, and runs no code unless it is trusted."""

import base64
import json
import os
import pickle
import sys
import zipfile
from functools import partial
from importlib import import_module
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import card_envs
from card_agents import RecurrentMaskablePPO, load
from card_agents.networks.core import CoreNetwork
from card_agents.policies.network_policy import NetworkPolicy
from card_envs import InputError
from card_experiments import evaluate
from support.sb3_models import every_algorithm, model_of

ENV, DUEL = "CardEnvs/ConcentrationSmall-v0", "CardEnvs/ConcentrationDuel-v0"
RELEASED = Path(__file__).parents[1] / "fixtures" / "models"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def in_play(env_id=ENV, **options):
    envs, random = gym.make_vec(env_id, 40, **options), np.random.default_rng(0)
    observations, info = envs.reset(seed=0)
    for _ in range(5):
        observations, *_, info = envs.step(
            (info["action_mask"] * random.random(info["action_mask"].shape)).argmax(1)
        )
    return observations, info["action_mask"].astype(bool)


def outputs(player, observations, **masks):
    """All that the layers of a model or a policy compute."""
    seen = []
    with nn.modules.module.register_module_forward_hook(lambda layer, inputs, output: seen.append(output)):
        player.predict(observations, deterministic=True, **masks)
    return [each.tolist() for each in seen if isinstance(each, torch.Tensor)]


def assert_plays_as(path, model, prepare=lambda observations: observations, env_id=ENV, **options):
    observations, masks = in_play(env_id, **options)
    own = {"action_masks": masks} if "Maskable" in type(model).__name__ else {}
    expected = outputs(model, prepare(observations), **own)
    assert expected and outputs(load(path, env_id, **options), observations, action_masks=masks) == expected


@every_algorithm
def test_an_ordinary_zip_needs_no_trust_and_computes_the_same(algorithm):
    keywords = {"net_arch": [8, 8], "optimizer_class": torch.optim.Adadelta}
    keywords |= {} if algorithm is RecurrentMaskablePPO else {"activation_fn": nn.ELU}
    model = model_of(
        algorithm, card_envs.make_sb3(ENV, 2), policy_kwargs=keywords, learning_rate=lambda left: 0.1
    )
    model.learn(16).save("model.zip")
    assert_plays_as("model.zip", model)


def test_so_does_a_model_that_has_no_gradients():
    model = ARS("MlpPolicy", card_envs.make_sb3(ENV, 1), zero_policy=False)
    model.save("model.zip")
    assert_plays_as("model.zip", model)


@pytest.mark.parametrize("algorithm", [DQN, MaskablePPO, RecurrentPPO])
@pytest.mark.parametrize("keys", [None, ["action_mask"]])
def test_so_does_a_normalised_model_that_reads_a_dict(algorithm, keys):
    envs = VecNormalize(card_envs.make_sb3(ENV, 2, mask_in_observation=True), norm_obs_keys=keys)
    layers = {"activation_fn": partial(nn.LeakyReLU, negative_slope=0.3)}
    model = model_of(algorithm, envs, inputs="MultiInput", policy_kwargs=layers).learn(32)
    model.save("model.zip"), envs.save("vecnormalize.pkl")
    assert_plays_as("model.zip", model, envs.normalize_obs, mask_in_observation=True)


@pytest.mark.parametrize(
    ("release", "name"),
    [("0.1.0", "model.zip"), ("0.2.0", "model.zip"), ("0.2.0", "callback/best_model.zip")],
)
def test_a_model_that_a_release_saved_gives_the_probabilities_that_it_gave(release, name):
    """Each release saved its files itself, with the probabilities of the first move from seed 0."""
    path, encoding = RELEASED / release / name, "features" if "best" in name else "tokens"
    expected = json.loads((RELEASED / release / "probabilities.json").read_text())[name]
    observations, info = gym.make_vec(ENV, 1, ranks=2, encoding=encoding).reset(seed=0)
    agent, seen = load(path, ENV, ranks=2), []
    agent.policy.register_forward_hook(lambda policy, inputs, output: seen.append(output[0].exp().ravel()))
    agent.predict(observations, action_masks=info["action_mask"])
    assert seen[0].tolist() == pytest.approx(expected, abs=1e-6)


def test_a_model_that_a_release_saved_goes_on_learning():
    for release in ("0.1.0", "0.2.0"):
        path, envs = RELEASED / release / "model.zip", card_envs.make_sb3(ENV, 2, ranks=2, encoding="tokens")
        model = RecurrentMaskablePPO.load(path, envs)
        assert model.learn(16, reset_num_timesteps=False).num_timesteps == 48


def test_a_schedule_that_is_code_needs_trust_only_to_go_on_learning():
    path, envs = RELEASED / "0.2.0/callback/best_model.zip", card_envs.make_sb3(ENV, 2, ranks=2)
    model = RecurrentMaskablePPO.load(path, envs)
    with pytest.raises(InputError, match=r"for its learning_rate.*trust=True"):
        model.learn(16)
    given = RecurrentMaskablePPO.load(path, envs, custom_objects={"learning_rate": 0.25}).learn(16)
    assert given.policy.optimizer.param_groups[0]["lr"] == 0.25


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def with_entry(key, value):
    with zipfile.ZipFile(RELEASED / "0.2.0/model.zip") as old, zipfile.ZipFile("changed.zip", "w") as new:
        pickled = {":serialized:": base64.b64encode(pickle.dumps(value)).decode()}
        new.writestr("data", json.dumps(json.loads(old.read("data")) | {key: pickled}))
        new.writestr("policy.pth", old.read("policy.pth"))
    return "changed.zip"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *((key, Calls(os.mkdir, "ran")) for key in ("policy_class", "observation_space", "_last_obs")),
        ("policy_kwargs", {"network": "theirs:Network"}),
        ("policy_kwargs", {"network": CoreNetwork, "network_settings": {"core": "theirs:Core"}}),
        ("policy_kwargs", {"network": partial(CoreNetwork, core="theirs:Core")}),
        ("policy_kwargs", {"network": os.mkdir}),
        ("policy_kwargs", Calls(NetworkPolicy, None, None, None, "theirs:Network")),
    ],
)
def test_what_needs_code_is_refused_with_the_flag_and_nothing_runs(key, value):
    Path("theirs.py").write_text("import os\nos.mkdir('ran')")
    for opening in (partial(load, env_id=ENV, ranks=2), RecurrentMaskablePPO.load):
        with pytest.raises(InputError, match="--trust"):
            opening(with_entry(key, value))
    assert not Path("ran").exists() and "theirs" not in sys.modules


def test_what_play_does_not_need_is_never_run():
    envs = VecNormalize(card_envs.make_sb3(ENV, 2))
    model = model_of(PPO, envs).learn(16)
    model.note = envs.note = Calls(os.mkdir, "ran")
    model.save("model.zip"), envs.save("vecnormalize.pkl")
    assert_plays_as("model.zip", model, envs.normalize_obs)
    Path("vecnormalize.pkl").write_bytes(pickle.dumps(envs.note))
    with pytest.raises(InputError, match="--trust"):
        load("model.zip", ENV)
    assert not Path("ran").exists()


def test_a_class_that_the_file_holds_loads_with_trust():
    class Half(nn.Module):
        def forward(self, x):
            return x / 2

    model = model_of(PPO, card_envs.make_sb3(ENV, 2), policy_kwargs={"activation_fn": Half})
    model.save("model.zip")
    with pytest.raises(InputError, match=r"code of its own, for its policy_kwargs.*--trust"):
        load("model.zip", ENV)
    assert outputs(load("model.zip", ENV, trust=True), in_play()[0]) == outputs(model, in_play()[0])


def test_a_class_in_the_users_module_needs_trust_only_until_they_import_it(cli):
    Path("my_layers.py").write_text("import torch\nclass Bent(torch.nn.Tanh):\n    pass\n")
    layers = {"activation_fn": import_module("my_layers").Bent}
    model = model_of(PPO, card_envs.make_sb3(ENV, 2), policy_kwargs=layers)
    model.save("model.zip")
    assert_plays_as("model.zip", model)
    del sys.modules["my_layers"]
    sys.path[:] = [folder for folder in sys.path if folder != os.getcwd()]
    command = f"evaluate {ENV} model.zip --episodes 10"
    assert "'my_layers:Bent'" in cli.refusal(command) and "my_layers" not in sys.modules
    assert cli.json(f"{command} --trust")[0]["return"] == evaluate(model, ENV, 10)["return"]


def test_a_model_for_continuous_actions_is_named():
    SAC("MlpPolicy", "Pendulum-v1", buffer_size=10, policy_kwargs={"net_arch": [2]}).save("model.zip")
    with pytest.raises(InputError, match="no discrete actions"):
        load("model.zip", ENV)


def normalised(algorithm=MaskablePPO, seed=0, steps=64, env_id=ENV, callback=None, **options):
    envs = VecNormalize(card_envs.make_sb3(env_id, 4, **options))
    return model_of(algorithm, envs, seed).learn(steps, callback), envs


@pytest.mark.parametrize(
    ("algorithm", "env_id", "steps", "options"),
    [
        (MaskablePPO, ENV, 64, {}),
        (MaskablePPO, ENV, 0, {}),
        (PPO, "CardEnvs/Lottery-v0", 64, {}),
        (DQN, ENV, 64, {"encoding": "tokens"}),
    ],
)
def test_a_normalised_model_gets_its_statistics_or_is_refused(algorithm, env_id, steps, options):
    model, envs = normalised(algorithm, 0, steps, env_id, **options)
    model.save("model.zip")
    plain = card_envs.make_sb3(env_id, 4, **options)
    for lost in ("model.zip", algorithm.load("model.zip"), algorithm.load("model.zip", plain)):
        with pytest.raises(InputError, match="trained under VecNormalize"):
            evaluate(lost, env_id, 2)
    envs.save("vecnormalize.pkl")
    assert_plays_as("model.zip", model, envs.normalize_obs, env_id, **options)
    assert evaluate("model.zip", env_id, 10)["return"] == evaluate(model, env_id, 10)["return"]


def test_fresh_statistics_do_not_pass_for_a_trained_models():
    normalised()[0].save("model.zip")
    with pytest.raises(InputError, match="lacks those statistics"):
        evaluate(MaskablePPO.load("model.zip", VecNormalize(card_envs.make_sb3(ENV, 4))), ENV, 2)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_that_saw_the_games_own_observations_takes_nobodys_statistics(algorithm):
    normalised()[1].save("model_vecnormalize.pkl")
    for envs in (card_envs.make_sb3(ENV, 4), VecNormalize(card_envs.make_sb3(ENV, 4), norm_obs=False)):
        model = model_of(algorithm, envs).learn(32)
        model.save("model.zip")
        assert_plays_as("model.zip", model)


@pytest.mark.parametrize("name", ["vecnormalize.pkl", "model_vecnormalize.pkl"])
@pytest.mark.parametrize("steps", [32, 64, 128])
def test_the_statistics_of_another_model_are_refused(name, steps):
    normalised(seed=100, steps=steps)[1].save(name)
    os.utime(name, (1e9, 1e9))  # File times can be coarser than the gap between these two runs.
    normalised()[0].save("model.zip")
    with pytest.raises(InputError, match=f"{name} does not hold the statistics that model.zip"):
        load("model.zip", ENV)


def test_a_checkpoint_finds_its_own_statistics_among_others():
    normalised(callback=CheckpointCallback(8, ".", save_vecnormalize=True))[1].save("vecnormalize.pkl")
    own = pickle.loads(Path("rl_model_vecnormalize_32_steps.pkl").read_bytes())
    assert_plays_as("rl_model_32_steps.zip", MaskablePPO.load("rl_model_32_steps.zip"), own.normalize_obs)


def test_later_statistics_count_only_under_the_models_name_or_in_its_zoo_folder():
    model, envs = normalised()
    model.save("best_model.zip")
    best = MaskablePPO.load("best_model.zip")
    model.learn(64), envs.save("vecnormalize.pkl")
    with pytest.raises(InputError, match=r"rename them best_model_vecnormalize\.pkl"):
        load("best_model.zip", ENV)
    Path("vecnormalize.pkl").rename("best_model_vecnormalize.pkl")
    assert_plays_as("best_model.zip", best, envs.normalize_obs)
    Path("Game-v0").mkdir(), Path("Game-v0/config.yml").touch()
    Path("best_model_vecnormalize.pkl").rename("Game-v0/vecnormalize.pkl")
    assert_plays_as("best_model.zip", best, envs.normalize_obs)


@pytest.mark.parametrize(
    "wrapper",
    [
        gym.wrappers.NormalizeObservation,
        partial(gym.wrappers.RescaleObservation, min_obs=np.float32(-1), max_obs=np.float32(1)),
    ],
)
def test_a_model_from_behind_another_wrapper_is_refused(wrapper):
    model = model_of(PPO, wrapper(gym.make(ENV))).learn(8)
    model.save("model.zip")
    for agent in (model, "model.zip"):
        with pytest.raises(InputError, match="trained under VecNormalize"):
            evaluate(agent, ENV, 2)


def test_a_model_that_is_an_opponent_in_gym_make_reads_through_its_statistics():
    model, _ = normalised(env_id=DUEL, ranks=2)
    model.save("model.zip"), model.get_env().save("vecnormalize.pkl")

    def seen_by_the_network(opponent, network):
        seen, envs = [], gym.make_vec(DUEL, 8, ranks=2, opponents=opponent)
        network.features_extractor.register_forward_hook(lambda layer, inputs, output: seen.append(output))
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
        return seen[0]

    loaded = load("model.zip", DUEL, ranks=2)
    assert seen_by_the_network(model, model.policy).equal(seen_by_the_network(loaded, loaded.policy))
