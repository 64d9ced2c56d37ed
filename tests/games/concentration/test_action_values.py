from functools import cache

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from support.suite import random_legal

ID = "CardEnvs/Concentration-v0"
UNSEEN, GONE = -1, -2


def brute_force(classes, copies, players):
    """A search over slots that shares nothing with the solver. A board holds a class, UNSEEN or GONE.

    A turn of two known cards changes nothing. Alone it never helps; for two, if it is best for one player it
    is best for both, and is worth 0.
    """

    def outcomes(board, left, slot):
        if board[slot] != UNSEEN:
            return [(1.0, board, left)]
        return [
            (
                count / sum(left),
                (*board[:slot], face, *board[slot + 1 :]),
                (*left[:face], count - 1, *left[face + 1 :]),
            )
            for face, count in enumerate(left)
            if count
        ]

    def worth(board, left, first, slot, start):
        """Of turning `slot`. A turn that leaves the board at `start` is a pass."""
        total = 0.0
        for chance, after, rest in outcomes(board, left, slot):
            if first is None:
                seconds = (other for other, face in enumerate(after) if face != GONE and other != slot)
                total += chance * max(worth(after, rest, slot, other, start) for other in seconds)
            elif after[first] == after[slot]:
                taken = tuple(GONE if place in (first, slot) else face for place, face in enumerate(after))
                total += chance * (value(tuple(sorted(taken)), rest) + (1 if players == 2 else -1))
            elif after == start:
                total += 0.0 if players == 2 else -np.inf
            else:
                later = value(tuple(sorted(after)), rest)
                total += chance * (-later if players == 2 else later - 1)
        return total

    @cache
    def value(board, left):
        return max(
            (worth(board, left, None, slot, board) for slot, face in enumerate(board) if face != GONE),
            default=0.0,
        )

    def action_values(truth):
        cards, status = truth["cards"], truth["status"]
        board = tuple(np.where(status == 1, GONE, np.where(truth["shown"], cards, UNSEEN)).tolist())
        left = tuple(copies - int(((cards == face) & (truth["shown"] == 1)).sum()) for face in range(classes))
        first = next(iter(np.flatnonzero(status == 2)), None)
        return [
            np.nan if face == GONE or slot == first else worth(board, left, first, slot, None)
            for slot, face in enumerate(board)
        ]

    return action_values


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize(("match", "classes", "copies"), [("rank", 2, 4), ("rank_color", 4, 2)])
def test_every_value_equals_a_brute_force_search(match, classes, copies, players):
    table, rng = card_envs.make_parallel(ID, ranks=2, match=match, players=players), np.random.default_rng(0)
    search = brute_force(classes, copies, players)
    for seed in range(6):
        observations, _ = table.reset(seed=seed)
        while table.agents:
            mover = int(table.true_state()["mover"])
            expected = search(table.true_state())
            assert table.action_values(mover) == pytest.approx([*expected, np.nan], nan_ok=True)
            if players == 2:
                assert table.action_values(1 - mover) == pytest.approx(
                    [np.nan] * 8 + [-np.nanmax(expected)], nan_ok=True
                )
            agent = f"player_{mover}"
            observations = table.step({agent: random_legal(rng, observations[agent]["action_mask"])})[0]


def regrets_and_turns(name, tables=3000):
    envs, policy = (
        gym.make_vec(ID, tables, ranks=4, max_turns=999),
        card_envs.scripted(name, ID, ranks=4, max_turns=999),
    )
    policy.set_random_seed(0)
    (observations, info), state = envs.reset(seed=0), None
    regrets, steps, live = np.zeros(tables), np.zeros(tables), np.ones(tables, bool)
    while live.any():
        values = envs.action_values()
        assert np.array_equal(np.isnan(values), info["action_mask"] == 0)
        actions, state = policy.predict(observations, state, action_masks=info["action_mask"])
        regrets += live * (np.nanmax(values, axis=1) - values[np.arange(tables), actions])
        observations, _, terminated, _, info = envs.step(actions)
        steps, live = steps + live, live & ~terminated
    return regrets, steps / 2


@pytest.mark.parametrize("name", ["greedy", "forgetful-2"])
def test_the_mean_regret_is_the_distance_from_the_optimum(name):
    regrets, turns = regrets_and_turns(name)
    gaps = turns - card_envs.optimum(ID, ranks=4)["turns"] - regrets
    error = gaps.std() / np.sqrt(len(gaps))
    assert abs(gaps.mean()) < 3 * error < regrets.mean() / 2


def test_the_expert_has_no_regret():
    assert regrets_and_turns("expert", 300)[0].max() < 1e-9


def test_during_a_study_waiting_is_worth_a_game_without_a_miss():
    env = gym.make("CardEnvs/ConcentrationStudy-v0", ranks=3).unwrapped
    env.reset(seed=0)
    assert env.action_values() == pytest.approx([np.nan] * 12 + [-6], nan_ok=True)
