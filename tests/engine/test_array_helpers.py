"""The helpers that are compiled to the C library's routines or to vectors, against numpy."""

import os
import platform
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from card_envs.authoring import DECK_SIZE, cards_marked, mark_cards
from card_envs.engine.helpers.arrays import clear_rows, clear_start, copy_rows


@numba.njit
def mark_and_read(places, cards, value):
    mark_cards(places, cards, value)
    return cards_marked(places, value)


@numba.njit
def move_rows(target, source, start, stop):
    copy_rows(target, source, start, stop)
    clear_rows(source, start, stop)


@numba.njit
def clear_first(values, count):
    clear_start(values, count)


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


COMPILE_ALONE = """
import numba
from card_envs.authoring import cards_marked, mark_cards

def mark_and_read(places, cards, value):
    mark_cards(places, cards, value)
    return cards_marked(places, value)

numba.njit([f"int64(int{bits}[::1], int64, int64)" for bits in (8, 16, 64)])(mark_and_read)
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names x86 processors")
@pytest.mark.parametrize("processor", ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"])
def test_sets_of_cards_compile_for_every_width_of_vector(processor):
    environment = os.environ | {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    done = subprocess.run([sys.executable, "-c", COMPILE_ALONE], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@both_ways(clear_first)
@given(count=st.integers(0, 100), kind=st.sampled_from([np.int8, np.int16, np.float64]))
def test_clearing_the_start_of_an_array_goes_no_further_than_the_count_or_64_bytes(run, count, kind):
    values = np.ones(128, kind)
    run(values, count)
    assert not values[:count].any() and values[max(count, 64 // values.itemsize) :].all()


@both_ways(move_rows)
@pytest.mark.parametrize("width", [5, 3])
def test_only_the_rows_asked_for_are_copied_and_cleared(run, width):
    original = np.arange(1, 31, dtype=np.int16).reshape(6, 5)
    target, source = np.full((6, width), -1, np.int16), original.copy()
    run(target, source, 1, 4)
    is_moved = np.isin(np.arange(6), [1, 2, 3])[:, None]
    assert target.tolist() == np.where(is_moved, original[:, :width], -1).tolist()
    assert source.tolist() == np.where(is_moved, 0, original).tolist()
