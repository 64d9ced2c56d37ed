"""The true state, redealing, and snapshots that fan out."""

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test.state_test import state_test
from scipy.stats import chisquare

import card_envs
from card_envs import InputError
from card_envs.engine.helpers.cards import card_name
from card_envs.registry import describe
from support.suite import (
    BATCHED_IDS,
    assert_same,
    every_batched_id,
    every_id,
    hooks,
    make,
    over,
    play,
    random_legal,
)


@every_batched_id
def test_every_adapter_gives_the_same_true_state_and_it_agrees_with_what_is_observed(env_id):
    env, envs, rng = gym.make(env_id), gym.make_vec(env_id, 2), np.random.default_rng(0)
    fields, info = describe(env_id).true_fields("tokens"), env.reset(seed=0)[1]
    envs.reset(seed=0)
    for _ in range(8):
        action = random_legal(rng, info["action_mask"])
        observation, *_, info = env.step(action)
        envs.step(np.full(2, action))
        truth, seen = env.unwrapped.true_state(), env.unwrapped.decode(observation)
        assert_same(truth, {name: values[0, ...] for name, values in envs.true_state().items()})
        for name, field in fields.items():
            assert (
                truth[name].shape == field.shape
                and field.low <= truth[name].min() <= truth[name].max() <= field.high
            )
        for name in truth.keys() & seen.keys() - {"name", "top", "prize_chips"}:
            assert np.array_equal(truth[name], seen[name]), name
    sb3 = card_envs.make_sb3(env_id, 3)
    sb3.reset()
    assert {len(values) for values in sb3.true_state().values()} == {3}


@over(
    [
        "CardEnvs/ConcentrationDuel-v0",
        "CardEnvs/MenagerieReflex-v0",
        "CardEnvs/Lottery-v0",
        "CardEnvs/CardLottery-v0",
    ]
)
def test_pettingzoos_state_is_the_true_state(env_id):
    table = card_envs.make_parallel(env_id)
    state_test(card_envs.make_aec(env_id), table)
    table.reset(seed=0)
    assert_same(describe(env_id).true_fields("features").decode(table.state()), table.true_state())


@every_id
def test_the_true_state_stays_out_of_the_info_and_asking_for_it_changes_nothing(env_id):
    env, other = make(env_id), make(env_id)
    allowed = {"action_mask", "illegal_action", "executed_action", "elapsed_ms", "dropped_action"}
    assert_same(env.reset(seed=0), step := other.reset(seed=0))
    for _ in range(3):
        for values in env.unwrapped.true_state().values():
            values[...] = 0
        action = step[-1]["action_mask"].argmax()
        assert_same(env.step(action), step := other.step(action))
        assert step[-1].keys() <= allowed


def test_the_true_state_foretells_the_hidden_cards():
    def first_step(env_id, **options):
        env = gym.make(env_id, **options).unwrapped
        observation, _ = env.reset(seed=3)
        return env.true_state(), env.decode(observation), env.decode(env.step(0)[0]), env

    truth, _, after, env = first_step("CardEnvs/ConcentrationEvents-v0", match="rank_color")
    assert after["face"] == 1 + truth["cards"][0] and env.true_state()["shown"].tolist() == [1] + [0] * 51
    truth, _, after, _ = first_step("CardEnvs/Lottery-v0")
    assert all(np.array_equal(after[f"{n}_rank"], 1 + truth[f"{n}_card"] % 13) for n in ("first", "second"))
    truth, _, after, env = first_step("CardEnvs/CardLottery-v0")
    assert np.array_equal(after["prize_rank"], 1 + truth["prize_ranks"][:4])
    assert np.array_equal(after["table"], env.true_state()["holder"])
    truth, seen, _, _ = first_step("CardEnvs/MenagerieReflex-v0", turning_ms=0)
    (turned,) = np.flatnonzero((truth["holder"] == truth["flipper"]) & (truth["place"] == 0))
    assert seen["top"][truth["flipper"]] == 1 + turned % 13


def deal_of(env):
    """Reset options that deal what now lies on the table."""
    table = env.unwrapped.batch.states[0]
    if "dealer_deck" in table.dtype.names:
        return {"decks": [table["dealer_deck"], table["banker_deck"]]}
    return {"decks": [table["cards"][: env.unwrapped.variant.options.slots]]}


# In ConcentrationSwaps the cards soon leave the slots to which they were dealt. It has a test of its own.
@over([id for id in BATCHED_IDS if ("Concentration" in id or "CardLottery" in id) and "Swaps" not in id])
def test_the_seats_history_replays_on_a_redealt_table(env_id):
    for seed in range(12):
        env, other, length = (
            gym.make(env_id),
            gym.make(env_id),
            1 + seed % 6 * (4 if "Banker" in env_id else 1),
        )
        first = env.reset(seed=seed)
        history, before = (
            [first, *play(env, first[1], np.random.default_rng(0), length)],
            env.unwrapped.true_state(),
        )
        env.unwrapped.redeal(seed)
        again = other.reset(seed=seed, options=deal_of(env))
        assert_same([again, *play(other, again[1], np.random.default_rng(0), length)], history)
        assert seed % 6 > 1 or str(before) != str(env.unwrapped.true_state())


@every_batched_id
def test_a_redeal_keeps_the_observation_and_the_game_stays_sound_with_experts_around(env_id):
    envs, rng = gym.make_vec(env_id, 16, encoding="tokens", opponents="expert"), np.random.default_rng(0)
    observations, info = envs.reset(seed=0)
    for step in range(70):
        envs.redeal(100 * step)
        assert_same(envs.batch.view(), envs.decode(observations))
        assert np.array_equal(envs.action_masks(), info["action_mask"])
        hooks(env_id).check(envs.batch.states[step % 16], envs.variant.options)
        observations, *_, info = envs.step(random_legal(rng, info["action_mask"]))


def fanned_out(env_id, decks, actions, tables, **options):
    env, envs = gym.make(env_id, **options), gym.make_vec(env_id, tables, **options)
    env.reset(seed=0, options={"decks": decks, "first_seat": 0})
    for action in actions:
        env.step(action)
    envs.set_state(env.unwrapped.get_state())
    envs.redeal(0)
    return envs


@pytest.mark.parametrize("hidden", [["2D", "2H", "2S"], ["3D", "3H", "2S"]])
def test_on_a_tiny_board_every_deal_that_fits_is_equally_likely_whatever_was_hidden(hidden):
    cards = fanned_out(
        "CardEnvs/Concentration-v0", [["2C", *hidden, "3C"]], [0, 4], 100_000, ranks=2
    ).true_state()["cards"]
    deals, counts = np.unique(cards, axis=0, return_counts=True)
    assert (deals[:, [0, 4]] == [0, 1]).all() and len(deals) == 20 and chisquare(counts).pvalue > 1e-3


def test_the_rest_of_a_study_is_redrawn_too():
    envs = fanned_out("CardEnvs/ConcentrationStudy-v0", [], [8, 8], 5000, ranks=2)
    shown = envs.true_state()["shown"][0]
    slots = envs.decode(envs.step(np.full(5000, 8))[0])["slot"] - 1
    assert np.bincount(slots, minlength=8) == pytest.approx(1000 * (1 - shown), abs=100)


@pytest.mark.parametrize("winner", ["KC", "KD"])
def test_the_suit_of_a_card_that_won_a_prize_is_redrawn_among_those_that_fit(winner):
    # Seat 0 gets two kings, and one king is a prize. The lower suit wins it, and the heart stays in view.
    dealer, banker = [winner, "2C", "KH", "3C", "4C", "5C"], ["KS", "7C", "8C", "9C"]
    truth = fanned_out("CardEnvs/CardLottery-v0", [dealer, banker], [52], 4000, players=2).true_state()
    cards, counts = np.unique(truth["dealer_deck"][:, 0], return_counts=True)
    assert list(map(card_name, cards)) == ["KC", "KD"] and counts == pytest.approx([2000] * 2, abs=130)
    assert np.unique(truth["dealer_deck"][:, 6]).size == 47 and (truth["prize_ranks"][:, 0] == 11).all()


def test_a_lottery_redeal_forgets_a_stacked_deck():
    truth = fanned_out("CardEnvs/Lottery-v0", [["AS"], ["AS"]], [], 10_400).true_state()
    for name in ("first_card", "second_card"):
        assert np.bincount(truth[name][:, 0]) == pytest.approx([200] * 52, abs=55)


def test_a_scripted_opponents_memory_fits_the_new_deal():
    envs, rng = (
        gym.make_vec("CardEnvs/ConcentrationDuel-v0", 50, opponents="greedy"),
        np.random.default_rng(0),
    )
    info = envs.reset(seed=0)[1]
    for step in range(20):
        info = envs.step(random_legal(rng, info["action_mask"]))[-1]
        envs.redeal(100 * step)
        remembered = envs.batch.memories["face"][:, 1, :52]
        assert (remembered == 1 + envs.true_state()["cards"])[remembered > 0].all()
    assert (remembered > 0).sum(axis=1).min() > 8


def test_scripted_opponents_draw_afresh_after_a_redeal():
    envs = fanned_out("CardEnvs/Lottery-v0", [], [], 50, opponents="random")
    assert np.unique(envs.decode(envs.step(np.full(50, 10))[0])["stake"]).size > 3


def test_one_table_fills_a_batch_with_its_policy_opponents_memories():
    env_id, rng = "CardEnvs/ConcentrationDuel-v0", np.random.default_rng(0)
    options = {"players": 3, "opponents": card_envs.scripted("greedy", env_id, players=3)}
    env, envs = gym.make(env_id, **options), gym.make_vec(env_id, 3, **options)
    info = play(env, env.reset(seed=0)[1], rng, 9)[-1][-1]
    envs.set_state(env.unwrapped.get_state())
    for _ in range(20):
        action = random_legal(rng, info["action_mask"])
        observation, *_, info = env.step(action)
        assert (envs.step(np.full(3, action))[0] == observation).all()


def test_what_a_game_lacks_is_named():
    env = gym.make("CardEnvs/Menagerie-v0").unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match="only races of two players"):
        env.action_values()
