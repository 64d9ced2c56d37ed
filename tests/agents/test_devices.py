"""All but the refusals need a GPU, and skip without one."""

import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import ConvertCallback

from card_agents import check_core, load
from card_agents.cores import CORES
from card_envs import InputError
from card_experiments import evaluate
from card_experiments.training import train
from card_experiments.training.checkpoint import Checkpoint
from support.devices import needs_gpu
from support.suite import every_batched_id
from support.trainer_examples import EXAMPLES

ENV = "CardEnvs/ConcentrationStudy-v0"


@pytest.mark.parametrize(
    ("device", "message"),
    [("gpu", "it takes cpu, cuda"), ("meta", "it takes cpu"), ("cuda:99", "torch finds")],
)
def test_an_unknown_or_absent_device_is_refused_before_anything_is_written(cli, tmp_path, device, message):
    (tmp_path / "mine.toml").write_text('envs = ["Lottery"]\nagents = ["mlp"]')
    for command in ("train Lottery", "rank gru --quick --retrain", "benchmark mine.toml"):
        assert message in cli.refusal(f"{command} --device {device} --out out")
    assert message in cli.refusal(f"speed --learning cores --device {device}")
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
        *((ENV, {"core": core}) for core in CORES),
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


@needs_gpu
@every_batched_id
def test_a_shipped_agent_scores_alike_on_a_gpu(env_id):
    on_cpu, on_gpu = (
        evaluate(load("pretrained", env_id, device=device), env_id, 100, deterministic=True)["score"]
        for device in ("cpu", "cuda")
    )
    assert on_gpu["mean"] == pytest.approx(on_cpu["mean"], abs=max(0.01, on_cpu["high"] - on_cpu["mean"]))


@needs_gpu
@pytest.mark.parametrize(
    ("env_id", "choice"),
    [
        *(("ConcentrationEvents", {"core": core}) for core in CORES),
        *(("Lottery", {"agent": agent}) for agent in ("mlp", "gru", "lstm")),
        *(("CardLottery", {"agent": agent}) for agent in ("deck", "hands")),
        ("ConcentrationDuel", {"agent": "slot", "self_play": True}),
        ("ConcentrationSmall", {"agent": "slot", "imitate": "expert"}),
        ("ConcentrationStudy", {"imitate": "expert"}),
    ],
)
def test_a_seed_repeats_on_a_gpu(env_id, choice, tmp_path):
    first, again, other = (
        train(env_id, steps=3_000, seed=seed, out=tmp_path, overwrite=True, device="cuda", **choice)
        for seed in (0, 0, 1)
    )
    assert first.device.type == "cuda"
    torch.testing.assert_close(first.state_dict(), again.state_dict(), rtol=0, atol=0)
    assert not all(map(torch.equal, first.parameters(), other.parameters()))


@needs_gpu
@pytest.mark.parametrize(("first", "then"), [("cpu", "cuda"), ("cuda", "cpu")])
@pytest.mark.parametrize("choice", [{"core": "gru"}, {"agent": "mlp"}, {"agent": "ppo"}])
def test_a_run_resumes_on_the_other_device(choice, first, then, tmp_path, monkeypatch):
    monkeypatch.setattr("card_experiments.training.recorder.CHECKPOINT_SECONDS", 0)
    stop = ConvertCallback(lambda local, _: local["self"].num_timesteps < 10_000)
    assert train(ENV, {"ranks": 2}, 30_000, out=tmp_path, device=first, callback=stop, **choice) is None
    stopped = Checkpoint.read(next(tmp_path.glob("checkpoint*")))
    assert stopped.optimizer
    policy = train(ENV, out=tmp_path, resume=True, device=then)
    assert policy.device.type == then
    assert not all(torch.equal(stopped.weights[name], now.cpu()) for name, now in policy.state_dict().items())


@needs_gpu
def test_a_core_of_your_own_is_ranked_on_a_gpu(cli, tmp_path):
    shutil.copy(EXAMPLES / "my_core.py", tmp_path)
    budget = "--ladder capacity --steps 2000 --seeds 1 --episodes 10"
    cli.text(f"rank my_core:Mine {budget} --device cuda --workers 1 --out out")
    assert "cuda" in (tmp_path / "out/report.md").read_text()
