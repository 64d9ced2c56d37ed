"""Whole games under random play, beside a plain model of the rules that keeps its cards in lists."""

import numpy as np
import pytest

from card_envs.engine.helpers.cards import card_name
from card_envs.engine.runtime.chosen_deals import parse_card
from support.games.card_lottery import Table, check


def rank(card):
    return card % 13


def play_rounds(table, first_seat, rng):
    """Returns the hands and chips that the rounds leave."""
    options, state = table.variant.options, table.batch.states[0]
    players, deck, prizes = options.players, state["dealer_deck"].tolist(), state["banker_deck"].tolist()
    hands, chips, gone = [[] for _ in range(players)], [-options.ante] * players, 0
    while deck:
        placed = []
        for _ in range(4):
            placed.append(int(rng.choice(table.legal(players)).split()[1]))
            table.place(placed[-1])
        seats = [(first_seat + offset) % players for offset in range(players)]
        new = [[] for _ in range(players)]
        for seat in (seats * 3)[: len(deck)]:
            new[seat].append(deck.pop(0))
        for worth in placed:
            prize = prizes.pop(0)
            for holders, pays in ((new, worth), (hands, 0)):
                queue = [(s, card) for s in seats for card in sorted(holders[s]) if rank(card) == rank(prize)]
                if queue:
                    seat, card = queue[0]
                    holders[seat].remove(card)
                    chips[seat] += pays
                    gone += 1
                    break
        for seat in seats:
            chips[seat] -= options.fine * len(new[seat])
            hands[seat] += new[seat]
            assert table.face_up(seat) == set(map(card_name, hands[seat]))
        assert table.view()["chips"] == chips
        assert sum(table.view()["holding"]) + gone + len(deck) == 52
        check(table.batch.states[0], options)
        table.play("wait")
        first_seat += 1
    return hands, chips


def shed(table, hands, leader, rng):
    options = table.variant.options

    def with_cards(seat):
        return next(s % len(hands) for s in range(seat, seat + len(hands)) if hands[s % len(hands)])

    def choose(seat, cards):
        assert table.legal(seat) == ([card_name(card) for card in sorted(cards)] or ["wait"])
        move = str(rng.choice(table.legal(seat)))
        table.play(move)
        check(table.batch.states[0], options)
        return [parse_card(move)] if cards else []

    for _ in range(options.max_tricks):
        if sum(map(bool, hands)) < 2:
            break
        leader = with_cards(leader)
        defender = with_cards(leader + 1)
        [led] = choose(leader, hands[leader])
        higher = [card for card in hands[defender] if rank(card) > rank(led)]
        lower = [card for card in hands[defender] if card // 13 == led // 13 and card < led]
        reply = choose(defender, higher or lower)
        hands[leader].remove(led)
        hands[defender] = [card for card in hands[defender] if card not in reply]
        if not higher:
            hands[leader if lower else defender] += [led, *reply]
        leader = defender if reply else defender + 1
        assert table.view()["holding"] == list(map(len, hands))
        assert table.hand(defender) == set(map(card_name, hands[defender]))


@pytest.mark.parametrize("players", range(2, 7))
@pytest.mark.parametrize("options", [{}, {"max_tricks": 9, "ante": 3, "fine": 2, "max_prize": 9}])
def test_random_games_follow_a_plain_model(players, options):
    rng = np.random.default_rng(players)
    for seed in range(8):
        first_seat = seed % players
        table = Table(first_seat=first_seat, seed=seed, players=players, reward="chips", **options)
        hands, chips = play_rounds(table, first_seat, rng)
        shed(table, hands, first_seat, rng)
        most = max(map(len, hands))
        chips = [own - most * (len(hand) == most) for own, hand in zip(chips, hands, strict=True)]
        assert table.over
        assert table.metric("chips") == [*chips, -sum(chips)]
        assert table.returns == pytest.approx([*chips, -sum(chips) / table.variant.options.fund])
