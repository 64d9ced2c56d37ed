import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import ConvertCallback

import card_envs
from card_agents.learners.building import untrained_policy
from card_agents.runs.models import model_of
from card_agents.runs.spaces import spaces_of
from card_envs import InputError
from card_experiments.training import train
from card_experiments.training.checkpoint import Checkpoint
from card_experiments.training.selfplay import Pool

DUEL = "ConcentrationDuel"
TINY = {"steps": 1_024, "num_envs": 4, "n_steps": 16, "batch_size": 64, "n_epochs": 1, "self_play": True}
TINY |= {"options": {"ranks": 2}, "network_settings": {"width": 8}, "curriculum": [{"share": 0.5}]}


def test_each_episode_is_played_by_one_self_with_its_own_memory():
    model, spaces = model_of("gru", "gru", None, {"width": 8}), spaces_of(DUEL, "tokens", {"ranks": 2})
    pool, selves = Pool(model, *spaces, [], seed=0), []
    for seed in range(4):
        torch.manual_seed(seed)
        selves.append(untrained_policy(model, *spaces))
        pool.add(selves[-1])
    env = card_envs.make_sb3(DUEL, 400, ranks=2, encoding="tokens")
    env.seed(0)
    obs, starts, state, own_states = env.reset(), np.ones(400, bool), None, [None] * 4
    for _ in range(20):
        masks, before = env.action_masks(), state
        actions, state = pool.predict(obs, state, starts, True, masks)
        numbers = state[0][0]
        assert before is None or (numbers == before[0][0])[~starts].all()
        assert 0.4 < np.mean(numbers == 3) < 0.6
        for number, policy in enumerate(selves):
            _, own_states[number] = policy.predict(obs, own_states[number], starts, True, masks)
            own = numbers == number
            np.testing.assert_allclose(state[1][:, own], own_states[number][0][:, own], atol=1e-5)
        obs, _, starts, _ = env.step(actions)


def test_the_pool_grows_and_outlives_an_interruption(tmp_path):
    train(DUEL, out=tmp_path / "whole", config=TINY)

    def interrupt(local, _):
        if local["self"].num_timesteps > 600:
            raise KeyboardInterrupt
        return True

    with pytest.raises(KeyboardInterrupt):
        train(DUEL, out=tmp_path / "broken", config=TINY, callback=ConvertCallback(interrupt))
    selves = Checkpoint.read(tmp_path / "broken" / "checkpoint.safetensors").selves
    assert len({each["network.gates.weight"].numpy().tobytes() for each in selves}) == len(selves) == 8
    train(DUEL, out=tmp_path / "broken", resume=True)
    train(DUEL, out=tmp_path / "scripted", config=TINY, self_play=False)
    whole, broken, scripted = (
        (tmp_path / name / "weights.safetensors").read_bytes() for name in ("whole", "broken", "scripted")
    )
    assert whole == broken != scripted


@pytest.mark.parametrize(
    "line", ["Menagerie", "Lottery --agent ppo", "Lottery --agent dqn", "CardLottery", "ConcentrationDuel"]
)
def test_the_command_runs_on_every_game(cli, tmp_path, line):
    (tmp_path / "tiny.toml").write_text("num_envs = 4\ncurriculum = []\nsteps = 200")
    assert "self-play" in cli.json(f"train {line} --self-play --config tiny.toml --episodes 0")["folder"]


@pytest.mark.parametrize(
    ("env_id", "config", "message"),
    [
        ("Concentration", {}, "among two or more"),
        ("CardLotteryBanker", {}, "among two or more"),
        (DUEL, {"options": {"opponents": "expert"}}, "opponents does not apply"),
        (
            DUEL,
            {"agent": "gru", "curriculum": [{"share": 0.5, "options": {"ranks": 2}}]},
            "one size of board",
        ),
    ],
)
def test_what_cannot_play_itself_is_refused(env_id, config, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train(env_id, out=tmp_path / "run", config=config, self_play=True)
    assert not (tmp_path / "run").exists()
