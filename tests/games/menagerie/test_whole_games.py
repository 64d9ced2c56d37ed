"""Whole games: against a plain model on lists, under random play, and among adults."""

import numpy as np
import pytest

from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.registry import describe
from support.games.menagerie import check
from support.menagerie_table import ACTIONS, Table


class Model:
    """Stacks have their top card first, and piles last."""

    def __init__(self, stacks, names):
        self.stacks, self.piles, self.names = stacks, [[] for _ in stacks], names
        self.still_in = set(range(len(stacks)))

    def turn(self, seat):
        if not self.stacks[seat]:
            self.stacks[seat], self.piles[seat] = self.piles[seat], []
        self.piles[seat].append(self.stacks[seat].pop(0))
        self.flipper = seat

    def leftward(self, seat):
        seats = [(seat + places) % len(self.stacks) for places in range(1, len(self.stacks))]
        return [other for other in seats if other in self.still_in]

    def matches(self, seat):
        top = self.piles[seat][-1:]
        return [other for other in self.leftward(seat) if top and self.piles[other][-1:] == top]

    def give(self, giver, receiver, keep=0):
        self.stacks[receiver] += self.piles[giver][keep:]
        del self.piles[giver][keep:]

    def settle(self, calls):
        """`calls` are (seat, name) in the order in which they end. Returns whether the game goes on."""
        matches, loser = {seat: self.matches(seat) for seat in self.still_in}, None
        owners = {self.names[seat]: seat for seat in self.still_in}
        for seat, name in calls:
            if owners.get(name) in matches[seat]:
                loser = owners[name]
                self.give(loser, seat)
                break
            if matches[seat]:
                self.give(seat, matches[seat][0], keep=-1)
            else:
                self.give(seat, owners.get(name, self.leftward(seat)[0]))
        ranks = [set(stack + pile) for stack, pile in zip(self.stacks, self.piles, strict=True)]
        self.still_in = {seat for seat in self.still_in if ranks[seat]}
        if sum(map(len, ranks)) == len(set().union(*ranks)):
            return False
        self.turn(
            loser if loser in self.still_in else self.leftward(self.flipper if loser is None else loser)[0]
        )
        return True


def some_calls(model, rng):
    """Seats call on different ticks, with a right name often enough for races to be won."""
    calls = {}
    for seat, tick in zip(model.still_in, rng.permutation(12), strict=False):
        matches = model.matches(seat)
        if matches and rng.random() < 0.6:
            calls[seat] = (model.names[rng.choice(matches)], tick)
        elif rng.random() < (0.7 if matches else 0.06):
            calls[seat] = (rng.choice([name for name in ACTIONS[:12] if name != model.names[seat]]), tick)
    return calls


@pytest.mark.parametrize("players", [3, 4, 7, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_plain_model_plays_the_same_game(players, seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(ACTIONS[:12]).tolist()
    # With this tick no two calls end together, so the model needs no lots.
    table = Table(*[""] * players, names=names, seed=seed, tick_ms=53, max_flips=30_000)
    model = Model([table.cards(seat).replace("|", "").split() for seat in range(players)], names)
    model.turn(0)
    dealt, going_on = np.array(table.held), True
    while going_on:
        calls = some_calls(model, rng)
        table.window(calls)
        by_end = sorted(calls, key=lambda seat: 53 * calls[seat][1] + 60 * len(calls[seat][0]))
        going_on = model.settle([(seat, calls[seat][0]) for seat in by_end])
        for seat in range(players):
            assert table.cards(seat).split() == [*model.piles[seat], "|", *model.stacks[seat]]
        assert set(range(players)) - set(table.finished) == (model.still_in if going_on else set())
    assert table.rewards == pytest.approx((table.held - dealt) / 52)


@pytest.mark.parametrize("players", range(3, 13))
def test_under_random_play_the_52_cards_are_always_there_and_every_game_ends(players):
    variant, rng = describe("Menagerie", players=players), np.random.default_rng(players)
    batch = Batch(variant, 8, seating=Seating.every_seat(), encoding="tokens", autoreset=True)
    batch.reset(0)
    for _ in range(players + 1 + 500 * 20):
        batch.actions[:] = (rng.random(batch.masks.shape) * batch.masks).argmax(-1)
        batch.step()
        assert batch.reports["reward"].sum(0) == pytest.approx(0)
        first_games = batch.states[batch.states["episode"] == 1]
        for table in first_games:
            check(table, variant.options)
        if first_games["over"].all():
            return
    pytest.fail("a game outlasted its limit")
