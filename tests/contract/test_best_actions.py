"""The set of actions that the expert holds best, in whatever position the learner has reached."""

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs.authoring import best_actions
from support.suite import BATCHED_IDS, random_legal

CASES = [
    *((env_id.partition("/")[2], {}) for env_id in BATCHED_IDS),
    ("ConcentrationStudy-v0", {"match": "card", "decks": 2, "delay": 3, "decoys": True}),
    ("ConcentrationEvents-v0", {"players": 3, "ranks": 4}),
    ("Concentration-v0", {"decks": 2}),
    ("Menagerie-v0", {"latency_ms": 60, "players": 3}),
]


@pytest.mark.parametrize(("name", "options"), CASES)
def test_an_expert_who_watches_the_learner_always_picks_from_the_set(name, options):
    envs, rng = gym.make_vec(f"CardEnvs/{name}", 16, **options), np.random.default_rng(0)
    expert, state, starts = card_envs.scripted("expert", name, **options), None, np.ones(16, bool)
    (observations, info), ended = envs.reset(seed=0), np.zeros(16, bool)
    obeyed = np.ones(16, bool)
    for _ in range(200):
        masks, best = info["action_mask"].astype(bool), best_actions(envs.batch)
        picks, state = expert.predict(observations, state, starts, action_masks=masks)
        assert best.any(axis=1).all() and not (best & ~masks).any()
        # In the duel, the expert has no plan for a known first card that it would not have turned itself.
        assert best[np.arange(16), picks][obeyed | ("Duel" not in name)].all()
        actions = np.where(rng.random(16) < 0.15, random_legal(rng, masks), picks)
        observations, _, terminated, _, info = envs.step(actions)
        starts, ended, obeyed = ended, terminated, actions == picks


@pytest.mark.parametrize("players", [1, 3], ids=["exact", "greedy"])
def test_concentrations_set_is_every_unseen_card_until_a_partner_is_known(players):
    env = gym.make("CardEnvs/ConcentrationEvents-v0", ranks=2, match="rank_color", players=players).unwrapped

    def best():
        return np.flatnonzero(best_actions(env.batch)[0]).tolist()

    env.reset(seed=0, options={"decks": [["2C", "2S", "3C", "3S", "2D", "2H"]], "first_seat": 0})
    assert best() == list(range(8))
    env.step(0)
    assert best() == list(range(1, 8))
    env = gym.make("CardEnvs/ConcentrationStudy-v0", ranks=2, players=players).unwrapped
    env.reset(seed=0, options={"decks": [["2C", "3C", "3S", "2S"]], "first_seat": 0})
    for _ in range(8):
        assert best() == [8]
        env.step(8)
    assert best() == list(range(8))
    env.step(0)
    assert best() == [3]


@pytest.mark.parametrize("name", ["ConcentrationDuel-v0", "CardLottery-v0", "Lottery-v0", "Menagerie-v0"])
def test_the_set_does_not_depend_on_the_hidden_cards(name):
    envs, rng = gym.make_vec(f"CardEnvs/{name}", 16), np.random.default_rng(0)
    info = envs.reset(seed=0)[1]
    for step in range(60):
        before = best_actions(envs.batch)
        envs.redeal(100 * step)
        assert np.array_equal(best_actions(envs.batch), before)
        masks = info["action_mask"]
        waits = masks[:, -1] & (rng.random(16) < 0.7)
        info = envs.step(np.where(waits, masks.shape[1] - 1, random_legal(rng, masks)))[-1]
