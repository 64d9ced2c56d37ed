"""The race drill and the smaller games, by their rules and against brute force."""

import itertools
import math
from functools import cache

import gymnasium as gym
import numpy as np
import pytest

import card_envs
import card_experiments
from card_envs.games.menagerie.options import NAMES
from card_experiments import analyse

RACE, GAME = "CardEnvs/MenagerieRace-v0", "CardEnvs/Menagerie-v0"
CALL, PASS, WAIT = range(3)
TABLES = 20_000


def dealt(env_id=RACE, count=TABLES, **options):
    envs = gym.make_vec(env_id, count, encoding="tokens", **options)
    observation, info = envs.reset(seed=0)
    return envs, envs.decode(observation), info


def step(envs, actions):
    observation, reward, ended, _, info = envs.step(np.broadcast_to(actions, envs.num_envs))
    return envs.decode(observation), reward, ended, info


def matches(envs):
    top = envs.true_state()["top"]
    return (top[:, 1:] == top[:, :1]).sum(1)


def test_just_one_other_card_matches_as_often_as_asked_whoever_turns():
    envs, view, _ = dealt(players=4, ranks=3, match_percent=30)
    assert set(matches(envs)) == {0, 1} and set(envs.true_state()["top"].flat) == {1, 2, 3}
    for seat in range(4):
        assert matches(envs)[view["flipper"] == seat].mean() == pytest.approx(0.3, abs=0.025)


def test_a_glimpse_is_true_as_often_as_the_clarity_says_on_every_tick():
    envs, view, _ = dealt(ranks=4, rival_ms=10**6)
    for _ in range(40):
        view, *_ = step(envs, WAIT)
    is_true = (view["top"] == envs.true_state()["top"]).all(1)
    assert is_true.mean() == pytest.approx(0.3 + 0.7 / 4, abs=0.01)
    assert view["top"].max() == 4 and (view["clarity"] == 30).all()


def test_a_right_call_or_pass_earns_a_share_and_all_else_earns_nothing():
    envs, *_ = dealt(count=300)
    actions, has_match = np.arange(300) % 3, matches(envs) > 0
    view, reward, *_ = step(envs, actions)
    assert np.array_equal(reward, np.where(has_match, actions == CALL, actions == PASS) / 8)
    assert (view["stack"] + view["pile"] == 1).all() and (view["flips_left"][actions != WAIT] == 6).all()


def test_the_rival_ends_a_race_at_an_exponential_time_and_the_window_at_the_latest():
    envs, *_ = dealt(races=1, rival_ms=50, window_ms=80)
    running, shares = np.ones(TABLES, bool), []
    for _ in range(8):
        _, reward, ended, _ = step(envs, WAIT)
        running &= ~ended
        shares.append(running.mean())
        assert not reward.any()
    assert shares == pytest.approx([*np.exp(-np.arange(1, 8) / 5), 0], abs=0.01)


def test_a_late_answer_wins_only_if_the_rival_is_later_still():
    envs, *_ = dealt(rival_ms=100, latency_ms=79)
    _, reward, *_ = step(envs, np.where(matches(envs), CALL, PASS))
    assert 8 * reward.mean() == pytest.approx(math.exp(-0.7), abs=0.01)


def test_with_names_only_the_matching_seats_name_wins():
    envs, introduction, _ = dealt(players=3, calls="names", animals=4, count=2_000)
    assert set(introduction["name"].flat) == {9, 10, 11, 12}
    view, _, _, info = step(envs, 13)
    assert not view["name"][:, 1:].any() and (info["action_mask"].sum(1) == 3 + 2).all()
    top = envs.true_state()["top"]
    assert np.array_equal(step(envs, introduction["name"][:, 2] - 1)[1] > 0, top[:, 2] == top[:, 0])


def brute_force(clarity, percent, rival_ticks, ticks, late):
    """The chance of winning by each action, after each history of glimpses that do or do not show a match."""
    right, lasts = (1 + clarity / 100) / 2, math.exp(-1 / rival_ticks)

    def joint(history, is_match):
        prior = percent / 100 if is_match else 1 - percent / 100
        return prior * math.prod(right if shown == is_match else 1 - right for shown in history)

    @cache
    def weighted(history):
        lands = (len(history) - 1) * (late + 1) + late
        in_time = lasts**late * (lands < ticks)
        later = (max(weighted((*history, shown))) for shown in (True, False) if lands + 1 < ticks)
        return (
            in_time * joint(history, True),
            in_time * joint(history, False),
            lasts ** (late + 1) * sum(later),
        )

    values = lambda history: np.array(weighted(history)) / (joint(history, True) + joint(history, False))  # noqa: E731
    return values, max(weighted((True,))) + max(weighted((False,)))


@pytest.mark.parametrize(
    ("clarity", "percent", "rival_ticks", "late"),
    [(30, 50, 100, 0), (60, 35, 12, 0), (8, 52, 400, 0), (40, 50, 60, 1)],
)
def test_the_values_and_the_experts_moves_are_those_of_brute_force(clarity, percent, rival_ticks, late):
    options = {"clarity": clarity, "match_percent": percent, "rival_ms": 10 * rival_ticks, "window_ms": 110}
    options |= {"races": 2, "latency_ms": 10 * late}
    (envs, view, _), (exact, a_race) = (
        dealt(count=60, **options),
        brute_force(clarity, percent, rival_ticks, 11, late),
    )
    assert envs.variant.options.optimum()["return"] == pytest.approx(a_race, abs=1e-9)
    expert, histories, state, chosen = card_envs.scripted("expert", RACE, **options), [()] * 60, None, set()
    for _ in range(11 // (1 + late)):
        shown = view["match"][:, 1] > 0
        histories = [
            (*(each if tick else ()), new)
            for each, tick, new in zip(histories, view["tick"], shown, strict=True)
        ]
        expected = (np.array(list(map(exact, histories))) + a_race * view["flips_left"][:, None]) / 2
        live = ~envs.batch.states["over"]
        assert envs.action_values()[live] == pytest.approx(expected[live], abs=1e-9)
        moves, state = expert.predict(envs.batch.tokens[0], state, action_masks=np.ones((60, 3), bool))
        assert expected[np.arange(60), moves][live] == pytest.approx(expected.max(1)[live], abs=1e-9)
        chosen |= set(moves[live])
        view, *_ = step(envs, WAIT)
    assert chosen == {CALL, PASS, WAIT}


@pytest.mark.parametrize(
    ("clarity", "rival_ticks", "lead", "wins"), [(60, 25, 2, 0.87), (30, 100, 4, 0.83), (10, 800, 13, 0.81)]
)
def test_the_best_rule_answers_at_the_lead_that_the_gamblers_ruin_gives(clarity, rival_ticks, lead, wins):
    up, lasts = (1 + clarity / 100) / 2, math.exp(-1 / rival_ticks)

    def won_at(bound):  # The first glimpse costs no time.
        high, low = np.roots([lasts * up, -1, lasts * (1 - up)])
        return (high**bound - low**bound) / (high ** (2 * bound) - low ** (2 * bound)) / lasts

    assert max(range(1, 30), key=won_at) == lead and won_at(lead) == pytest.approx(wins, abs=0.01)
    found = analyse("expert", RACE, 40, clarity=clarity, rival_ms=10 * rival_ticks, window_ms=10_000)
    assert set(abs(found.decisions["lead"][found.decisions["response"] != "none"])) == {lead}
    assert found._variant.options.optimum()["return"] == pytest.approx(won_at(lead), abs=1e-4)


@pytest.mark.parametrize(
    "options", [{"players": 3, "ranks": 3}, {"players": 4, "ranks": 5, "calls": "names"}]
)
def test_where_it_is_not_exact_the_expert_still_beats_every_fixed_confidence(options):
    def mean_return(name):
        return card_experiments.evaluate(name, RACE, episodes=1_000, **options)["return"]["mean"]

    assert mean_return("expert") > max(mean_return(f"expert-{k}") for k in (50, 70, 80, 90, 97)) - 0.006
    with pytest.raises(card_envs.InputError, match="solved exactly"):
        dealt(count=1, **options)[0].action_values()


def test_a_redeal_draws_the_card_by_bayes_rule_and_the_rival_afresh():
    env, options = gym.make(RACE, encoding="tokens", rival_ms=200), {"rival_ms": 200}
    seen = [env.reset(seed=3)[0], *(env.step(WAIT)[0] for _ in range(2))]
    lead = (2 * env.unwrapped.decode(np.array(seen))["match"][:, 1] - 1).sum()
    envs, *_ = dealt(**options)
    envs.set_state(env.unwrapped.get_state())
    envs.redeal(seed=0)
    assert matches(envs).mean() == pytest.approx(1 / (1 + (0.35 / 0.65) ** lead), abs=0.012)
    assert (step(envs, WAIT)[0]["tick"] == 3).mean() == pytest.approx(math.exp(-0.05), abs=0.006)


def test_the_log_holds_each_races_glimpses_and_its_regrets_add_up_to_what_was_lost():
    found = analyse("expert-70", RACE, 3_000)
    trials, best = found.decisions, found._variant.options.optimum()["return"]
    answered = trials["response"] != "none"
    shown = [glimpses.split() for glimpses in trials["glimpses"][answered]]
    assert [10 * (len(each) - 1) for each in shown] == trials["reaction_ms"][answered].tolist()
    assert [abs(each.count("2") - each.count("3")) for each in shown] == [2] * len(shown)
    lost = best - found.figures["return"]["mean"]
    assert found.figures["regret_per_episode"]["mean"] == pytest.approx(lost, abs=0.008) and lost > 0.05
    assert found.curves["bound"]["mean"][0] == 2 and found.curves["best_bound"]["mean"][0] == 4
    times = found.curves["reaction_ms_by_clarity"]["mean"]
    assert all(later <= earlier for earlier, later in itertools.pairwise(times)) and times[0] > 200


def test_a_smaller_deck_has_only_its_ranks_in_the_stacks_in_glimpses_and_after_a_redeal():
    envs, _, info = dealt(GAME, 200, ranks=3, names="dealt")
    for _ in range(30):
        view, _, _, info = step(envs, np.where(info["action_mask"][:, 12] & (np.arange(200) % 2), 12, 13))
        assert view["top"].max() <= 3 and ((view["stack"] + view["pile"]).sum(1) == 12).all()
    envs.redeal(seed=0)
    assert ((envs.true_state()["place"] >= 0) == (np.arange(52) % 13 < 3)).all()


def test_only_the_longest_names_are_in_use_and_dealt_ones_take_equally_long():
    env = gym.make(GAME, animals=4)
    _, info = env.reset(seed=0)
    while info["action_mask"].sum() == 1 and info["action_mask"][13]:
        info = env.step(13)[4]
    assert {NAMES[each] for each in np.flatnonzero(info["action_mask"])} <= {*NAMES[-4:]}
    envs, introduction, _ = dealt(GAME, 500, names="dealt")
    assert (introduction["phase"] == 1).all() and set(introduction["name"][:, 0]) == set(range(1, 13))
    step(envs, 13)
    info = step(envs, introduction["name"][:, 1] - 1)[3]
    assert {*info["elapsed_ms"] % 50} == {(250 + 3 * (200 + 20 * 7)) % 50}  # Calls start on any tick.


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 2}, "without races"),
        ({"players": 9, "ranks": 2}, "3..8"),
        ({"animals": 3}, "one for each of 4"),
        ({"clarity": 30}, "clarity needs races"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    with pytest.raises(card_envs.InputError, match=message):
        gym.make(GAME, **options)
