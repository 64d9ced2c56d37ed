"""The best rule for when to call, and the player who follows it."""

import json

import gymnasium as gym
import numpy as np
import pytest

from card_envs.games.menagerie import stopping
from card_envs.games.menagerie.options import NAMES, PLAY, WAIT, MenagerieOptions
from card_experiments import analyse
from card_experiments.studies.menagerie.stopping import window_value, window_values
from support.doc_tables import ROOT

OPTIONS = MenagerieOptions()


@pytest.mark.parametrize("tick", [2, 5])
def test_the_models_chance_of_winning_a_race_is_the_games(tick):
    """The learner is crocodile. Seat 3 shows a king, and then the learner turns another."""
    envs = gym.make_vec("CardEnvs/Menagerie-v0", 3000, recall=True, max_flips=2)
    observations, info = envs.reset(seed=0, options={"decks": [["KC", "KD"]], "first_seat": 3})
    own, (leads, won), live = NAMES.index("crocodile"), np.zeros((2, 3000)), np.ones(3000, bool)
    while live.any():
        view = envs.decode(observations)
        rival = view["name"][:, 3] - 1
        calls = live & (view["flips_left"] == 0) & (view["tick"] == tick) & (view["top"][:, 3] > 0)
        leads[calls] = len("crocodile") - np.char.str_len(NAMES)[rival[calls]]
        picks = (view["phase"] != PLAY) & (info["action_mask"][:, own] == 1)
        observations, _, ended, _, info = envs.step(np.where(calls, rival, np.where(picks, own, WAIT)))
        won[calls], live = envs.batch.metrics(calls)["races_won"][calls], live & ~ended
    for lead in (-1, -2, -3):
        expected = stopping.chance_of_winning(OPTIONS, tick, np.array(lead))
        assert won[leads == lead].mean() == pytest.approx(expected, abs=0.05)


def test_simple_rules_are_worth_what_a_closed_form_says():
    at_the_end = float(stopping.chance_of_winning(OPTIONS, 6, np.array(-2)))
    assert window_value(OPTIONS, -2, lambda tick, chance: False) == pytest.approx(2 * at_the_end - 1)
    assert window_value(OPTIONS, -2, lambda tick, chance: True) == pytest.approx(1 - 12)


@pytest.mark.parametrize("lead", [-3, -1, 0])
def test_the_planner_is_nearer_the_best_rule_than_the_expert_is(lead):
    values = window_values(lead)
    assert values["expert"] + 0.03 < values["planner"] <= values["best"] + 1e-12 < values["planner"] + 0.01
    published = json.loads((ROOT / "results" / "menagerie" / "stopping.json").read_text())
    assert values == pytest.approx(published["piles_for_each_match_by_lead"][str(lead)])


def test_the_planner_gambles_only_when_its_name_is_the_shorter():
    reflex, named = (analyse("planner", name, 60, max_flips=48) for name in ("MenagerieReflex", "Menagerie"))
    assert reflex.figures["call_accuracy"]["mean"] == 1
    assert reflex.curves["accuracy_on_glimpses"]["x"].tolist() == [300]
    assert (
        named.curves["accuracy_on_glimpses"]["x"].min() < 250 and named.figures["call_accuracy"]["mean"] > 0.9
    )
