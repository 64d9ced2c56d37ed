"""Each rule and ruling, on stacked decks. Seats 0 to 3 are lion, bear, tiger and camel."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from card_envs import InputError
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.registry import describe
from support.menagerie_table import ACTIONS, Table

PASS, WAIT = ACTIONS.index("pass"), ACTIONS.index("wait")
KING = 12  # As `top` shows it.


def kings(**options):
    """Seats 0 and 2 show kings on piles of two, and seat 2 has just turned."""
    return Table("2 K 8", "3 6 9", "4 K 10", "5 7 J", **options).skip(6)


def laid_out(*cards, **options):
    return Table(*cards, whole=True, **options)


def by_hand(size, **options):
    batch = Batch(describe("Menagerie", **options), size, seating=Seating.every_seat(), encoding="tokens")
    batch.reset(0)
    return batch


def take_first_legal(batch):
    batch.actions[:] = batch.masks.argmax(-1)
    batch.step()


# Dealing and naming


def test_the_whole_deck_is_dealt_one_card_at_a_time_from_the_first_seat():
    batch = by_hand(1, players=5)
    batch.reset(0, {"decks": [range(52)], "first_seat": 3})
    for seat, first_card in enumerate([2, 3, 4, 0, 1]):
        held = batch.states["held"][0, seat]
        assert batch.states["cards"][0, seat, :held].tolist() == list(range(first_card, 52, 5))


def test_twelve_players_get_their_cards_in_order_too():
    batch = by_hand(1, players=12)
    batch.reset(0, {"decks": [range(52)], "first_seat": 11})
    assert batch.states["cards"][0, 11, :5].tolist() == [0, 12, 24, 36, 48]
    assert batch.states["cards"][0, 10, :4].tolist() == [11, 23, 35, 47]


def test_the_names_are_in_the_order_of_their_actions():
    assert " ".join(describe("Menagerie").options.action_names(0)) == (
        "cow lion bear tiger camel giraffe elephant crocodile rhinoceros chimpanzee caterpillar hippopotamus "
        "pass wait"
    )


def test_each_player_must_pick_a_name_that_the_observation_shows_to_be_free():
    batch = by_hand(1, players=12)
    for picked in range(12):
        (picker,) = np.flatnonzero(batch.masks[:, 0, WAIT] == 0)
        view = batch.view(picker)
        assert view["phase"] == 0 and view["flipper"] == 0
        assert sorted(view["name"][0]) == [0] * (12 - picked) + list(range(1, picked + 1))
        assert np.flatnonzero(batch.masks[picker, 0]).tolist() == list(range(picked, 12))
        take_first_legal(batch)


def test_the_order_of_naming_is_unrelated_to_the_seats():
    batch = by_hand(4800)
    batch.reset(0, {"first_seat": 1})
    for _ in range(4):
        take_first_legal(batch)
    orders = Counter(map(tuple, batch.view()["name"].tolist()))
    assert len(orders) == 24
    assert all(140 < count < 260 for count in orders.values())  # 200, with a deviation of 14.


@pytest.mark.parametrize("recall", [False, True])
def test_one_introduction_shows_all_names_and_then_only_recall_keeps_them(recall):
    batch = by_hand(1, recall=recall)
    for _ in range(4):
        take_first_legal(batch)
    names = batch.view(0)["name"][0].tolist()
    assert batch.view(0)["phase"] == 1 and sorted(names) == [1, 2, 3, 4]
    assert batch.view(1)["name"][0].tolist() == names[1:] + names[:1]
    assert batch.reports["attends"].all() and not batch.masks[..., :WAIT].any()
    take_first_legal(batch)
    assert batch.view(0)["phase"] == 2
    assert batch.view(0)["name"][0].tolist() == (names if recall else [names[0], 0, 0, 0])


# The window


def test_the_first_seat_turns_first_and_the_turn_passes_left():
    table = Table("2", "3", "4", "5", first_seat=2)
    assert [table.flipper] + [table.window().flipper for _ in range(4)] == [2, 3, 0, 1, 2]


def test_an_observation_counts_seats_from_the_observer():
    assert kings(turning_ms=0).view(1) == {
        "phase": 2,
        "name": [3, 0, 0, 0],
        "top": [5, KING, 4, KING],
        "flipper": 1,
        "tick": 0,
        "stack": [11, 11, 12, 11],
        "pile": [2, 2, 1, 2],
        "flips_left": 493,
    }


def test_in_a_window_only_ones_own_name_is_masked():
    assert kings().legal(1) == [action for action in ACTIONS if action != "bear"]


@pytest.mark.parametrize("decision", ["pass", "tiger"])
def test_passing_and_calling_are_final_for_the_window(decision):
    table = kings()
    table.step({0: decision})
    assert table.attending == [1, 2, 3] and table.legal(0) == ["wait"]


def test_nothing_changes_until_all_have_decided():
    table = kings(turning_ms=0)
    before = table.view(3)
    table.step({0: "tiger", 1: "lion", 2: "pass"})
    table.step()
    assert table.view(3) == before | {"tick": 2} and not table.rewards.any()
    table.step({3: "pass"})
    assert table.view(3)["tick"] == 0 and table.held == [17, 11, 11, 13]


@pytest.mark.parametrize(("window_ms", "tick_ms", "ticks"), [(1000, 50, 20), (120, 50, 3), (30, 50, 1)])
def test_a_window_closes_at_window_ms(window_ms, tick_ms, ticks):
    table = Table("2", "3", "4", window_ms=window_ms, tick_ms=tick_ms)
    for tick in range(ticks):
        assert (table.view()["tick"], table.flipper) == (tick, 0)
        table.step()
    assert (table.view()["tick"], table.flipper, table.elapsed_ms) == (0, 1, window_ms)


def test_a_glimpse_is_true_with_the_stated_chance_and_otherwise_uniform():
    batch = by_hand(6000)
    batch.reset(0, {"decks": [["KS"]], "first_seat": 0})
    for _ in range(5):
        take_first_legal(batch)
    batch.actions[:] = WAIT
    earlier = None
    for t in range(0, 400, 50):
        own, neighbours = batch.view(0)["top"][:, 0], batch.view(1)["top"][:, 3]
        clarity = min(1, (t + 50) / 350)
        expected = np.full(13, (1 - clarity) / 13) + clarity * (np.arange(1, 14) == KING)
        for glimpses in (own, neighbours):
            assert np.bincount(glimpses, minlength=14)[1:] / 6000 == pytest.approx(expected, abs=0.025)
        if t >= 300:
            assert (own == KING).all() and (neighbours == KING).all()
        elif earlier is not None:  # Drawn afresh for each seat and tick.
            assert (
                abs(np.corrcoef([own == KING, neighbours == KING, earlier == KING]) - np.eye(3)).max() < 0.06
            )
        earlier = own
        batch.step()


def test_only_the_turning_card_is_glimpsed():
    for seed in range(10):
        top = kings(seed=seed).view(0)["top"]
        assert [top[0], top[1], top[3]] == [KING, 5, 4]


def test_a_call_lasts_the_reaction_and_three_sayings_of_the_name():
    table = kings(names=["lion", "bear", "hippopotamus", "cow"], reaction_ms=111)
    before = table.elapsed_ms
    table.window({0: ("hippopotamus", 4)})
    assert table.elapsed_ms - before == 200 + 111 + 3 * (200 + 20 * 12)


def test_a_call_on_the_last_tick_counts():
    assert kings().window({0: ("tiger", 19)}).held == [15, 13, 11, 13]


# Races


def test_the_winner_puts_the_losers_pile_under_their_stack_bottom_card_first():
    table = laid_out("2 K | 8", "| 9", "4 5 | K 10 8", first_seat=2).window({0: "tiger"})
    assert (table.cards(0), table.cards(2)) == ("2 K | 8 4 5 K", "10 | 8")
    assert table.rewards.tolist() == [3 / 52, 0, -3 / 52]
    assert (table.metrics(0)["races_won"], table.metrics(2)["races_lost"]) == (1, 1)


def test_the_loser_turns_the_next_card():
    assert kings().window({2: "lion"}).flipper == 0


def test_the_call_that_ends_first_wins():
    # Tiger takes 60 ms longer to say than lion: more than one tick, and less than two.
    assert kings().window({0: ("tiger", 3), 2: ("lion", 4)}).held == [11, 13, 15, 13]
    assert kings().window({0: ("tiger", 3), 2: ("lion", 5)}).held == [15, 13, 11, 13]


def test_ties_are_drawn_by_lot():
    winners = Counter()
    for seed in range(150):
        table = laid_out("K | 2", "K | 2", "| K 2", first_seat=2, seed=seed)
        table.window({0: "bear", 1: "lion", 2: "lion"})
        winners[table.held.index(3)] += 1
    assert all(30 < winners[seat] < 70 for seat in range(3))


def test_calls_after_the_first_correct_one_are_void():
    table = kings().window({0: "tiger", 1: ("lion", 2), 2: ("cow", 5)})
    assert table.held == [15, 13, 11, 13]
    assert table.metrics(1)["false_calls"] == table.metrics(2)["wrong_names"] == 0


def test_an_older_match_can_still_be_called():
    assert kings().window().window({2: "lion"}).held == [11, 13, 15, 13]


def test_a_covered_card_matches_nobody():
    table = kings().skip(2).window({2: "lion"})
    assert table.held == [15, 13, 11, 13] and table.metrics(2)["false_calls"] == 1


def test_a_correct_call_takes_the_pile_of_the_match_that_it_names():
    table = laid_out("| K 2", "K | 2", "3 4 K | 2").window({0: "tiger"})
    assert table.held == [5, 2, 1]


# Penalties


@pytest.mark.parametrize("name", ["bear", "cow"])
def test_a_wrong_name_costs_the_top_card_to_the_opponent(name):
    table = laid_out("2 3 | K 8", "| 8", "K | 9").window({0: name})
    assert (table.cards(0), table.cards(2)) == ("2 3 | 8", "K | 9 K")
    assert table.metrics(0)["wrong_names"] == 1 and table.flipper == 1


def test_a_wrong_name_pays_the_nearest_match_on_the_callers_left():
    table = laid_out("K | 2", "K | 2", "| K 2", "5 | 2", first_seat=2).window({2: "cow"})
    assert table.held == [3, 2, 1, 2]


def test_a_wrong_name_does_not_save_its_caller_from_the_correct_call():
    table = laid_out("2 3 | K 8", "| 8", "K | 9").window({0: "cow", 2: ("lion", 5)})
    assert (table.cards(0), table.cards(2)) == ("8 |", "K | 9 K 2 3")


def test_a_card_that_a_penalty_uncovers_does_not_match_until_the_next_window():
    cards = ("5 | K 8", "| 8", "K | 9", "5 | 9")
    assert laid_out(*cards).window({0: "cow", 3: ("lion", 5)}).held == [3, 1, 3, 1]
    assert laid_out(*cards).window({0: "cow"}).window({3: "lion"}).held == [1, 1, 3, 3]


def test_a_false_call_costs_the_whole_pile_to_the_owner_of_the_name():
    table = laid_out("2 3 | 4 8", "| 8", "K | 9").window({0: "tiger"})
    assert (table.cards(0), table.cards(2)) == ("| 8", "K | 9 2 3 4")
    assert table.metrics(0)["false_calls"] == 1 and table.flipper == 1


@pytest.mark.parametrize("name", ["cow", "bear"])
def test_a_false_call_of_a_name_that_nobody_still_in_holds_pays_the_nearest_player_still_in(name):
    assert laid_out("2 | 4 8", "", "| 8", "| 9").window({0: name}).held == [1, 0, 3, 1]


def test_two_empty_piles_are_no_match_and_a_false_call_without_a_pile_is_free():
    table = Table("2", "3", "4").window({1: "tiger"})
    assert table.held == [18, 17, 17]
    assert (table.metrics(1)["false_calls"], table.metrics(1)["races_won"]) == (1, 0)


def test_false_calls_are_settled_in_the_order_in_which_they_end():
    table = laid_out("| 2 8", "3 | 8", "| 9", "| 9").window({0: ("camel", 2), 1: ("camel", 1)})
    assert table.cards(3) == "| 9 3 2"


# Turning over, going out and the end


def test_a_pile_is_turned_over_unshuffled_only_when_its_owner_must_turn():
    table = laid_out("2 3 | 4", "| 2 5", "| 6 7").skip(2)
    assert table.cards(0) == "2 3 4 |"
    assert table.window().cards(0) == "2 | 3 4"


def test_cards_won_spare_a_used_up_stack_from_being_turned_over():
    table = laid_out("2 | K", "K | 5 2", "| 6 7").window({0: "bear"}).skip(2)
    assert table.cards(0) == "2 K K |"


def test_a_player_with_no_cards_is_out_and_the_turn_skips_them():
    table = laid_out("| K 2", "K |", "| 2 3").window({0: "bear"})
    assert (table.finished, table.attending, table.rewards[1]) == ([1], [0, 2], -1 / 52)
    assert [table.flipper, table.window().flipper, table.window().flipper] == [2, 0, 2]


def test_who_is_out_is_decided_after_the_window_is_settled():
    table = laid_out("| 2 3", "3 |", "| 2").window({1: "tiger", 0: ("bear", 5)})
    assert table.held == [1, 1, 2] and table.finished == []


def test_whoever_gets_every_card_wins():
    table = laid_out("| K 2", "2 K |", "").window({0: "bear"})
    assert table.finished == [0, 1, 2]
    assert [(table.metrics(seat)["cards"], table.metrics(seat)["won"]) for seat in (0, 1)] == [(4, 1), (0, 0)]


def test_the_game_ends_when_no_two_players_hold_a_common_rank():
    table = laid_out("| K K K", "K | 2 2 2 3", "| 3 3 3 2").window({0: "bear"})
    assert table.finished == []
    table = laid_out("| K K K", "K | 3 3 3 3 4 4 4 4", "| 5 5 5 5").window({0: "bear"})
    assert table.finished == [0, 1, 2]
    assert [table.metrics(seat)["won"] for seat in range(3)] == [0, 1, 0]


def test_the_game_ends_after_the_window_of_the_last_flip():
    table = kings(max_flips=7)
    assert (table.view()["flips_left"], table.finished) == (0, [])
    table.window({0: "tiger"})
    assert table.finished == [0, 1, 2, 3] and not table.batch.reports["truncated"].any()
    assert [table.metrics(seat)["won"] for seat in range(4)] == [1, 0, 0, 0]


def test_a_tie_for_most_cards_shares_the_win():
    table = Table("2", "3", "4", "5", "6", max_flips=1).window()
    assert [table.metrics(seat)["won"] for seat in range(5)] == [0.5, 0.5, 0, 0, 0]


def test_decision_ms_is_the_mean_time_to_a_pass_a_call_or_the_end_of_the_window():
    table = Table("2", "3", "4").window({1: ("pass", 2)}).window({1: ("cow", 8)}).window({1: ("wait", 0)})
    assert [table.metrics(seat)["decision_ms"] for seat in (0, 1)] == [0, (100 + 400 + 1000) / 3]


# Latency


def test_each_whole_tick_of_latency_is_a_wait_before_the_action():
    # Seat 0's call lands at 100 ms with a latency of 149, and at 150 ms with 150.
    assert kings(latency_ms=149).window({0: "tiger", 2: ("lion", 4)}).held == [15, 13, 11, 13]
    assert kings(latency_ms=150).window({0: "tiger", 2: ("lion", 4)}).held == [11, 13, 15, 13]


def test_a_window_stays_open_until_a_late_pass_has_landed():
    table = Table("2", "3", "4", latency_ms=200)
    before = table.elapsed_ms
    assert table.window().elapsed_ms - before == 200 + 50


def test_the_ticks_that_go_by_are_not_seen():
    env = gym.make("CardEnvs/Menagerie-v0", latency_ms=200, encoding="tokens")
    env.reset(seed=0)
    views = [env.unwrapped.decode(env.step(WAIT)[0]) for _ in range(9)]
    assert [view["tick"] for view in views if view["phase"] == 2][:6] == [0, 5, 10, 15, 0, 5]


@pytest.mark.parametrize(("latency_ms", "held", "dropped"), [(999, 15, 0), (1000, 13, 1)])
def test_an_action_that_arrives_after_its_window_is_dropped(latency_ms, held, dropped):
    table = laid_out("2 3 4 5 6 7 8 9 10 J Q A | K", "| 2", "3 K | 3", latency_ms=latency_ms)
    table.window({0: "tiger"})
    assert (table.held[0], table.record.dropped) == (held, dropped)
    assert table.view()["tick"] == 0 and 0 in table.attending


@pytest.mark.parametrize(
    "wrong",
    [{"players": 2}, {"players": 13}, {"tick_ms": 0}, {"latency_ms": -1}, {"time_scale": 0}, {"recall": 1}],
)
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(InputError, match=f"option {next(iter(wrong))} got"):
        gym.make("CardEnvs/Menagerie-v0", **wrong)
