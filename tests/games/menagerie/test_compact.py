"""What the compact text says of a window, against what the table counted."""

import re
from collections import Counter

import numpy as np
import pytest

import card_envs
from card_experiments.studies.tokens import experts_chat

COUNTERS = ("races_won", "races_lost", "wrong_names", "false_calls")
SEAT = r"([Yy]ou|[Pp]layer \d+|[Aa] rival)"
CLAIMS = {
    rf"{SEAT} called with no match": ["false_calls"],
    rf"{SEAT} called a wrong name": ["wrong_names"],
    rf"{SEAT} called first, and won \d+ cards? from {SEAT}": ["races_won", "races_lost"],
}


@pytest.mark.parametrize(
    "options", [{"opponents": "child"}, {"players": 6, "ranks": 5}, {"players": 3}], ids=str
)
def test_every_reason_that_is_given_is_true_and_most_losses_have_one(options):
    env, random, told = (
        card_envs.make_text("Menagerie", style="compact", **options),
        np.random.default_rng(0),
        Counter(),
    )
    table = env.env.unwrapped.batch.states
    for seed in range(12):
        info = env.reset(seed=seed)[1]
        while moves := info["legal_moves"]:
            before = table[0].copy()
            text, *_, info = env.step(
                "pass" if "pass" in moves and random.random() < 0.95 else random.choice(moves)
            )
            added = {name: table[0][name] - before[name] for name in COUNTERS}
            for claim, counters in CLAIMS.items():
                for found in re.finditer(claim, text):
                    told[counters[0]] += 1
                    for seat, counter in zip(found.groups(), counters, strict=True):
                        assert "rival" in seat or added[counter][int(seat[7:] or 0)] == 1, text
            told["open"] += text.count("changed hands") + text.count("in a race.")
            assert (table[0]["held"] == before["held"]).all() or re.search("won|lost|changed hands", text)
    assert min(told[name] for name in ("false_calls", "wrong_names", "races_won")) > 0
    assert told["open"] < 0.25 * told.total()


def test_a_reader_answers_once_for_a_card_and_never_sees_it_blurred():
    chat = experts_chat("Menagerie", "compact", 0, max_flips=48)
    assert len(chat) == 2 * (1 + 48) and "wait" not in chat
    env = card_envs.make_text("Menagerie", style="compact", names="dealt")
    env.reset(seed=0)
    for _ in range(5):
        assert env.env.unwrapped.batch.states["tick"] == 6
        env.step("pass")
    assert env.step("wait")[4]["illegal_action"]


def test_where_a_card_never_gets_plain_it_chooses_when_to_answer():
    env = card_envs.make_text("MenagerieRace", style="compact", races=1)
    texts, info = [], env.reset(seed=0)[1]
    while info["legal_moves"]:
        assert info["legal_moves"] == ("call", "pass", "wait")
        text, *_, info = env.step("wait")
        texts.append(text)
    assert len(texts) > 1 and texts[-1].startswith("Time ran out")
