"""Lottery's options, and the decks and observation that follow from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from card_envs.authoring import (
    CLUBS,
    DECK_SIZE,
    DIAMONDS,
    FLAG,
    HEARTS,
    PLAYERS,
    RANKS,
    SPADES,
    TOKEN,
    Field,
    Options,
    category,
    integer,
    one_of,
    option,
    quantity,
)

MAX_PLAYERS = 8
FIRST, SECOND = range(2)  # The dealers, their decks and the cards that they give.
SPLIT_SUITS = ((CLUBS, HEARTS), (DIAMONDS, SPADES))
_MOST_COLOR_CHIPS = 2  # A deck has two cards of each rank and colour.


@dataclass(frozen=True)
class LotteryOptions(Options):
    players: int = option(5, integer(3, MAX_PLAYERS), "Players at the table.")
    opponents: Any = option("abstain", PLAYERS, "Who takes the other seats.")
    rounds: int = option(
        12,
        integer(1, 1000),
        "Rounds in a game. With high stakes fewer are allowed, so that chips fit a token.",
    )
    max_stake: int = option(10, integer(1, 100), "The highest stake that a seat may propose.")
    split_deck: bool | None = option(
        None, FLAG.or_none(), "The dealers share one deck. None is True for three or four players."
    )
    reward: str = option("win", one_of("win", "chips"), "The best standing at the end, or every chip.")

    def __post_init__(self) -> None:
        super().__post_init__()
        limit = np.iinfo(TOKEN).max // self._most_won_in_a_round
        name = f"rounds, with players={self.players} and max_stake={self.max_stake},"
        integer(1, limit).check(name, self.rounds)

    @property
    def splits_deck(self) -> bool:
        return self.players <= 4 if self.split_deck is None else self.split_deck

    @property
    def _most_won_in_a_round(self) -> int:
        return (self.players - 1) * (self.max_stake + 1) + _MOST_COLOR_CHIPS

    def fields(self) -> list[Field]:
        seats = ("seat", self.players)
        most_lost = self.rounds * (self.max_stake + self.players - 1 + _MOST_COLOR_CHIPS)
        most_won = self.rounds * self._most_won_in_a_round
        usual = 3 * self.max_stake  # A pile waits about three rounds to be claimed.
        return [
            quantity("chips", -most_lost, most_won, "The balance, which starts at 0.", seats, usual),
            quantity("pile", 0, self.rounds * self.max_stake, "Chips on the seat's pile.", seats, usual),
            quantity("rounds_left", 0, self.rounds, "Rounds still to play."),
            quantity("stake", 0, self.max_stake, "The stake of the round before, or 0."),
            category("first_rank", 1 + RANKS, "0, or 1 + the rank of its first card in that round.", seats),
            category("first_color", 3, "That card's colour: 0 none, 1 black, 2 red.", seats),
            category("second_rank", 1 + RANKS, "0, or 1 + the rank of its second card in that round.", seats),
            category("second_color", 3, "That card's colour: 0 none, 1 black, 2 red.", seats),
        ]

    def action_names(self, seat: int) -> list[str]:
        return [*(f"stake {stake}" for stake in range(1, self.max_stake + 1)), "wait"]

    @property
    def needs_masks(self) -> bool:
        return False

    def deck_cards(self) -> list[list[int]]:
        return [
            [card for card in range(DECK_SIZE) if card // RANKS in suits or not self.splits_deck]
            for suits in SPLIT_SUITS
        ]

    def integers(self) -> dict[str, int]:
        return {
            "players": self.players,
            "rounds": self.rounds,
            "max_stake": self.max_stake,
            "split_deck": self.splits_deck,
            "deck_size": len(self.deck_cards()[FIRST]),
            "reward_chips": self.reward == "chips",
        }

    def evaluation_episodes(self) -> int:
        return 50_000
