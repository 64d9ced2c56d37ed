"""The rounds of prizes, on stacked decks. With two players, cards go to seats 0, 1, 0, 1, 0, 1."""

import pytest

from card_envs.errors import InputError
from card_envs.games.card_lottery.options import LEADING, OVER, PLACING, ROUND_SHOWN
from card_envs.games.card_lottery.text import describe as as_text
from card_envs.registry import describe
from support.games.card_lottery import Table

LOW_SIX = "2C 3C 4C 5C 6C 7C"
NO_MATCH = "AC AD AH AS"


def two_players(dealer, banker, **options):
    return Table(dealer, banker, **{"players": 2, "ante": 0, "fine": 0, **options})


def play_rounds(table, rounds):
    for number in range(rounds):
        table.play(*["wait"] * (number > 0))
        table.place(3, 3, 3, 3)


def test_everyone_pays_the_ante_once():
    table = Table(LOW_SIX, NO_MATCH, players=2, ante=7)
    table.place(3, 3)
    assert table.metric("chips") == [-7, -7, 14]


def test_the_banker_places_chips_on_four_face_down_cards_one_a_step():
    table = Table()
    table.place(1, 5, 2)
    view = table.view(table.banker)
    assert (view["prize_chips"], view["prize_rank"], view["phase"]) == ([1, 5, 2, 0], [0] * 4, PLACING)
    assert (view["fund"], view["prizes_left"]) == (60 - 8, 20 - 3)
    assert table.attending() == [table.banker]


def test_three_cards_each_are_dealt_one_at_a_time_from_the_first_seat():
    table = Table(f"{LOW_SIX} 8C 9C 10C", NO_MATCH, first_seat=2, players=3)
    table.place(3, 3, 3, 3)
    assert [table.face_up(seat) for seat in (2, 0, 1)] == [
        {"2C", "5C", "8C"},
        {"3C", "6C", "9C"},
        {"4C", "7C", "10C"},
    ]


def test_the_first_seat_moves_left_each_round():
    table = Table(f"{LOW_SIX} 8C 9C 10C JC", f"{NO_MATCH} KC KD KH KS", first_seat=2, players=3)
    play_rounds(table, 2)
    assert "JC" in table.face_up(0)
    assert table.view()["leader"] == 0


def test_a_new_card_of_a_prizes_rank_wins_its_chips_and_leaves_the_game():
    table = two_players(LOW_SIX, "AC 5H AD 2S")
    table.place(1, 4, 1, 2)
    view = table.view()
    assert table.metric("chips") == [2, 4, -6]
    assert (table.face_up(0), table.face_up(1)) == ({"4C", "6C"}, {"3C", "7C"})
    assert (view["prize_rank"], view["prize_seat"]) == ([13, 4, 13, 1], [0, 2, 0, 1])
    assert view["prize_paid"] == [0, 1, 0, 1]


def test_each_card_that_won_nothing_is_fined_once():
    table = two_players(f"{LOW_SIX} 8C 9C 10C JC QC 2D", "2H AD AH AS KC KD KH KS", fine=2)
    table.place(5, 1, 1, 1)
    assert table.view()["chips"] == [5 - 4, -6]
    table.play("wait")
    table.place(3, 3, 3, 3)
    assert table.view()["chips"] == [5 - 4 - 6, -12]


def test_a_face_up_card_matches_a_later_prize_for_nothing():
    table = two_players(f"{LOW_SIX} 8C 9C 10C JC QC 8D", f"{NO_MATCH} 3H KD KH KS")
    play_rounds(table, 2)
    assert "3C" not in table.face_up(1)
    assert table.metric("chips") == [0, 0, 0]
    assert (table.view()["prize_seat"][0], table.view()["prize_paid"][0]) == (2, 0)


def test_new_cards_claim_before_face_up_ones():
    # Seat 1 is first in round two and has a 3 face up, but seat 0 is dealt a new one.
    table = two_players(f"{LOW_SIX} 8C 3D 10C JC QC 8D", f"{NO_MATCH} 3H KD KH KS")
    play_rounds(table, 2)
    assert table.view()["chips"] == [3, 0]
    assert "3C" in table.face_up(1)


@pytest.mark.parametrize("first_seat", range(3))
def test_a_prize_goes_to_one_card_from_the_first_seat_leftward(first_seat):
    table = Table("2C 9S 9C 3C 4C 5C 6C 7C 8C", "9H AC AD AH", first_seat, players=3, ante=0, fine=0)
    table.place(3, 3, 3, 3)
    assert table.view(first_seat)["chips"] == [0, 3, 0]


def test_the_lowest_suit_claims_first():
    table = two_players("9S 2C 9D 3C 9H 4C", "9C AC AD AH")
    table.place(3, 3, 3, 3)
    assert table.face_up(0) == {"9H", "9S"}


def test_prizes_are_claimed_in_the_order_laid():
    table = two_players("9S 9D 2C 3C 4C 5C", "9C 9H 9S AC")
    table.place(1, 4, 5, 3)
    assert table.view()["chips"] == [1, 4]


def test_an_unclaimed_prize_is_discarded_and_its_chips_return():
    table = two_players(f"{LOW_SIX} AC AD AH AS 8C 9C", f"{NO_MATCH} KC KD KH KS")
    play_rounds(table, 2)
    assert table.metric("chips") == [0, 0, 0]
    assert table.view()["holding"] == [6, 6]


@pytest.mark.parametrize(
    ("players", "rounds", "last"), [(2, 9, 4), (3, 6, 7), (4, 5, 4), (5, 4, 7), (6, 3, 16)]
)
def test_the_last_round_deals_what_is_left(players, rounds, last):
    table = Table(players=players)
    play_rounds(table, rounds - 1)
    before = sum(table.view()["holding"])
    table.play("wait")
    table.place(3, 3, 3, 3)
    view = table.view()
    assert sum(view["holding"]) + sum(map(bool, view["prize_seat"])) == before + last
    assert (view["fund"], view["prizes_left"]) == (0, 0)


def test_every_round_ends_with_one_observation_and_then_hands_are_picked_up():
    table = Table(first_seat=3)
    for _ in range(5):
        table.place(3, 3, 3, 3)
        assert (table.view()["phase"], table.attending()) == (ROUND_SHOWN, [0, 1, 2, 3, 4])
        assert [table.legal(seat) for seat in range(5)] == [["wait"]] * 5
        shown = [table.face_up(seat) for seat in range(4)]
        assert not table.hand(0)
        table.play("wait")
    assert [table.hand(seat) for seat in range(5)] == [*shown, set()]
    assert (table.view()["phase"], table.attending()) == (LEADING, [3])
    assert not any(table.view()["table"])


def test_a_player_whose_every_card_is_matched_leaves_the_other_to_lose_at_once():
    ranks = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
    lucky, unlucky = ([rank + suit for rank in ranks for suit in suits] for suits in ("CD", "HS"))
    dealer, banker = [], []
    for number in range(8):
        mine, theirs = lucky[3 * number : 3 * number + 3], unlucky[::-1][3 * number : 3 * number + 3]
        pairs = zip(mine, theirs, strict=True) if number % 2 == 0 else zip(theirs, mine, strict=True)
        dealer += [card for pair in pairs for card in pair]
        banker += [*mine, unlucky[number]]
    table = two_players(" ".join([*dealer, "AC 2H AD 2S"]), " ".join([*banker, "AC AD"]))
    play_rounds(table, 9)
    table.play("wait")
    assert (table.view()["phase"], table.metric("lost")) == (OVER, [0, 1, 0])


def test_the_mask_keeps_the_fund_spendable():
    lavish, mean = Table(players=6), Table(players=6)  # 36 chips for 12 prizes.
    for table, chips in ((lavish, 5), (mean, 1)):
        table.place(*[chips] * 4)
        table.play("wait")
        table.place(chips, 3)
    assert lavish.legal(6) == ["place 1", "place 2", "place 3"]
    assert mean.legal(6) == ["place 3", "place 4", "place 5"]


def test_the_bank_may_go_below_zero_and_the_banker_earns_its_change_over_the_fund():
    table = two_players(LOW_SIX, "2H 3H 4H AC", fine=1, ante=1)
    table.place(5, 5, 5, 1)
    assert table.metric("chips")[2] == 2 + 3 - 15
    assert table.returns == pytest.approx([0, 0, -10 / 108])


def test_chips_as_a_reward_count_the_ante_the_prizes_and_the_fines():
    table = two_players(LOW_SIX, "2H AC AD AH", fine=1, ante=10, reward="chips")
    table.place(5, 1, 1, 1)
    assert table.returns[:2].tolist() == [-10 + 5 - 2, -10 - 3]


def test_a_player_counts_seats_from_their_own_and_the_banker_from_player_0():
    table = Table(f"{LOW_SIX} 8C 9C 10C", "3H AC AD AH", players=3)
    table.place(3, 3, 3, 3)
    assert [table.view(seat)["holding"] for seat in range(4)] == [[3, 2, 3], [2, 3, 3], [3, 3, 2], [3, 2, 3]]
    assert [table.view(seat)["table"][0] for seat in range(4)] == [1, 3, 2, 1]
    assert [table.view(seat)["prize_seat"][0] for seat in range(4)] == [2, 1, 3, 2]


def test_the_text_tells_a_round():
    table = two_players(LOW_SIX, "AC 5H AD 2S", ante=10, fine=1)
    table.place(1, 4, 1, 2)
    view = {name: values[0] for name, values in table.batch.view(0).items()}
    assert as_text(table.variant.options, view, 0).splitlines() == [
        "prizes: A for 1 unclaimed, 5 for 4 won by seat +1, A for 1 unclaimed, 2 for 2 won by you",
        "     you | chips -10 | cards  2 4C 6C",
        " seat +1 | chips  -8 | cards  2 3C 7C",
        "end of the round | first seat: you | fund 100 | prizes left 32 | bank 18",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mean_prize": 6}, "mean_prize, with max_prize=5, got 6"),
        ({"max_prize": 2}, "mean_prize, with max_prize=2, got 3"),
        ({"players": 7}, "players got 7"),
        ({"banker": "lowest"}, "banker got 'lowest'; it takes one of random, even, expert"),
        ({"opponents": "even"}, "opponents got 'even'; it takes one of random, lowest, expert"),
        ({"role": "banker", "banker": "expert"}, "banker got 'expert', but the learner banks"),
        ({"role": "banker", "opponents": ["lowest"] * 3}, "one for each of the 4"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        describe("CardLottery", **options)
