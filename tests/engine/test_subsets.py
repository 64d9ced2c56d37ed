"""Stepping some tables of a batch leaves the others, and their opponents' memories, as they were."""

import gymnasium as gym
import numpy as np

from card_envs.engine.runtime.subsets import step_only
from support.suite import random_legal

DUEL = "CardEnvs/ConcentrationDuel-v0"


class Cycler:
    """Its action depends on how many steps its seat has seen."""

    def predict(self, observations, state, episode_start, deterministic, action_masks):
        steps = np.zeros(len(observations), int) if state is None else state[0][0]
        choice = steps % action_masks.sum(axis=1)
        return (action_masks.cumsum(axis=1) > choice[:, None]).argmax(axis=1), (steps[None] + 1,)


def test_each_table_plays_the_game_of_a_single_environment():
    options = {"players": 4, "opponents": [cycler := Cycler(), "forgetful", cycler], "encoding": "tokens"}
    envs, rng = gym.make_vec(DUEL, 3, autoreset_mode="Disabled", **options), np.random.default_rng(0)
    singles = [gym.make(DUEL, **options) for _ in range(3)]
    handed_out, _ = envs.reset(seed=0)
    expected = [single.reset(seed=table)[0] for table, single in enumerate(singles)]
    first = np.array(expected)
    for _ in range(40):
        which = np.isin(np.arange(3), rng.permutation(3)[: rng.integers(1, 4)])
        envs.batch.actions[0] = random_legal(rng, envs.action_masks())
        for table in np.flatnonzero(which):
            expected[table] = singles[table].step(envs.batch.actions[0, table])[0]
        step_only(envs.batch, which)
        assert np.array_equal(envs.batch.tokens[0], expected)
    assert np.array_equal(handed_out, first)
