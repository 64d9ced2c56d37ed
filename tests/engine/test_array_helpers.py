"""The helpers that are compiled to the C library's routines or to vectors, against numpy."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from card_envs.authoring import DECK_SIZE, cards_marked, mark_cards
from card_envs.engine.helpers.arrays import clear_rows, copy_rows


@numba.njit
def mark_and_read(places, cards, value):
    mark_cards(places, cards, value)
    return cards_marked(places, value)


@numba.njit
def move_rows(target, source, start, stop):
    copy_rows(target, source, start, stop)
    clear_rows(source, start, stop)


def both_ways(kernel):
    return pytest.mark.parametrize(
        "run", [kernel, getattr(kernel, "py_func", kernel)], ids=["compiled", "plain"]
    )


@both_ways(mark_and_read)
@given(cards=st.sets(st.integers(0, DECK_SIZE - 1)), kind=st.sampled_from([np.int8, np.int16, np.int64]))
def test_a_set_of_cards_is_written_at_its_places_alone_and_read_back(run, cards, kind):
    places, as_bits = np.full(DECK_SIZE + 20, 3, kind), sum(1 << card for card in cards)
    places[DECK_SIZE] = 7
    expected = np.where(np.isin(np.arange(len(places)), list(cards)), 7, places)
    assert run(places, as_bits, 7) == as_bits
    assert places.tolist() == expected.tolist()


@both_ways(move_rows)
@pytest.mark.parametrize("width", [5, 3])
def test_only_the_rows_asked_for_are_copied_and_cleared(run, width):
    original = np.arange(1, 31, dtype=np.int16).reshape(6, 5)
    target, source = np.full((6, width), -1, np.int16), original.copy()
    run(target, source, 1, 4)
    is_moved = np.isin(np.arange(6), [1, 2, 3])[:, None]
    assert target.tolist() == np.where(is_moved, original[:, :width], -1).tolist()
    assert source.tolist() == np.where(is_moved, 0, original).tolist()
