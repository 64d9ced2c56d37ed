"""The event view, the study drill and identical pairs."""

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs import InputError
from card_experiments import evaluate
from support.concentration_table import BOARD, Table

STUDY = "CardEnvs/ConcentrationStudy-v0"


def event(table, seat=0):
    view = table.view(seat)
    return view["slot"], view["face"], view["outcome"]


def wait(table):
    table.observations, rewards, *_ = table.env.step({})
    assert not any(rewards.values())


def test_each_turned_card_is_one_event():
    table = Table(view="events")
    assert table.view() == {"slot": 0, "face": 0, "outcome": 0, "pairs": [0], "mover": 0, "turns_left": 16}
    events = []
    for slot in (2, 0, 4, 1):
        table.turn(slot)
        events.append(event(table))
    assert events == [(3, 2, 2), (1, 1, 3), (5, 1, 2), (2, 1, 1)]
    assert table.legal() == [0, 2, 3, 5, 6, 7]


def test_every_seat_sees_every_card_of_every_turn():
    table = Table(view="events", players=3)
    table.turn(2)
    assert [event(table, seat) for seat in range(3)] == [(3, 2, 2)] * 3
    assert all(info["attends"] for info in table.infos.values()) and table.legal(1) == [8]


def test_recall_marks_cards_that_were_seen_and_the_partners_of_the_one_that_is_up():
    table = Table(view="events", recall=True)
    table.turn(0, 2)
    assert table.view()["seen"] == [1, 0, 1, 0, 0, 0, 0, 0]
    table.turn(4)
    assert table.view()["seen"] == [2, 0, 1, 0, 1, 0, 0, 0]
    table.turn(0)
    assert table.view()["seen"] == [0, 0, 1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(("decoys", "outcome"), [(False, 0), (True, 5)])
def test_a_study_shows_each_card_once_then_comes_the_delay_then_play(decoys, outcome):
    table, events = Table(view="events", study=True, delay=3, decoys=decoys), []
    for _ in range(8 + 3):
        assert table.legal() == [8]
        events.append(event(table))
        wait(table)
    assert sorted(events[:8]) == [(1 + slot, 1 + (card[0] == "3"), 4) for slot, card in enumerate(BOARD)]
    assert [(slot > 0, face > 0, kind) for slot, face, kind in events[8:]] == [(decoys, decoys, outcome)] * 3
    assert event(table) == (0, 0, 0) and table.legal() == list(range(8)) and table.view()["turns_left"] == 4


def test_the_board_view_marks_the_studied_card_and_the_decoy():
    table, marks = Table(study=True, delay=1, decoys=True), []
    for _ in range(10):
        view = table.view()
        assert np.array_equal(np.nonzero(view["status"]), np.nonzero(view["face"]))
        marks.append([status for status in view["status"] if status])
        wait(table) if table.legal() == [8] else None
    assert marks == [[4]] * 8 + [[5], []]


def test_the_order_of_study_and_the_decoys_tell_nothing_of_the_deal():
    envs = gym.make_vec(STUDY, 16_000, ranks=2, delay=1, decoys=True, encoding="tokens")
    steps = [envs.reset(seed=0, options={"decks": [BOARD]})[0]]
    steps += [envs.step(np.full(16_000, 8))[0] for _ in range(8)]
    view = envs.decode(np.array(steps))
    for slots in view["slot"]:
        assert np.bincount(slots)[1:] == pytest.approx([2000] * 8, abs=170)
    decoys = np.bincount(4 * (view["slot"][8] - 1) + view["face"][8] - 1)
    assert decoys == pytest.approx([500] * 32, abs=90)


def test_only_identical_cards_match_by_card():
    table = Table(deck=["2C", "2S", "2C"], ranks=1, decks=2, match="card")
    assert (table.turn(0, 1), table.turn(0, 2)) == ([-1 / 16], [1 / 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"match": "card"}, "needs decks=2"),
        ({"ranks": 1}, "option ranks got 1"),
        ({"delay": 1}, "needs study=True"),
        ({"decoys": True}, "needs study=True"),
        ({"study": True, "delay": 4097}, r"0\.\.4096"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gym.make("CardEnvs/Concentration-v0", **options)


@pytest.mark.parametrize("player", ["expert", "greedy", "forgetful-104"])
@pytest.mark.parametrize("view", ["events", "board"])
def test_a_flawless_memory_returns_exactly_one_whatever_the_decoys(player, view):
    options = {"match": "card", "decks": 2, "delay": 40, "decoys": True, "view": view}
    assert evaluate(player, STUDY, 20, **options)["return"] == pytest.approx({"mean": 1, "low": 1, "high": 1})
    assert card_envs.optimum(STUDY, **options) == {"turns": 52}


@pytest.mark.parametrize("player", ["expert", "forgetful-0", "forgetful-3"])
@pytest.mark.parametrize(
    "options", [{}, {"players": 2, "opponents": "forgetful-2"}, {"study": True, "delay": 5, "decoys": True}]
)
def test_a_scripted_player_plays_the_same_games_in_both_views(player, options):
    board, events = (
        evaluate(player, "ConcentrationSmall", 200, view=view, **options) for view in ("board", "events")
    )
    assert (board["return"], board["metrics"]) == (events["return"], events["metrics"])
