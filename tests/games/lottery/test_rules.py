"""Lottery's rules, on stacked decks and beside a plain model."""

from statistics import median_low

import numpy as np
import pytest

from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.seating import Seating
from card_envs.errors import InputError
from card_envs.games.lottery.text import describe as as_text
from card_envs.registry import describe
from support.games.lottery import check

LOW, HIGH = "2C 3C 4C 5C 6C", "10S JS QS KS AS"


class Table:
    """One game with every seat driven from outside. Cards go to seats 0, 1, 2, ... unless told otherwise."""

    def __init__(self, first="", second="", first_seat=0, seed=0, **options):
        variant = describe("Lottery", **options)
        self.options, self.batch = variant.options, Batch(variant, seating=Seating.every_seat())
        self.batch.reset(seed, {"decks": [first.split(), second.split()], "first_seat": first_seat})

    def play(self, *proposals):
        """Seats that are left out, or given None, abstain. Returns what seat 0 then sees."""
        self.batch.actions[:] = self.options.max_stake
        for seat, stake in enumerate(proposals):
            self.batch.actions[seat] = self.options.max_stake if stake is None else stake - 1
        self.batch.step()
        self.rewards = self.batch.reports["reward"][:, 0].tolist()
        return self.view()

    def view(self, seat=0):
        return {name: values[0].tolist() for name, values in self.batch.view(seat).items()}


def test_all_put_the_same_stake_on_their_own_pile_and_balances_go_below_zero():
    view = Table(LOW, HIGH).play(4)
    assert (view["chips"], view["pile"], view["stake"]) == ([-4] * 5, [4] * 5, 4)


@pytest.mark.parametrize(
    ("proposals", "stake"),
    [
        ((), 1),
        ((None, None, 10), 10),
        ((9, 2), 2),
        ((9, None, 2, 7), 7),
        ((8, 3, 10, 5), 5),
        ((6, 6, 1, 6, 1), 6),
        ((1, 6, 1, 6), 1),
    ],
)
def test_the_stake_is_the_lower_median_of_the_proposals_or_one(proposals, stake):
    assert Table().play(*proposals)["stake"] == stake


def test_nobody_has_seen_a_card_when_the_stake_is_agreed():
    assert Table(LOW, HIGH).view() == Table(HIGH, LOW).view()
    assert Table(LOW, HIGH).view()["first_rank"] == [0] * 5


def test_dealing_starts_at_the_first_seat_and_both_cards_are_then_shown():
    table = Table("2C 3D 4H 5S 6C", "10H JS QS KD AS", first_seat=3)
    view = table.play()
    assert (view["first_rank"], view["first_color"]) == ([3, 4, 5, 1, 2], [2, 1, 1, 1, 2])
    assert (view["second_rank"], view["second_color"]) == ([11, 12, 13, 9, 10], [1, 2, 1, 2, 1])
    assert table.view(3)["first_rank"] == [1, 2, 3, 4, 5]


def test_a_rounds_cards_tell_nothing_of_the_next_rounds():
    batch = Batch(describe("Lottery"), 40_000, seating=Seating.every_seat(), encoding="tokens")
    batch.reset(0, {"first_seat": 0})
    rounds = []
    for _ in range(2):
        batch.step()
        rounds.append(np.hstack([batch.view(0)["first_rank"], batch.view(0)["second_rank"]]))
    repeats = (rounds[0][:, :, None] == rounds[1][:, None, :]).mean(axis=0)
    assert repeats == pytest.approx(np.full((10, 10), 1 / 13), abs=0.006)


def test_a_first_card_takes_the_pile_of_a_second_card_of_its_rank():
    view = Table(LOW, "10S JS 2H KS AS").play(4)
    assert (view["chips"], view["pile"]) == ([0, -4, -4, -4, -4], [4, 4, 0, 4, 4])


def test_one_first_card_may_take_several_piles():
    assert Table(LOW, "10S 2D 2H KS AS").play(4)["chips"] == [4, -4, -4, -4, -4]


def test_the_same_colour_costs_the_owner_one_more_chip():
    assert Table(LOW, "10S JS 2S KS AS").play(4)["chips"] == [1, -4, -5, -4, -4]


def test_several_players_share_a_pile_and_what_does_not_divide_stays():
    view = Table("2C 2S 2H 5C 6C", "10S JS QS 2D AS").play(8)
    assert (view["chips"], view["pile"]) == ([-6, -6, -5, -9, -8], [8, 8, 8, 2, 8])


@pytest.mark.parametrize("own", ["2H", "2S"])
def test_matching_your_own_card_takes_back_your_pile_and_a_chip_from_everyone(own):
    view = Table(LOW, f"{own} JS QS KS AS").play(4)
    assert (view["chips"], view["pile"]) == ([4, -5, -5, -5, -5], [0, 4, 4, 4, 4])


def test_a_player_who_matches_their_own_card_still_takes_other_piles():
    assert Table(LOW, "2H 2D QS KS AS").play(4)["chips"] == [8, -5, -5, -5, -5]


def test_an_own_match_keeps_the_whole_pile_from_others_but_owes_them_the_colour_chip():
    view = Table("2C 2H 2S 5C 6C", "2D JS QS KS AS").play(4)
    assert (view["chips"], view["pile"]) == ([3, -4, -5, -5, -5], [0, 4, 4, 4, 4])


def test_all_claims_are_settled_at_once():
    view = Table(LOW, "3H 2H QS KS AS").play(4)
    assert (view["chips"], view["pile"]) == ([0, 0, -4, -4, -4], [0, 0, 4, 4, 4])


def test_unclaimed_piles_stay_and_the_next_stake_goes_on_top():
    table = Table(LOW, HIGH)
    decks = table.batch.states["decks"].copy()
    table.play(4)
    table.batch.states["decks"] = decks
    view = table.play(3)
    assert (view["pile"], view["rounds_left"]) == ([7] * 5, 10)


def test_piles_return_to_their_owners_at_the_end_and_the_best_standing_wins():
    table = Table(LOW, "10S JS 2H KS AS", rounds=1)
    view = table.play(4)
    assert (view["chips"], view["pile"], table.rewards) == ([4, 0, -4, 0, 0], [0] * 5, [1, 0, 0, 0, 0])
    assert table.batch.reports["terminated"].all()


def test_the_best_standings_share_the_win():
    table = Table(LOW, "10S JS 2H 3H AS", rounds=1)
    table.play(4)
    assert table.rewards == [0.5, 0.5, 0, 0, 0]


@pytest.mark.parametrize(("reward", "rewards"), [("win", [0] * 5), ("chips", [5, 0, -5, 0, 0])])
def test_before_the_end_only_chips_are_rewarded_and_a_pile_counts_as_its_owners(reward, rewards):
    table = Table(LOW, "10S JS 2S KS AS", reward=reward)
    table.play(4)
    assert table.rewards == rewards


@pytest.mark.parametrize(
    ("options", "split"),
    [
        ({"players": 3}, True),
        ({"players": 4}, True),
        ({"players": 5}, False),
        ({"players": 4, "split_deck": False}, False),
        ({"players": 8, "split_deck": True}, True),
    ],
)
def test_three_or_four_players_split_one_deck(options, split):
    decks = Table(**options).batch.states["decks"][0, :, : 26 if split else 52]
    suits = [{"CDHS"[card // 13] for card in deck} for deck in decks]
    assert suits == ([set("HC"), set("DS")] if split else [set("CDHS")] * 2)


def test_a_split_deck_cannot_be_stacked_with_the_other_dealers_cards():
    with pytest.raises(InputError, match="2D in deck 0, which holds 0"):
        Table("2D", players=3)


def test_a_game_whose_chips_would_not_fit_a_token_is_refused():
    with pytest.raises(InputError, match=r"rounds, with players=8 and max_stake=100, got 47; .* 1\.\.46"):
        describe("Lottery", players=8, max_stake=100, rounds=47)


def test_the_text_tells_a_round():
    table = Table("2C 3H 4C", "10S 2D AS", players=3)
    table.play(4)
    view = {name: values[0] for name, values in table.batch.view(0).items()}
    assert as_text(table.options, view, 0).splitlines() == [
        "    you | first  2b | second 10b | chips    0 | pile   4",
        "seat +1 | first  3r | second  2r | chips   -4 | pile   0",
        "seat +2 | first  4b | second  Ab | chips   -4 | pile   4",
        "last stake 4 | rounds left 11",
    ]


def plain_round(chips, piles, stake, view):
    seats = range(len(chips))
    chips, piles = [own - stake for own in chips], [pile + stake for pile in piles]
    for owner in seats:
        takers = [seat for seat in seats if view["first_rank"][seat] == view["second_rank"][owner]]
        for seat in takers:
            if seat != owner and view["first_color"][seat] == view["second_color"][owner]:
                chips[seat], chips[owner] = chips[seat] + 1, chips[owner] - 1
        if owner in takers:
            takers = [owner]
            chips = [own + (len(seats) - 1 if seat == owner else -1) for seat, own in enumerate(chips)]
        if takers:
            share, piles[owner] = divmod(piles[owner], len(takers))
            chips = [own + share * (seat in takers) for seat, own in enumerate(chips)]
    return chips, piles


@pytest.mark.parametrize("players", range(3, 9))
def test_random_games_follow_a_plain_model_and_conserve_chips_and_cards(players):
    rng = np.random.default_rng(players)
    table, chips, piles = Table(players=players, rounds=300, seed=players), [0] * players, [0] * players
    for _ in range(299):
        proposals = [int(rng.integers(1, 11)) if rng.random() < 0.6 else None for _ in range(players)]
        view = table.play(*proposals)
        chips, piles = plain_round(chips, piles, median_low([p for p in proposals if p] or [1]), view)
        assert (view["chips"], view["pile"]) == (chips, piles)
        assert sum(view["chips"]) + sum(view["pile"]) == 0
        check(table.batch.states[0], table.options)
