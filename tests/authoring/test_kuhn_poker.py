"""The worked example of docs/adding-a-game.md, against the value that Kuhn (1950) found."""

import itertools
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs.authoring import check_game
from card_experiments.configs.resolving import make_run
from card_experiments.evaluation.episodes import play_episodes

ROOT = Path(__file__).parents[2]
KUHN = "examples.kuhn_poker:Example/KuhnPoker-v0"
FIRST_PLAYERS_VALUE = -1 / 18


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


class Pure:
    """Bets or passes by its card, and by whether a bet is before it."""

    def __init__(self, bets):
        self.bets = np.reshape(bets, (2, 3))

    def predict(self, observations, state, episode_start, deterministic, action_masks):
        faces_bet = (observations[:, 1:] == 2).any(axis=1).astype(int)
        return np.where(action_masks[:, 2], 2, self.bets[faces_bet, observations[:, 0]]), None


def mean_return(policy, first_seat, episodes):
    choice, options = {"first_seat": first_seat}, {"encoding": "tokens"}
    return play_episodes(
        policy, card_envs.registry.resolve_id(KUHN), episodes, 0, False, options, reset_options=choice
    ).returns.mean()


@pytest.mark.parametrize(("first_seat", "value"), [(0, FIRST_PLAYERS_VALUE), (1, -FIRST_PLAYERS_VALUE)])
def test_the_expert_gets_the_known_value_and_no_pure_strategy_gets_more(first_seat, value):
    assert mean_return(card_envs.scripted("expert", KUHN), first_seat, 200_000) == pytest.approx(
        value, abs=0.01
    )
    replies = [mean_return(Pure(bets), first_seat, 20_000) for bets in itertools.product((0, 1), repeat=6)]
    assert max(replies) == pytest.approx(value, abs=0.03) and min(replies) < value - 0.3


@pytest.mark.parametrize(
    ("moves", "won"), [((0, 0), 1), ((1, 1), 2), ((1, 0), 1), ((0, 1, 0), -1), ((0, 1, 1), 2)]
)
def test_each_way_to_end_pays_what_the_rules_say(moves, won):
    env = card_envs.make_parallel(KUHN)
    env.reset(seed=0, options={"decks": [["KC", "JC"]], "first_seat": 0})
    for turn, move in enumerate(moves):
        rewards = env.step({f"player_{turn % 2}": move})[1]
    assert rewards == {"player_0": won, "player_1": -won} and not env.agents


def test_it_passes_every_check_and_brings_its_own_settings():
    assert set(check_game(KUHN).values()) == {"passed"}
    assert (make_run(KUHN).model.agent, make_run(KUHN).steps) == ("mlp", 200_000)
    assert gym.make(KUHN).observation_space.shape == (12,)
