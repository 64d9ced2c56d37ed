import numpy as np
import pytest

import card_envs
from card_agents.runs.spaces import spaces_of
from card_envs import InputError
from card_experiments import evaluate
from card_experiments.training import train
from card_experiments.training.padding import PaddedBoard


@pytest.mark.parametrize("encoding", ["tokens", "features"])
def test_a_padded_board_is_the_small_game_in_a_corner_of_the_large_one(encoding):
    small, inner = (card_envs.make_sb3("Concentration", 4, ranks=2, encoding=encoding) for _ in range(2))
    padded = PaddedBoard(inner, *spaces_of("Concentration", encoding, {"ranks": 3}))
    for env in (small, padded):
        env.seed(0)
        env.reset()
    for _ in range(40):
        masks = padded.env_method("action_masks")
        assert np.array_equal(masks[:, :8], small.action_masks()[:, :8]) and not masks[:, 8:].any()
        expected, rewards, *_ = small.step(masks.argmax(1))
        obs, padded_rewards, _, infos = padded.step(masks.argmax(1))
        assert np.array_equal(rewards, padded_rewards)
        assert all(info.get("terminal_observation", obs[0]) in padded.observation_space for info in infos)
        for name in ("status", "face"):
            assert np.array_equal(
                padded.fields.decode(obs)[name], np.pad(small.decode(expected)[name], [(0, 0), (0, 4)])
            )


def test_a_stage_that_is_too_large_for_the_network_is_refused_before_anything_is_written(tmp_path):
    config = {"agent": "gru", "curriculum": [{"share": 0.5, "options": {"ranks": 5}}]}
    with pytest.raises(InputError, match="larger status"):
        train("ConcentrationSmall", out=tmp_path / "run", config=config)
    assert not (tmp_path / "run").exists()


def test_slot_learns_to_remember(tmp_path):
    """On 16 cards perfect memory needs 11.70 turns, and random play mostly meets the limit of 32."""
    policy = train("ConcentrationSmall", steps=100_000, out=tmp_path)
    assert evaluate(policy, "ConcentrationSmall", 500, seed=1000)["metrics"]["turns"]["mean"] < 13.5
