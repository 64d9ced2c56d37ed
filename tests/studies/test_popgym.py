from dataclasses import replace

import numpy as np
import pytest

from card_experiments.studies import repeat_previous
from card_experiments.studies.popgym import core, learning, references
from card_experiments.studies.popgym.inputs import LastFlip, POPGymTables, SmallTables, make_popgym


@pytest.mark.parametrize("level", ["Easy", "Hard"])
def test_the_agent_gets_popgyms_own_game_its_own_past_and_no_mask(level):
    tables, plain, rng = POPGymTables(level, 1), make_popgym(level), np.random.default_rng(0)
    tables.seed(5)
    tables.reset()
    plain.reset(seed=5)
    assert not tables.has_attr("action_masks")
    before, ended = None, False
    while not ended:
        action = rng.integers(52)
        raw, reward, terminated, truncated, _ = plain.step(action)
        tokens, rewards, (ended,), (info,) = tables.step(np.array([action]))
        view = tables.fields.decode(info["terminal_observation"] if ended else tokens[0])
        assert (rewards[0], ended) == (np.float32(reward), terminated or truncated)
        assert view["face"].tolist() == np.where(raw == plain.facedown_card, 0, raw + 1).tolist()
        assert view["chosen"].tolist() == [1 if s == action else 2 * (s == before) for s in range(52)]
        assert view["reward"] == (0 if reward == 0 else 1 if reward > 0 else 2)
        before = action
    assert not tokens.any()


def test_a_small_board_shows_only_what_popgym_would_and_charges_for_a_card_that_is_up():
    tables = SmallTables(2, 1)
    tables.venv.set_options({"decks": [["2C", "2D", "3C", "2H"]]})
    tables.reset()
    seen = [tables.step(np.array([action])) for action in (0, 1, 2, 3, 4)]
    faces = [tables.fields.decode(step[0][0])["face"][:4].tolist() for step in seen]
    assert faces == [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 2, 0], [1, 1, 2, 1], [1, 1, 0, 0]]
    assert tables.step(np.array([0]))[1][0] in (pytest.approx(-2 / 16), pytest.approx(1 / 4 - 1 / 16))


@pytest.mark.parametrize(("level", "flawless", "floor"), [("Easy", 0.83, 0.45), ("Hard", 0.73, -0.82)])
def test_flawless_play_and_the_floor(level, flawless, floor):
    assert references.flawless(level) == pytest.approx(flawless, abs=0.005)
    assert references.memoryless_returns(level, range(100)).mean() == pytest.approx(floor, abs=0.04)


def test_a_stage_goes_on_from_the_one_before():
    plan = (
        learning.Stage(2, 640, (3e-2, 3e-2), tables=2),
        learning.Stage("Medium", 64, (1e-3, 1e-3), tables=2),
    )
    before, after = (learning.trained(plan[:length], 0) for length in (1, 2))
    assert 0 < (after.network.gates.weight - before.network.gates.weight).abs().max() < 0.01


def test_a_core_gets_only_its_last_action_the_face_there_and_the_rewards_sign():
    tables, plain, rng = (
        LastFlip(POPGymTables("Hard", 1), "Hard"),
        make_popgym("Hard"),
        np.random.default_rng(0),
    )
    tables.seed(5)
    plain.reset(seed=5)
    assert tables.reset().tolist() == [[0, 0, 0]] and tables.env_method("action_masks").all()
    for action in rng.integers(52, size=100):
        raw, reward, *_ = plain.step(action)
        assert tables.step(np.array([action]))[0].tolist() == [
            [1 + action, 1 + raw[action], np.sign(reward) % 3]
        ]


def test_an_untrained_core_gets_what_random_flips_get_on_popgyms_own_level():
    env, rng, total = make_popgym("Hard"), np.random.default_rng(0), 0.0
    for seed in range(50):
        env.reset(seed=seed)
        ended = False
        while not ended:
            _, reward, terminated, truncated, _ = env.step(rng.integers(52))
            total, ended = total + reward, terminated or truncated
    assert core.train_and_score("Hard", 0, stage_steps=1, deals=range(50)) == pytest.approx(
        total / 50, abs=0.06
    )


def test_the_first_small_boards_already_give_slot_a_memory_that_works_on_popgyms_own_game():
    first, second, *_, last = learning.PLANS["Hard"]
    policy = learning.trained((first, second, replace(last, steps=0)), 0)
    returns = learning.returns_of(policy, "Hard", range(40))
    assert (
        references.memoryless_returns("Hard", range(40)).mean() + 1
        < returns.mean()
        < references.flawless("Hard") + 0.02
    )


@pytest.mark.parametrize(("name", "low", "high"), [("lru", 0.9, 1.01), ("none", -0.6, -0.4)])
def test_only_a_core_with_memory_repeats_the_previous_suit(name, low, high):
    assert low < repeat_previous.train_and_score(name, 0, 150_000 if low > 0 else 10_000)["return"] < high
