import gymnasium as gym
import numpy as np
import pytest

from card_envs.games.concentration.constants import FACE_DOWN, FIRST_CARD, MISSED, TAKEN
from support.concentration_table import BOARD, ID, Table


def test_the_cards_start_face_down():
    assert Table().view() == {"status": [0] * 8, "face": [0] * 8, "pairs": [0], "mover": 0, "turns_left": 16}


def test_the_first_card_stays_up_and_cannot_be_turned_again():
    table = Table()
    assert table.turn(2) == [0]
    assert (table.view()["status"][2], table.view()["face"]) == (FIRST_CARD, [0, 0, 2, 0, 0, 0, 0, 0])
    assert table.legal() == [0, 1, 3, 4, 5, 6, 7]


def test_two_of_a_rank_are_a_pair_that_the_mover_keeps():
    table = Table()
    assert table.turn(0, 4) == [1 / 4]
    view = table.view()
    assert (view["status"][0], view["status"][4], view["pairs"], view["turns_left"]) == (
        TAKEN,
        TAKEN,
        [1],
        15,
    )
    assert table.legal() == [1, 2, 3, 5, 6, 7]


def test_a_miss_alone_costs_one_part_of_the_turn_limit():
    assert Table(max_turns=10).turn(0, 2) == [-1 / 10]


@pytest.mark.parametrize(("second", "shown", "after"), [(2, MISSED, FACE_DOWN), (1, TAKEN, TAKEN)])
def test_a_finished_turn_is_one_observation_and_the_next_card_hides_it(second, shown, after):
    table = Table()
    table.turn(0, second)
    assert (table.view()["status"][0], np.flatnonzero(table.view()["face"]).tolist()) == (shown, [0, second])
    table.turn(7)
    assert (table.view()["status"][0], np.flatnonzero(table.view()["face"]).tolist()) == (after, [7])


def test_a_card_just_missed_may_be_turned_at_once():
    table = Table()
    table.turn(0, 2, 2)
    assert (table.view()["status"][:3], table.view()["face"][:3]) == ([FACE_DOWN, 0, FIRST_CARD], [0, 0, 2])


def test_recall_keeps_seen_cards_in_view_and_no_others():
    table = Table(recall=True)
    table.turn(0, 2, 4, 5, 7)
    assert table.view()["face"] == [1, 0, 2, 0, 1, 1, 0, 2]


@pytest.mark.parametrize(
    ("match", "partners"), [("rank", [1, 4, 5]), ("rank_color", [1]), ("color", [1, 2, 3])]
)
def test_match_says_what_a_pair_shares(match, partners):
    assert [slot for slot in range(1, 8) if Table(match=match).turn(0, slot)[0] > 0] == partners


@pytest.mark.parametrize(
    ("options", "faces"),
    [
        ({"match": "rank"}, [1, 1, 2, 2, 1, 1, 2, 2]),
        ({"match": "color"}, [1, 1, 1, 1, 2, 2, 2, 2]),
        ({"match": "rank_color"}, [1, 1, 3, 3, 2, 2, 4, 4]),
        ({"match": "card", "decks": 2}, [1, 4, 5, 8, 2, 3, 6, 7]),
    ],
)
def test_faces_are_numbered_from_one_without_a_gap(options, faces):
    for slot, face in enumerate(faces):
        table = Table(**options)
        table.turn(slot)
        assert table.view()["face"][slot] == face


def test_two_decks_hold_each_card_twice():
    table = Table(deck=["3H", "3H"], decks=2, match="rank_color")
    assert table.turn(0, 1) == [1 / 8]
    assert len(table.view()["status"]) == 16


def test_a_pair_earns_another_turn_and_a_miss_passes_it_left():
    table = Table(players=3, first_seat=2)
    table.turn(0, 1)
    assert table.view()["mover"] == 2
    table.turn(2, 4)
    assert [table.view(seat)["mover"] for seat in range(3)] == [0, 2, 1]
    assert [table.view(seat)["pairs"] for seat in range(3)] == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]
    assert table.legal(1) == table.legal(2) == [8]


def test_in_company_a_pair_is_paid_for_by_the_others_and_a_miss_is_free():
    table = Table(players=3, first_seat=1)
    assert table.turn(0, 1) == [-1 / 8, 1 / 4, -1 / 8]
    assert table.turn(2, 4) == [0, 0, 0]


def test_others_attend_each_finished_turn_and_not_its_first_card():
    table, attends = Table(players=2), []
    for slot in (0, 1, 2, 4):
        table.turn(slot)
        attends.append([info["attends"] for info in table.infos.values()])
    assert attends == [[True, False], [True, True], [True, False], [True, True]]


def test_most_cards_wins():
    table = Table(players=2)
    table.turn(0, 1, 2, 4, 2, 3, 4, 5, 6, 7)
    assert all(table.over.values())
    assert [[info[key] for key in ("turns", "pairs", "cleared", "won")] for info in table.infos.values()] == [
        [5, 1, 1, 0],
        [5, 3, 1, 1],
    ]


def test_a_tie_shares_the_win():
    table = Table(players=2)
    table.turn(0, 1, 2, 3, 4, 6, 4, 5, 6, 7)
    assert [info["won"] for info in table.infos.values()] == [0.5, 0.5]


def test_the_turn_limit_terminates_the_game():
    table = Table(max_turns=2)
    table.turn(0, 1, 2, 4)
    assert table.over == {"player_0": True}
    assert [table.infos["player_0"][key] for key in ("turns", "pairs", "cleared", "won")] == [2, 1, 0, 0]


def test_the_first_seat_and_the_layout_are_drawn_evenly():
    envs = gym.make_vec(ID, 24_000, ranks=2, players=3, encoding="tokens")
    movers = envs.decode(envs.reset(seed=0)[0])["mover"]
    assert np.bincount(movers) == pytest.approx([8000] * 3, abs=300)
    for slot in range(8):
        assert np.unique(envs.batch.states["cards"][:, slot], return_counts=True)[1] == pytest.approx(
            [3000] * 8, abs=210
        )


def test_a_reset_never_advances_and_skipped_rewards_are_summed():
    env = gym.make(ID, ranks=2, players=2, opponents="greedy")
    observation, info = env.reset(seed=0, options={"decks": [BOARD], "first_seat": 1})
    assert (env.unwrapped.decode(observation)["turns_left"], info["action_mask"].tolist()) == (
        16,
        [0] * 8 + [1],
    )
    total, terminated = 0, False
    while not terminated:
        observation, reward, terminated, _, _ = env.step(8)
        total += reward
    mine, theirs = env.unwrapped.decode(observation)["pairs"]
    assert total == pytest.approx((mine - theirs) / 4)
