"""Figures from many games. `pytest -s` prints those that docs/games/card-lottery.md quotes."""

from math import comb

import numpy as np
import pytest

from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.scripted import ScriptedPolicy
from card_envs.games.card_lottery.odds import chances_paid
from card_envs.games.card_lottery.options import LEADING, ROUND_SHOWN
from card_envs.registry import describe
from card_experiments.evaluation.scoring import compare, evaluate

GAMES = 20_000


def play(player="lowest", games=GAMES, watch=None, **options):
    """Each table's record at the end of its first game. `watch` sees every step, and may stop the play."""
    variant = describe("CardLottery", **options)
    policy = ScriptedPolicy(variant, player) if isinstance(player, str) else player
    batch, state = Batch(variant, games, autoreset=True), None
    batch.reset(0)
    ends, live = batch.states.copy(), np.ones(games, bool)
    while live.any():
        if watch is not None and not watch(variant.fields("tokens").decode(batch.tokens[0])):
            break
        batch.actions[0], state = policy.predict(batch.tokens[0], state, action_masks=batch.masks[0])
        batch.step()
        ended = live & batch.states["ended"]
        ends[ended], live[ended] = batch.states[ended], False
    return ends


def round_ends(players):
    views = []

    def watch(view):
        if (view["phase"] == ROUND_SHOWN).all():
            views.append({name: view[name] for name in ("prize_paid", "holding")})
        return view["prizes_left"].any()

    play(players=players, watch=watch)
    return views


def losses(ends, players):
    held = np.bitwise_count(ends["position"]["hands"][:, :players])
    return (held == held.max(1, keepdims=True)) & (held > 0)


@pytest.mark.parametrize(
    ("players", "rough_cards", "rough_paid"),
    [(2, 23.5, 0.37), (3, 31.7, 0.51), (4, 34.2, 0.63), (6, 40.9, 0.79)],
)
def test_prizes_paid_and_cards_that_reach_the_shedding(players, rough_cards, rough_paid):
    views = round_ends(players)
    paid = np.concatenate([view["prize_paid"].mean(0) for view in views])
    cards = views[-1]["holding"].sum(1).mean()
    print(f"\n{players} players: {cards:.1f} cards are shed, {paid[:-4].mean():.3f} of prizes paid")
    exact = np.array(chances_paid(players), float)
    assert exact[0] == pytest.approx(1 - comb(48, 3 * players) / comb(52, 3 * players))
    assert paid == pytest.approx(exact, abs=4 * 0.5 / GAMES**0.5)
    assert paid[:-4].mean() == pytest.approx(rough_paid, abs=0.01)
    assert cards == pytest.approx(rough_cards, abs=0.15)


@pytest.mark.parametrize(("players", "rough"), [(2, 0.46), (3, 0.29), (4, 0.24), (6, 0.15)])
def test_among_lowest_players_no_seat_is_favoured_and_few_games_have_no_loser(players, rough):
    ends = play(players=players)
    lost = losses(ends, players)
    nobody = 1 - lost.any(1).mean()
    print(f"\n{players} players: lowest loses {lost.mean():.3f}, nobody {nobody:.3f}")
    assert lost.mean(0) == pytest.approx([lost.mean()] * players, abs=4 * 0.5 / GAMES**0.5)
    assert lost.mean() == pytest.approx(rough, abs=0.02)
    assert nobody == pytest.approx(0.09, abs=0.03)
    chips = ends["chips"][:, :players]
    assert chips.mean(0) == pytest.approx([chips.mean()] * players, abs=4 * chips.std() / GAMES**0.5)


@pytest.mark.parametrize("name", ["random", "expert"])
def test_no_seat_is_favoured_when_all_play_alike(name):
    lost = losses(play(name, games=4000, opponents=name, banker=name), 4)
    assert lost.mean(0) == pytest.approx([lost.mean()] * 4, abs=4 * 0.43 / 4000**0.5)


class SimpleCounter:
    """Leads its lowest card that the defender must take, or else its lowest that cannot be thrown back."""

    def __init__(self, players):
        self.fields = describe("CardLottery", players=players).fields("tokens")

    def predict(self, observations, state, action_masks):
        table, holding = (observations[:, self.fields[name].slice] for name in ("table", "holding"))
        theirs = (table == 2 + (holding[:, 1:] > 0).argmax(1)[:, None]).reshape(-1, 4, 13)
        ranks = np.arange(13, dtype=np.int8)
        beaten = ranks < (theirs * ranks).max((1, 2), keepdims=True)
        thrown_back = ~beaten & (ranks > np.where(theirs, ranks, 13).min(2, keepdims=True))
        leading = observations[:, self.fields["phase"].slice, None] == LEADING
        cost = (ranks + leading * (np.int8(13) * beaten + np.int8(26) * thrown_back)).reshape(-1, 52)
        cost = np.where(action_masks[:, :52], cost, 99)
        return np.where(action_masks[:, 52], 52, cost.argmin(1)), None


@pytest.mark.parametrize(("players", "rough"), [(2, 0.27), (3, 0.17), (4, 0.14), (6, 0.09)])
def test_a_simple_card_counter_loses_less(players, rough):
    lost = losses(play(SimpleCounter(players), games=4000, players=players, recall=True), players)[
        :, 0
    ].mean()
    print(f"\n{players} players: a simple card counter loses {lost:.3f}")
    assert lost == pytest.approx(rough, abs=0.03)


def test_the_expert_seldom_loses_and_random_play_often():
    comparison = compare({"lowest": "lowest", "expert": "expert"}, "CardLottery", GAMES)
    random, expert = (result["metrics"]["lost"] for result in comparison.references)
    assert expert["high"] <= 0.05
    assert random["mean"] == pytest.approx(0.30, abs=0.02)
    # Playing its lowest card is one of the lines that the expert tries.
    assert (comparison.episodes["expert"].returns >= comparison.episodes["lowest"].returns).all()


@pytest.mark.parametrize("players", [2, 4, 6])
def test_the_expert_remembers_all_that_recall_shows(players):
    remembered, shown = (
        play("expert", games=500, players=players, recall=recall, opponents="random")
        for recall in (False, True)
    )
    assert np.array_equal(remembered["position"], shown["position"])


@pytest.mark.parametrize(
    ("options", "plan"),
    [
        ({}, "1115 1115 1155 1155 5555"),
        # The first prize of 16 cards is paid with chance 0.7824, and the third of 18 with 0.7821.
        ({"players": 6}, "1115 1155 1555"),
        ({"players": 5, "mean_prize": 2, "max_prize": 4}, "1111 1112 1114 4444"),
        ({"players": 6, "mean_prize": 5}, "5555 5555 5555"),
    ],
)
def test_the_expert_banker_puts_most_on_the_short_round_and_then_on_each_rounds_last_cards(options, plan):
    placed = []

    def watch(view):
        if view["phase"][0] == ROUND_SHOWN:
            placed.append("".join(map(str, view["prize_chips"][0])))
        return view["prizes_left"].any()

    play(games=1, watch=watch, banker="expert", **options)
    assert " ".join(placed) == plan


def test_the_default_banker_puts_the_mean_on_every_prize():
    placed = []
    play(games=1, watch=lambda view: placed.extend(view["prize_chips"][0]) or True, mean_prize=4)
    assert [chips for chips in placed if chips] == [4] * 20


@pytest.mark.parametrize(
    ("env_id", "player"), [("CardLotteryRecall", "lowest"), ("CardLotteryBanker", "even")]
)
def test_the_default_number_of_episodes_gives_a_score_to_within_a_twentieth(env_id, player):
    score = evaluate(player, env_id)["score"]
    assert score["mean"] - 0.05 < score["low"] < score["high"] < score["mean"] + 0.05
