"""The shedding game, from chosen hands. Seat 0 is the first seat unless a test says otherwise."""

import pytest

from card_envs.engine.runtime.chosen_deals import parse_card
from card_envs.games.card_lottery.options import BEATEN, NO_TRICK, TAKEN, THROWN_BACK
from card_envs.games.card_lottery.text import describe as as_text
from support.games.card_lottery import Table

shedding = Table.shedding


def test_the_games_first_seat_leads_any_card_and_may_not_wait():
    table = shedding("2C", "3C AS", "4C", first_seat=1)
    assert [table.legal(seat) for seat in range(4)] == [["wait"], ["3C", "AS"], ["wait"], ["wait"]]


def test_a_player_with_no_cards_when_the_shedding_begins_is_skipped():
    table = shedding("", "3C 4C", "", "5C 6C")
    table.play("3C")
    assert (table.attending(), table.legal(3)) == ([3], ["5C", "6C"])


def test_a_defender_who_can_beat_must_with_a_higher_rank_of_any_suit():
    table = shedding("9H 2C", "3H 9S 10C AD")
    table.play("9H")
    assert table.legal(1) == ["10C", "AD"]


def test_a_beaten_card_leaves_with_its_beater_and_the_defender_leads():
    table = shedding("9H 2C", "10C AD", "5S")
    table.play("9H", "AD")
    assert (table.hand(0), table.hand(1), table.legal(1)) == ({"2C"}, {"10C"}, ["10C"])


def test_a_defender_who_cannot_beat_must_throw_back_a_lower_card_of_the_suit():
    table = shedding("9H 2C", "3H 8H 4S 9S")
    table.play("9H")
    assert table.legal(1) == ["3H", "8H"]


def test_both_cards_thrown_back_go_to_the_leader_and_the_defender_leads():
    table = shedding("9H 2C", "3H 8H", "5S")
    table.play("9H", "8H")
    assert (table.hand(0), table.hand(1), table.legal(1)) == ({"2C", "8H", "9H"}, {"3H"}, ["3H"])


def test_a_leader_whose_last_card_is_thrown_back_is_still_in():
    table = shedding("9H", "3H 4S")
    table.play("9H", "3H")
    assert (table.over, table.view()["holding"]) == (False, [2, 1])


def test_a_defender_who_can_do_neither_takes_the_card_and_misses_a_turn():
    table = shedding("AH 2C", "AS KC", "5S")
    table.play("AH")
    assert (table.attending(), table.legal(1)) == ([1], ["wait"])
    table.play("wait")
    assert (table.hand(1), table.legal(2)) == ({"AH", "AS", "KC"}, ["5S"])


def test_after_a_take_between_two_players_the_leader_leads_again():
    table = shedding("AH 2C", "", "KC")
    table.play("AH", "wait")
    assert table.legal(0) == ["2C"]


@pytest.mark.parametrize("reply", ["10C", "3H"])
def test_a_defender_who_goes_out_is_skipped_and_watches_to_the_end(reply):
    table = shedding("9H 2C", reply, "5S 6S")
    table.play("9H", reply)
    assert (table.legal(2), table.attending()) == (["5S", "6S"], [0, 1, 2, 3])
    assert not table.batch.reports["terminated"].any()


def test_the_last_player_with_cards_loses_and_pays_a_chip_for_each():
    table = shedding("9H", "10C", "5S 6S 7S", "")
    table.play("9H", "10C")
    assert table.over
    assert (table.metric("lost"), table.metric("cards_left")) == ([0, 0, 1, 0, 0], [0, 0, 3, 0, 0])
    assert table.metric("chips") == [0, 0, -3, 0, 3]
    assert table.returns == pytest.approx([1 / 3, 1 / 3, -1, 1 / 3, 3 / 60])


def test_with_chips_as_the_reward_only_the_payment_counts():
    table = shedding("9H", "10C", "5S 6S 7S", reward="chips")
    table.play("9H", "10C")
    assert table.returns[:3].tolist() == [0, 0, -3]


def test_if_the_last_two_go_out_together_nobody_loses():
    table = shedding("9H", "", "10C")
    table.play("9H", "10C")
    assert (table.over, table.metric("lost"), table.returns.tolist()) == (True, [0] * 4, [0] * 4)


def test_at_the_limit_all_who_hold_the_most_lose_and_each_pays():
    table = shedding("9H 2C 3C", "10C 4C", "5S 6S", "", "7S", max_tricks=1)
    assert table.view()["tricks_left"] == 1
    table.play("9H", "10C")
    assert (table.over, table.view()["tricks_left"]) == (True, 0)
    assert table.metric("chips") == [-2, 0, -2, 0, 0, 4]
    assert table.returns[:5] == pytest.approx([-1 / 2, 1 / 3, -1 / 2, 1 / 3, 1 / 3])


def test_if_everybody_loses_each_pays_and_the_outcome_is_nothing():
    table = shedding("9H 2C", "10C 4C", max_tricks=1)
    table.play("9H", "10C")
    assert (table.metric("lost"), table.metric("chips")) == ([1, 1, 0], [-1, -1, 2])
    assert table.returns[:2].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("hand", "reply", "outcome", "told"),
    [
        ("10C 2S", "10C", BEATEN, "beat it with 10C"),
        ("3H 2S", "3H", THROWN_BACK, "threw it back with 3H"),
        ("2S", "wait", TAKEN, "took it"),
    ],
)
def test_every_finished_trick_is_one_observation_for_every_seat(hand, reply, outcome, told):
    table = shedding("9H 2C", hand, "5S 6S")
    table.play("9H")
    assert (table.view(1)["led"], table.view(1)["leader"]) == (1 + parse_card("9H"), 2)
    table.play(reply)
    view = table.view(2)
    assert table.attending() == [0, 1, 2, 3]
    assert (view["trick_leader"], view["trick_defender"], view["trick_outcome"]) == (2, 3, outcome)
    assert (view["led"], view["trick_led"]) == (0, 1 + parse_card("9H"))
    assert view["trick_reply"] == (0 if reply == "wait" else 1 + parse_card(reply))
    arrays = {name: values[0] for name, values in table.batch.view(2).items()}
    assert f"seat +1 led 9H, seat +2 {told}" in as_text(table.variant.options, arrays, 2)
    table.play("5S" if outcome == TAKEN else "2S")
    assert (table.view(2)["trick_outcome"], table.view(2)["trick_led"]) == (NO_TRICK, 0)


def test_recall_keeps_every_hand_in_view():
    table = shedding("9H 2C", "3H 4S", "5S", recall=True)
    table.play("9H", "3H")
    assert [table.face_up(seat) for seat in range(3)] == [{"2C", "3H", "9H"}, {"4S"}, {"5S"}]
