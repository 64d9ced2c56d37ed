"""Swaps after the study, shown or not."""

import itertools
import re

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs import InputError
from card_envs.games.concentration.constants import DECOY, STUDIED, SWAPPED
from card_envs.games.concentration.drawing import shots
from card_envs.rendering.artist import Artist
from card_envs.rendering.scene import Scene
from card_experiments import evaluate
from support.concentration_table import ID, Table, scripted_returns

OVERWRITE, SWAPS = "CardEnvs/ConcentrationOverwrite-v0", "CardEnvs/ConcentrationSwaps-v0"
FACES = [1, 1, 3, 3, 2, 2, 4, 4]  # Of the stacked board, by rank and colour.


def stacked(**options):
    return Table(study=True, match="rank_color", **options)


def after_swap(faces, one, other):
    faces = list(faces)
    faces[one], faces[other] = faces[other], faces[one]
    return faces


def assert_it_lies_so(table, faces):
    for face in range(1, 5):
        assert table.turn(*(slot for slot in range(8) if faces[slot] == face)) == [1 / 4]


def test_a_swap_is_one_step_with_two_slots_and_no_face_between_the_study_and_the_delay():
    table, faces = stacked(view="events", swaps=5, delay=2, decoys=True), FACES
    views = table.watch()
    assert [view["outcome"] for view in views] == [STUDIED] * 8 + [SWAPPED] * 5 + [DECOY] * 2
    assert [view["other"] for view in (*views[:8], *views[13:], table.view())] == [0] * 11
    for view in views[8:13]:
        assert view["face"] == 0 and view["slot"] != view["other"]
        faces = after_swap(faces, view["slot"] - 1, view["other"] - 1)
    assert faces != FACES
    assert_it_lies_so(table, faces)


def test_a_shown_swap_is_two_steps_of_study_one_for_each_card_in_its_new_place():
    table, faces = stacked(view="events", swaps=5, swaps_shown=True), FACES
    views = table.watch()
    assert [view["outcome"] for view in views] == [STUDIED] * 18 and "other" not in views[0]
    for one, other in zip(views[8::2], views[9::2], strict=True):
        faces = after_swap(faces, one["slot"] - 1, other["slot"] - 1)
        assert (one["face"], other["face"]) == (faces[one["slot"] - 1], faces[other["slot"] - 1])
    assert faces != FACES
    assert_it_lies_so(table, faces)


@pytest.mark.parametrize("recall", [False, True])
def test_the_board_marks_both_slots_and_recall_follows_the_cards(recall):
    table, faces = stacked(swaps=5, recall=recall), FACES
    for view in table.watch()[8:]:
        assert sorted(view["status"]) == [0] * 6 + [SWAPPED] * 2
        faces = after_swap(faces, *np.flatnonzero(view["status"]))
        assert view["face"] == (faces if recall else [0] * 8)
    assert_it_lies_so(table, faces)


@pytest.mark.parametrize("shown", [False, True])
def test_recall_marks_the_partner_in_its_new_place(shown):
    table = stacked(view="events", swaps=9, swaps_shown=shown, recall=True)
    table.watch()
    cards = table.env.true_state()["cards"]
    table.turn(0)
    assert table.view()["seen"] == [1, *(1 + (cards[1:] == cards[0]))]


def test_any_two_cards_are_as_likely_to_swap_and_an_empty_slot_never_does():
    envs = gym.make_vec(SWAPS, 12_000, ranks=2, cards=4, encoding="tokens")
    envs.reset(seed=0, options={"decks": [["2C", "3C", "3S", "2S"]]})
    view = envs.decode([envs.step(np.full(12_000, 8))[0] for _ in range(4)][-1])
    counts = np.bincount(8 * (view["slot"] - 1) + view["other"] - 1, minlength=64).reshape(8, 8)
    assert counts == pytest.approx(np.pad(1000 * (1 - np.eye(4)), (0, 4)), abs=110)


def partners_of_slot_0(faces):
    return 1 + (faces[:, 1:] == faces[:, :1]).argmax(axis=1)


@pytest.mark.parametrize(
    ("missed", "chance"),
    [([], 1), ([0], 1 / 2), ([15], 1 / 2), (range(11), 1 / 3), (range(5, 16), 1 / 3), (range(16), 1 / 3)],
    ids=str,
)
def test_every_unseen_swap_is_needed_to_find_a_partner(missed, chance):
    """So neither the last few swaps, nor the study and the parity of their number, give the answer away.

    The guess is the best one, given the other swaps and the face of the first card.
    """
    envs, tables = gym.make_vec(SWAPS, 6000, encoding="tokens"), np.arange(6000)
    view, faces = envs.decode(envs.reset(seed=0)[0]), np.zeros((6000, 4), int)
    for step in range(4 + 16):
        slot, other = view["slot"] - 1, view["other"] - 1
        if step < 4:
            faces[tables, slot] = view["face"]
        elif step - 4 not in missed:
            faces[tables, slot], faces[tables, other] = faces[tables, other], faces[tables, slot]
        view = envs.decode(envs.step(np.full(6000, 4))[0])
    cards, cases = envs.true_state()["cards"], np.zeros((2,) * 5 + (4,))
    np.add.at(cases, (*(faces - 1).T, cards[:, 0], partners_of_slot_0(cards)), 1)
    assert cases.max(axis=-1).sum() / 6000 == pytest.approx(chance, abs=0.035)


def test_the_study_alone_tells_nothing_after_the_shown_swaps():
    envs = gym.make_vec(OVERWRITE, 7000, encoding="tokens")
    envs.reset(seed=0, options={"decks": [["2C", "2S"]]})
    for _ in range(8 + 64):
        masks = envs.step(np.full(7000, 8))[-1]["action_mask"]
    assert (masks == [1] * 8 + [0]).all()
    assert np.bincount(partners_of_slot_0(envs.true_state()["cards"]))[1:] == pytest.approx(
        [1000] * 7, abs=110
    )


@pytest.mark.parametrize("env_id", [OVERWRITE, SWAPS])
@pytest.mark.parametrize("view", ["events", "board"])
def test_a_flawless_memory_returns_exactly_one(env_id, view):
    options = {"view": view, "ranks": 4, "cards": 12, "delay": 3, "decoys": True}
    for player in ("expert", "greedy", "forgetful-12"):
        assert scripted_returns(env_id, 30, player, **options) == pytest.approx(1)
    assert scripted_returns(env_id, 30, recall=True, **options) == pytest.approx(1)


@pytest.mark.parametrize("env_id", [OVERWRITE, SWAPS])
def test_the_most_swaps_on_the_largest_board(env_id):
    assert scripted_returns(env_id, 2, ranks=13, decks=2, match="card", swaps=4096) == pytest.approx(1)


@pytest.mark.parametrize("env_id", [OVERWRITE, SWAPS])
def test_a_forgetful_player_plays_the_same_games_in_both_views(env_id):
    board, events = (
        scripted_returns(env_id, 100, "forgetful-3", ranks=2, view=v) for v in ("board", "events")
    )
    assert np.array_equal(board, events) and 0 < (board < 1).mean() < 1


def test_unseen_swaps_cost_a_forgetful_player_nothing():
    with_swaps, without = (scripted_returns(SWAPS, 4000, "forgetful-4", ranks=2, swaps=n) for n in (16, 0))
    assert with_swaps.mean() == pytest.approx(without.mean(), abs=0.03)


def test_on_four_cards_a_memory_of_the_play_alone_scores_two_fifths():
    """It guesses the first pair with chance 1/3, and after a miss takes the next. `random` returns -1/9."""

    class Late:
        def predict(self, observations, state, episode_start, deterministic, action_masks):
            is_study = action_masks[:, -1].astype(bool)
            return greedy.predict(observations, state, is_study | episode_start, action_masks=action_masks)

    greedy = card_envs.scripted("greedy", SWAPS)
    greedy.set_random_seed(0)
    score = evaluate(Late(), SWAPS, 3000, swaps=16)["score"]
    assert score["mean"] == pytest.approx(0.4, abs=0.04)


def test_a_redeal_keeps_the_swaps_that_were_seen_and_draws_the_rest_afresh():
    env, envs = gym.make(SWAPS).unwrapped, gym.make_vec(SWAPS, 600)
    env.reset(seed=0)
    for _ in range(10):
        env.step(4)
    envs.set_state(env.get_state())
    envs.redeal(0)
    assert (envs.true_state()["cards"] == env.true_state()["cards"]).all()
    view = envs.decode(envs.step(np.full(600, 4))[0])
    assert np.unique(4 * view["slot"] + view["other"]).size == 12


def test_a_redeal_in_the_middle_of_a_shown_swap_draws_where_the_card_came_from():
    env, envs = gym.make(OVERWRITE).unwrapped, gym.make_vec(OVERWRITE, 2000)
    env.reset(seed=1)
    before = env.true_state()["cards"]
    view = env.decode([env.step(8)[0] for _ in range(8)][-1])
    slot, sources = view["slot"] - 1, np.flatnonzero(before == view["face"] - 1)
    assert slot not in sources
    envs.set_state(env.get_state())
    envs.redeal(0)
    cards, after = envs.true_state()["cards"], envs.decode(envs.step(np.full(2000, 8))[0])
    assert np.bincount(after["slot"] - 1, minlength=8)[sources] == pytest.approx([1000] * 2, abs=80)
    assert cards.tolist() == [after_swap(before, slot, source - 1) for source in after["slot"]]


@pytest.mark.parametrize("view", ["events", "board"])
@pytest.mark.parametrize("env_id", [OVERWRITE, SWAPS])
def test_the_words_alone_say_where_every_card_lies(env_id, view):
    env, faces = card_envs.make_text(env_id, view=view, ranks=2), {}
    for line in env.reset(seed=0)[0].splitlines():
        if studied := re.fullmatch(r"Study: slot (\d) shows (.*)\.", line):
            faces[studied[1]] = studied[2]
        if swap := re.fullmatch(r"Swap: the cards in slots (\d) and (\d) change places\.", line):
            faces[swap[1]], faces[swap[2]] = faces[swap[2]], faces[swap[1]]
    assert "two cards change places" in env.rules
    assert sum(env.step(slot)[1] for slot in sorted(faces, key=faces.get)[:-1]) == 1


@pytest.mark.parametrize("view", ["events", "board"])
def test_a_person_can_tell_each_swap_from_the_one_before(view):
    table = Table(deck=[], ranks=1, match="rank_color", study=True, swaps=16, view=view)
    views = [{name: np.array(value) for name, value in each.items()} for each in table.watch()[3:]]
    artist, options, mask = Artist(table.env.variant), table.env.variant.options, np.eye(5, dtype=np.int8)[4]
    scenes = [Scene(options, now, 0, ["You"], before, mask) for before, now in itertools.pairwise(views)]
    pictures = [artist.draw(shot.scene).pixels() for scene in scenes for shot in shots(scene)]
    assert len(pictures) > 16 and not any(np.array_equal(*pair) for pair in itertools.pairwise(pictures))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"swaps": 1}, "needs study=True"),
        ({"swaps_shown": True}, "needs study=True"),
        ({"study": True, "swaps": 4097}, r"0\.\.4096"),
        ({"ranks": 1, "match": "color"}, "option ranks got 1"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(ID, **options)
