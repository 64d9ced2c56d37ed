from functools import partial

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


def test_an_untrained_core_gets_what_random_flips_get_on_popgyms_own_level(monkeypatch):
    monkeypatch.setitem(core._PLANS, "Hard", ("rank", [2]))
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


class Greedy:
    """Takes a pair that it has seen, or else looks at a new card. It has only the agent's inputs."""

    def __init__(self):
        self.fields = POPGymTables("Hard", 1).fields

    def set_random_seed(self, seed):
        pass

    def predict(self, observations, state, deterministic):
        view = self.fields.decode(observations)
        seen, taken, flips = state or (np.zeros_like(view["face"]), np.zeros(view["face"].shape, bool), 0)
        seen = np.maximum(seen, view["face"])
        taken |= (view["chosen"] > 0) & (view["reward"] == 1)[:, None]
        known = np.where(taken, 0, seen)
        pairs = (known[:, :, None] == known[:, None]) & (known > 0)[:, None] & ~np.eye(52, dtype=bool)
        wanted = (pairs & (view["chosen"] == 1)[:, None]).any(2) if flips % 2 else pairs.any(2)
        return (2 * wanted + (seen == 0)).argmax(1), (seen, taken, flips + 1)


def test_the_agents_inputs_suffice_for_perfect_recall_and_each_deal_is_scored_once():
    returns = learning.returns_of(Greedy(), "Hard", range(40))
    # Our own `greedy` takes 41.7 turns over the 26 pairs, and on POPGym each miss costs 2/104.
    assert returns.mean() == pytest.approx(1 - (41.7 - 26) * 2 / 104, abs=0.02)


@pytest.mark.parametrize(
    ("name", "steps", "low", "high"), [("lru", 50_000, 0.8, 1.01), ("none", 1, -0.6, -0.4)]
)
def test_only_a_core_with_memory_repeats_the_previous_suit(monkeypatch, name, steps, low, high):
    from popgym.envs import repeat_previous as game

    # The suit of one step ago is learned much sooner than that of three steps ago.
    monkeypatch.setattr(game, "RepeatPreviousEasy", partial(game.RepeatPrevious, num_decks=1, k=2))
    monkeypatch.setattr(repeat_previous, "EPISODES", 30)
    assert low < repeat_previous.train_and_score(name, 0, steps)["return"] < high
