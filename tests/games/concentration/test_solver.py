import itertools
from fractions import Fraction
from functools import cache
from math import log

import gymnasium as gym
import numpy as np
import pytest

import card_envs
from card_envs.games.concentration.solver import solve
from card_experiments import evaluate
from support.suite import Player

ID = "CardEnvs/Concentration-v0"


@pytest.mark.parametrize(
    ("classes", "copies", "turns", "lead"),
    [
        (2, 2, 2.666667, -0.666667),
        (8, 2, 12.392985, -0.033460),
        (26, 2, 41.443524, -0.009702),
        (2, 4, 5.371429, -0.228571),
        (4, 4, 11.698406, 0.042729),
        (13, 4, 39.917183, -0.021380),
        (2, 26, 34.670579, -0.208162),
    ],
)
def test_known_values(classes, copies, turns, lead):
    assert -solve(classes, copies, 1)[-1] == pytest.approx(turns, abs=1e-6)
    assert solve(classes, copies, 2)[-1] == pytest.approx(lead, abs=1e-6)


def test_pairs_approach_velleman_and_warringtons_limit():
    limit = (3 - 2 * log(2)) * 26 + 7 / 8 - 2 * log(2)
    assert card_envs.optimum("ConcentrationHard")["turns"] == pytest.approx(limit, abs=0.003)


def brute_force(classes, copies, alone):
    """Every choice of two slots, in either order, over every layout that fits what has been seen."""
    layouts = set(itertools.permutations([kind for kind in range(classes) for _ in range(copies)]))

    def outcomes(fitting, slot):
        for kind in {layout[slot] for layout in fitting}:
            narrowed = frozenset(layout for layout in fitting if layout[slot] == kind)
            yield Fraction(len(narrowed), len(fitting)), narrowed, kind

    @cache
    def value(fitting, left, seen):
        if not left:
            return 0

        def turn(now, first, kind, second):
            total = 0
            for chance, then, other in outcomes(now, second):
                both = {first, second}
                if kind == other:
                    total += chance * (value(then, left - both, seen - both) + (-1 if alone else 1))
                elif both <= seen:  # Nothing changes: a wasted turn alone, and a stalemate for two.
                    total += -1000 if alone else 0
                else:
                    later = value(then, left, seen | both)
                    total += chance * (later - 1 if alone else -later)
            return total

        # Unseen slots are alike, so two of them stand for all.
        unseen = sorted(left - seen)
        return max(
            sum(
                chance * max(turn(now, first, kind, second) for second in {*seen, *unseen[:2]} - {first})
                for chance, now, kind in outcomes(fitting, first)
            )
            for first in {*seen, *unseen[:1]}
        )

    return float(value(frozenset(layouts), frozenset(range(classes * copies)), frozenset()))


@pytest.mark.parametrize(("classes", "copies"), [(2, 2), (3, 2), (2, 4)])
@pytest.mark.parametrize("players", [1, 2])
def test_a_brute_force_search_agrees(classes, copies, players):
    assert solve(classes, copies, players)[-1] == pytest.approx(brute_force(classes, copies, players == 1))


@pytest.mark.parametrize(
    ("options", "cause"), [({"decks": 2}, "at most 1,000,000"), ({"players": 3}, "one or two players")]
)
def test_what_cannot_be_solved_is_refused(options, cause):
    with pytest.raises(card_envs.InputError, match=cause):
        card_envs.optimum(ID, **options)


@pytest.mark.parametrize(
    "options", [{}, {"ranks": 4}, {"match": "rank_color"}, {"match": "color"}, {"ranks": 4, "recall": True}]
)
def test_the_expert_alone_takes_the_optimal_number_of_turns(options):
    turns = evaluate("expert", ID, episodes=1024, seed=1000, **options)["metrics"]["turns"]
    assert turns["mean"] == pytest.approx(
        card_envs.optimum(ID, **options)["turns"], abs=turns["high"] - turns["low"]
    )


@pytest.mark.parametrize("options", [{"ranks": 2}, {"ranks": 4}, {"ranks": 3, "match": "rank_color"}])
def test_the_expert_against_itself_gains_the_optimal_lead(options):
    tables, options = 20_000, {"players": 2, **options}
    envs = gym.make_vec(ID, tables, opponents="expert", encoding="tokens", **options)
    expert, state = card_envs.scripted("expert", ID, **options), None
    expert.set_random_seed(0)
    observations, info = envs.reset(seed=0, options={"first_seat": 0})
    lead, live = np.zeros(tables), np.ones(tables, bool)
    while live.any():
        actions, state = expert.predict(observations, state, action_masks=info["action_mask"])
        observations, rewards, terminated, _, info = envs.step(actions)
        lead += live * rewards * 2 * options["ranks"]
        live &= ~terminated
    assert lead.mean() == pytest.approx(
        card_envs.optimum(ID, **options)["lead"], abs=3.5 * lead.std() / tables**0.5
    )


def test_taking_a_known_pair_at_once_costs_almost_two_turns():
    assert evaluate("greedy", ID, episodes=1024, seed=1000)["metrics"]["turns"]["mean"] == pytest.approx(
        41.70, abs=0.1
    )


@pytest.mark.parametrize("options", [{"players": 3}, {"decks": 2}])
def test_where_it_cannot_solve_the_expert_is_greedy(options):
    expert, greedy = (evaluate(name, ID, episodes=50, **options)["return"] for name in ("expert", "greedy"))
    assert expert["mean"] == pytest.approx(greedy["mean"], abs=greedy["high"] - greedy["low"])


@pytest.mark.parametrize("recall", [False, True])
@pytest.mark.parametrize(("span", "remembers"), [(0, False), (3, False), (4, True), (104, True)])
def test_forgetful_keeps_the_last_k_untaken_cards(span, remembers, recall):
    """An ace, three other cards and a pair that is taken go by; then another ace is turned."""
    env = gym.make(ID, recall=recall)
    cards, found = ["AS", "2C", "3C", "4C", "9C", "9D", "AH"], 0
    for seed in range(20):
        policy = card_envs.scripted(f"forgetful-{span}", ID, recall=recall)
        policy.set_random_seed(seed)
        player = Player(policy)
        env.reset(seed=0, options={"decks": [cards]})
        for slot in range(7):
            observation, *_, info = env.step(slot)
            choice = player(observation, info["action_mask"])
        found += choice == 0
    assert found == 20 if remembers else found < 4
