"""The option `cards`: fewer cards than slots."""

import itertools
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import chisquare

import card_envs
from card_agents.policies.padding import Padding
from card_envs import InputError
from card_envs.registry import describe
from support.concentration_table import BOARD, ID, Table, scripted_returns

STUDY = "CardEnvs/ConcentrationStudy-v0"
EMPTY = -1


def boards(envs):
    """The class in each slot, at tables where no pair has been taken."""
    truth = envs.true_state()
    return np.where(truth["status"] == 1, EMPTY, truth["cards"])


def test_empty_slots_look_and_are_masked_like_taken_ones():
    table = Table(cards=4, deck=["2C", "3C", "3S", "2S"])
    assert table.view()["status"] == [0] * 4 + [1] * 4 and table.legal() == [0, 1, 2, 3]
    assert not any(table.view()["face"]) and table.view()["turns_left"] == 8
    assert (table.turn(0, 1), table.turn(0, 3), table.turn(1, 2)) == ([-1 / 8], [1 / 2], [1 / 2])
    assert table.over["player_0"] and table.infos["player_0"]["cleared"] == 1


def test_a_stacked_card_for_which_there_is_no_room_leaves_its_slot_empty():
    assert Table(cards=4, deck=["2C", "2S", "2D", "3C", "3S"]).legal() == [0, 1, 3, 4]
    assert Table(cards=6, deck=BOARD).legal() == [0, 1, 2, 3, 4, 5]


def test_the_study_shows_the_cards_that_were_laid_and_no_others():
    table = Table(cards=4, deck=["2C", "3C", "3S", "2S"], view="events", study=True)
    events = [(view["slot"], view["face"]) for view in table.watch()]
    assert sorted(events) == [(1, 1), (2, 2), (3, 2), (4, 1)] and table.view()["turns_left"] == 2


def deals_that_fit(pairs_of_each_class, slots, known=None):
    """Every board with these numbers of pairs, in any order. By the rules, all are equally likely."""
    found = set()
    for pairs in set(itertools.permutations(pairs_of_each_class)):
        cards = [each for each, count in enumerate(pairs) for _ in range(2 * count)]
        found |= set(itertools.permutations(cards + [EMPTY] * (slots - len(cards))))
    return {board for board in found if all(board[slot] == each for slot, each in (known or {}).items())}


def assert_uniform(found, expected):
    counts = Counter(map(tuple, found.tolist()))
    assert counts.keys() == expected and chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.parametrize(("match", "pairs"), [("rank_color", [1, 1, 0, 0]), ("rank", [2, 1])])
def test_pairs_and_slots_are_drawn_by_lot_and_no_class_has_two_pairs_more_than_another(match, pairs):
    envs = gym.make_vec(ID, 40_000, ranks=2, match=match, cards=2 * sum(pairs), encoding="tokens")
    envs.reset(seed=0)
    assert_uniform(boards(envs), deals_that_fit(pairs, 8))


@pytest.mark.parametrize(
    ("options", "deck", "turned", "pairs"),
    [
        ({"ranks": 2, "match": "rank_color"}, ["2C", "3C", "2S", "3S"], [0], [1, 1, 0, 0]),
        ({"ranks": 3}, ["2C", "3C", "2S", "3S", "4C", "4S", "4D", "4H"], [0, 1, 2], [2, 1, 1]),
        ({"ranks": 3}, ["2C", "3C", "2S", "3S", "4C", "4S", "2D", "2H"], [0, 1, 2, 3, 6], [2, 1, 1]),
    ],
)
def test_a_redeal_draws_afresh_which_cards_were_laid(options, deck, turned, pairs):
    options = options | {"cards": len(deck), "encoding": "tokens"}
    env, envs = gym.make(ID, **options).unwrapped, gym.make_vec(ID, 20_000, **options)
    env.reset(seed=0, options={"decks": [deck]})
    for slot in turned:
        env.step(slot)
    envs.set_state(env.get_state())
    envs.redeal(0)
    known = {slot: env.true_state()["cards"][slot] for slot in turned}
    assert (boards(envs)[:, len(deck) :] == EMPTY).all()
    assert_uniform(boards(envs)[:, : len(deck)], deals_that_fit(pairs, len(deck), known))


@pytest.mark.parametrize("players", [1, 2])
def test_eight_cards_on_a_large_board_have_the_values_of_four_different_pairs(players):
    small, large = {"ranks": 2, "match": "rank_color"}, {"ranks": 6, "cards": 8}
    assert card_envs.optimum(ID, players=players, **large) == card_envs.optimum(ID, players=players, **small)
    one = Table(deck=["2C", "3C", "2D", "3D", "2S", "3S", "2H", "3H"], players=players, **small)
    other = Table(deck=["7C", "3C", "5C", "2C", "7S", "3S", "5S", "2S"], players=players, **large)
    for slot in (0, 1, 2, 5, 4, 0, 3):
        assert other.env.action_values(0)[:8] == pytest.approx(one.env.action_values(0)[:8], nan_ok=True)
        assert one.turn(slot) == other.turn(slot)


@pytest.mark.parametrize("options", [{"cards": 12}, {"ranks": 3, "decks": 2, "cards": 12}])
def test_the_expert_takes_the_optimal_number_of_turns(options):
    misses = (1 - scripted_returns(ID, 3000, max_turns=100, **options)) * 100
    optimum = card_envs.optimum(ID, **options)["turns"]
    assert 6 + misses.mean() == pytest.approx(optimum, abs=3.5 * misses.std() / np.sqrt(3000))


def test_there_is_no_solver_where_the_number_of_pairs_of_a_class_is_hidden():
    with pytest.raises(InputError, match="as many pairs of each class"):
        card_envs.optimum(ID, cards=30)
    assert card_envs.optimum(STUDY, match="rank", cards=30) == {"turns": 15}


def test_a_flawless_memory_returns_one_at_every_load_in_every_vocabulary():
    rng = np.random.default_rng(0)
    for match, decks in [*itertools.product(("rank", "rank_color", "color"), (1, 2)), ("card", 2)]:
        for ranks in (1 if match in ("rank_color", "card") else 2, 5, 13):
            for cards in {4, 2 * int(rng.integers(2, 2 * ranks * decks + 1)), 4 * ranks * decks}:
                options = {"match": match, "decks": decks, "ranks": ranks, "cards": cards}
                options |= {"swaps": int(rng.integers(4)), "swaps_shown": bool(rng.integers(2))}
                assert scripted_returns(STUDY, 4, **options) == pytest.approx(1), options


def test_the_spaces_do_not_depend_on_the_load_and_a_smaller_drill_is_a_corner_of_a_larger():
    board = {"match": "card", "decks": 2, "swaps": 8}
    large = describe(STUDY, **board).fields("tokens")
    assert dict(describe(STUDY, **board, cards=4).fields("tokens")) == dict(large)
    for options in ({"ranks": 1, "swaps": 2}, {"ranks": 3, "cards": 4}):
        env = gym.make(STUDY, encoding="tokens", **options).unwrapped
        padding, observation = Padding(env.variant, large, 105), env.reset(seed=0)[0]
        for _ in range(6):
            small = {"other": 0} | env.decode(observation)
            assert large.decode(padding.observations(observation)) == small
            observation = env.step(env.action_masks().argmax())[0]


@pytest.mark.parametrize(
    ("cards", "message"), [(5, "even number"), (54, "up to the 52 slots"), (2, r"4\.\.104")]
)
def test_cards_that_cannot_be_laid_are_refused(cards, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, cards=cards)


def test_a_decoy_on_an_empty_slot_is_not_told_as_a_pair():
    env = card_envs.make_text(ID, ranks=2, cards=4, study=True, delay=20, decoys=True)
    text = env.reset(seed=0)[0]
    assert "4 cards lie face down in some of slots 0 to 7" in text
    assert (text.count("Study: "), text.count("Decoy: "), text.count("took a pair")) == (4, 20, 0)
