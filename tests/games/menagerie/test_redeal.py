"""Redealing: it keeps all that seat 0 has seen, and nothing that it has not."""

import itertools
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import chisquare

import card_envs
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.engine.runtime.snapshots import restore_snapshot, take_snapshot
from card_envs.engine.runtime.truth import redeal, true_state
from card_envs.games.menagerie import glimpses as evidence
from card_envs.registry import describe
from support.games.menagerie import check
from support.menagerie_table import Table
from support.suite import assert_same, random_legal

REFLEX = "CardEnvs/MenagerieReflex-v0"
CALL, PASS, WAIT = range(3)


def likelihood(rank, glimpses):
    return np.prod(
        [(6 - tick) / 7 / 13 + (tick + 1) / 7 * (rank == seen) for tick, seen in enumerate(glimpses)]
    )


def ranks_at(truth, *places):
    """`[table, place]`: the rank at each (seat, place)."""
    return np.stack([((truth["holder"] == s) & (truth["place"] == p)).argmax(1) % 13 for s, p in places], 1)


def assert_distributed(samples, weights):
    counts, total = Counter(map(tuple, samples.tolist())), sum(weights.values())
    possible = [key for key, weight in weights.items() if weight]
    assert counts.keys() <= set(possible)
    expected = [len(samples) * weights[key] / total for key in possible]
    assert chisquare([counts[key] for key in possible], expected).pvalue > 1e-3


@pytest.mark.parametrize(
    ("last_cards", "looks"), [([48, 49, 50, 51], 2), ([51, 50, 48, 49], 2), ([50, 51, 49, 48], 1)]
)
def test_with_four_cards_left_a_deal_is_as_likely_as_it_makes_the_glimpses_whatever_was_hidden(
    last_cards, looks
):
    """Seat 1 falsely calls on the last card but three, which nobody sees plain. Then the next is glimpsed."""
    table, glimpses = Table(*[""] * 4, calls="reflex"), []
    table.batch.reset(5, {"decks": [[*range(48), *last_cards]], "first_seat": 1})
    table.skip(48)
    for actions in (*[{}] * (looks - 1), {0: "pass", 1: "call", 2: "pass", 3: "pass"}, {}, None):
        view = table.view()
        glimpses.append(view["top"][view["flipper"]] - 1)
        if actions is not None:
            table.step(actions)
    assert table.held == [13, 0, 26, 13] and table.flipper == 2
    worlds = Batch(table.variant, 6000, seating=Seating.every_seat(), encoding="tokens")
    restore_snapshot(worlds, take_snapshot(table.batch))
    for seed in (0, 10_000):  # The second redeal has only what the first one kept to go on.
        redeal(worlds, seed)
        assert_distributed(
            ranks_at(true_state(worlds), (2, 25), (2, 12), (3, 12)),
            {
                ranks: likelihood(ranks[0], glimpses[:looks]) * likelihood(ranks[1], glimpses[looks:])
                for ranks in itertools.permutations(range(9, 13), 3)
            },
        )


@pytest.mark.parametrize("glimpsed", [[0], [4, 0], [7, 7, 2], [1, 0, 12, 0, 1, 1]])
def test_first_glimpses_of_a_card_in_several_windows_multiply(glimpsed):
    table = Table("K", "Q", "5", "7", calls="reflex")
    state, options = table.record, table.variant.setup({})[0].options
    for rank in glimpsed:
        state.saved_tick, state.saved_glimpse = 1, 1 + rank
        assert evidence.add_first_glimpse(state, options, state.evidence.hints[0])
    exact = np.array([np.prod([likelihood(rank, [seen]) for seen in glimpsed]) for rank in range(13)])
    kept = [evidence.likelihood(state.evidence, 0, rank) for rank in range(13)]
    assert kept == pytest.approx(exact / exact.min(), rel=0.01)
    state.saved_glimpse = 1 + 9
    assert evidence.add_first_glimpse(state, options, state.evidence.hints[0]) == (len(set(glimpsed)) < 3)


def test_a_card_that_was_called_on_falsely_is_never_redrawn_as_a_match():
    table = Table("K", "Q", "5", "7", calls="reflex").skip(2).window({2: "call"})
    worlds = Batch(table.variant, 500, seating=Seating.every_seat(), encoding="tokens")
    restore_snapshot(worlds, take_snapshot(table.batch))
    redeal(worlds, 0)
    assert set(ranks_at(true_state(worlds), (3, 13)).ravel()) == {*range(10), 12}


@pytest.mark.parametrize("options", [{"players": 3}, {"calls": "reflex", "cue": True}, {"latency_ms": 60}])
def test_the_seats_history_replays_on_a_redealt_table(options):
    """Every seat acts as before. Only the noise of a glimpse may differ, and only for a card that changed."""
    variant, rng, redrawn = describe("Menagerie", **options), np.random.default_rng(0), 0
    batch, players = Batch(variant, seating=Seating.every_seat(), encoding="tokens"), variant.options.players

    def play(choice, actions):
        batch.reset(seed, choice)
        start, history = true_state(batch), []
        for step in range(length):
            if len(actions) == step:
                masks = batch.masks[:, 0]
                hasty = random_legal(rng, masks)
                calm = np.where(masks[:, -2], masks.shape[1] - rng.integers(1, 3, players), hasty)
                actions.append(np.where(rng.random(players) < 0.08, hasty, calm))
            batch.actions[:, 0] = actions[step]
            batch.step()
            history.append(
                (batch.view(), batch.masks[0].copy(), batch.reports["reward"].copy(), true_state(batch))
            )
        return start, history

    for seed in range(10):
        actions, length = [], 10 + 12 * seed
        start, history = play(None, actions)
        first_seat, before = int(batch.states["first_seat"][0]), true_state(batch)
        redeal(batch, seed)
        assert_same(batch.view(), history[-1][0])
        # Each card of the first deal gives way to the one that now lies where it ended.
        now = true_state(batch)
        order, new_order = (np.lexsort((each["place"][0], each["holder"][0])) for each in (before, now))
        becomes = new_order[np.argsort(order)]
        dealt = np.lexsort(((start["holder"][0] - first_seat) % players, start["place"][0]))
        _, again = play({"decks": [becomes[dealt]], "first_seat": first_seat}, actions)
        for (view, *rest, truth), (new_view, *new_rest, new_truth) in zip(history, again, strict=True):
            flipper = view["flipper"][0]
            if truth["top"][0, flipper] != new_truth["top"][0, flipper]:
                assert view["tick"] < 6 or not rest[0][0, :-1].any()
                redrawn += 1
                for each in (view, new_view):
                    each["top"][0, flipper] = 0
                    each.pop("match", None)
            assert_same((view, rest), (new_view, new_rest))
    assert redrawn > 10


@pytest.mark.parametrize("turned", ["KD", "2D"])
def test_scripted_opponents_decide_afresh_on_the_card_that_is_now_there(turned):
    """Seat 1 shows a king. The slow learner has two glimpses of the next card while seat 1 has six."""
    options = {"opponents": "expert", "turning_ms": 500, "latency_ms": 250}
    env, worlds, fresh = gym.make(REFLEX, **options), *(gym.make_vec(REFLEX, 4000, **options) for _ in "12")
    env.reset(seed=0, options={"decks": [["KC", turned]], "first_seat": 1})
    fresh.reset(seed=0, options={"decks": [["KC", "KD"]], "first_seat": 1})
    for action in (PASS, WAIT):
        env.step(action)
        fresh.step(np.full(4000, action))
    worlds.set_state(env.unwrapped.get_state())
    worlds.redeal(0)
    truth, usual = worlds.true_state(), fresh.true_state()["has_called"][:, 1].mean()
    called, is_king = truth["has_called"][:, 1], truth["top"][:, 2] == 12
    assert 0.2 < usual < 0.8 and 50 < is_king.sum() < 3950
    assert called[is_king].mean() == pytest.approx(usual, abs=1.5 / is_king.sum() ** 0.5 + 0.02)
    assert called[~is_king].mean() < 0.02


def test_the_order_of_naming_that_is_still_to_come_is_redrawn():
    table = card_envs.make_parallel("Menagerie")
    table.reset(seed=0)
    worlds = Batch(table.variant, 600, seating=Seating.every_seat())
    restore_snapshot(worlds, table.get_state())
    redeal(worlds, 0)
    assert len(np.unique(worlds.states["naming_order"], axis=0)) == 6
    assert set(worlds.states["first_seat"]) == {0, 1, 2, 3}


@pytest.mark.parametrize("opponents", ["random", "child", "planner"])
def test_whole_games_stay_sound_with_a_redeal_on_every_step(opponents):
    envs = gym.make_vec("CardEnvs/Menagerie-v0", 4, opponents=opponents, max_flips=70, encoding="tokens")
    (observations, info), rng = envs.reset(seed=0), np.random.default_rng(0)
    for step in range(400):
        envs.redeal(10 * step)
        assert_same(envs.batch.view(), envs.decode(observations))
        table = envs.batch.states[step % 4]
        check(table, envs.variant.options)
        assert table["over"] or table["calls"] == np.count_nonzero(table["called"])
        assert (table["windows"] <= table["flips"]).all() and (table["calls_made"] >= 0).all()
        actions = np.where(rng.random(4) < 0.25, random_legal(rng, info["action_mask"]), 13)
        observations, *_, info = envs.step(actions)
