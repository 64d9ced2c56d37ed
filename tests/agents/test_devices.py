"""All but the refusals need a GPU, and skip without one."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch

from card_agents import check_core, load
from card_agents.cores import CORES
from card_envs import InputError
from card_experiments.training import train

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
ENV = "CardEnvs/ConcentrationStudy-v0"


@pytest.mark.parametrize(
    ("device", "message"),
    [("gpu", "it takes cpu, cuda"), ("meta", "it takes cpu"), ("cuda:99", "torch finds")],
)
def test_an_unknown_or_absent_device_is_refused_before_anything_is_written(cli, tmp_path, device, message):
    (tmp_path / "mine.toml").write_text('envs = ["Lottery"]\nagents = ["mlp"]')
    for command in ("train Lottery", "rank gru --quick --retrain", "benchmark mine.toml"):
        assert message in cli.refusal(f"{command} --device {device} --out out")
    with pytest.raises(InputError, match=message):
        load("pretrained", "Lottery", device=device)
    assert not (tmp_path / "out").exists()


def test_a_run_from_a_gpu_loads_and_resumes_without_one(cli, tmp_path):
    train("Lottery", steps=100, out="run", device="AUTO", config={"num_envs": 4})
    config = json.loads((tmp_path / "run/config.json").read_text())
    (tmp_path / "run/config.json").write_text(json.dumps(config | {"device": "cuda:99"}))
    assert load("run", "Lottery").device.type == "cpu"
    cli.text("train Lottery --out run --resume --device cpu --episodes 10")


@needs_gpu
@pytest.mark.parametrize("core", CORES)
def test_a_core_keeps_the_contract_on_a_gpu(core):
    check_core(core, device="cuda")


@needs_gpu
@pytest.mark.parametrize("trained_on", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("env_id", "choice"),
    [
        *((ENV, {"core": core}) for core in ("lstm", "lru", "delta", "transformer")),
        ("CardEnvs/ConcentrationSmall-v0", {"agent": "slot"}),
        ("CardEnvs/ConcentrationSmall-v0", {"agent": "ppo"}),
        ("CardEnvs/ConcentrationSmall-v0", {"agent": "dqn"}),
    ],
)
def test_weights_play_alike_on_either_device(env_id, choice, trained_on, tmp_path):
    trained = train(env_id, {"ranks": 2}, 5_000, out=tmp_path, device=trained_on, **choice)
    on_cpu, on_gpu = (load(tmp_path, env_id, device=device, ranks=2) for device in ("cpu", "cuda"))
    assert (trained.device.type, on_cpu.device.type, on_gpu.device.type) == (trained_on, "cpu", "cuda")
    envs = gym.make_vec(env_id, 64, ranks=2)
    (observations, info), states, agreed = envs.reset(seed=0), [None, None], []
    for _ in range(14):
        masks = {} if choice.get("agent") == "dqn" else {"action_masks": info["action_mask"]}
        answers = [
            policy.predict(observations, state, deterministic=True, **masks)
            for policy, state in zip((on_cpu, on_gpu), states, strict=True)
        ]
        states = [state for _, state in answers]
        agreed.append(answers[0][0] == answers[1][0])
        observations, *_, info = envs.step(answers[0][0])
    assert np.mean(agreed) > 0.98
