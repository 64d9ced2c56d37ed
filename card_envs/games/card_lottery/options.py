"""Card Lottery's options, and the seats and observation that follow from them."""

import math
from dataclasses import dataclass
from typing import Any

from card_envs.authoring import (
    DECK_SIZE,
    FLAG,
    PLAYER,
    PLAYERS,
    RANKS,
    Field,
    InputError,
    Options,
    card_name,
    category,
    integer,
    one_of,
    option,
    quantity,
)

MAX_PLAYERS = 6
MAX_PRIZE = 100
PRIZES_A_ROUND = 4
CARDS_A_ROUND = 3  # For each player.
DEFAULT_BANKER = "even"
WAIT = DECK_SIZE  # A player's last action.
PLACING, ROUND_SHOWN, LEADING, DEFENDING, OVER = range(5)
NO_TRICK, BEATEN, THROWN_BACK, TAKEN = range(4)


@dataclass(frozen=True)
class CardLotteryOptions(Options):
    players: int = option(4, integer(2, MAX_PLAYERS), "Players, not counting the banker.")
    opponents: Any = option("lowest", PLAYERS, "Who takes the players' seats that the learner does not.")
    role: str = option("player", one_of("player", "banker"), "The learner's seat.")
    banker: Any = option(DEFAULT_BANKER, PLAYER, "Who banks when the learner is a player.")
    ante: int = option(10, integer(0, 1000), "Chips that each player pays the bank at the start.")
    fine: int = option(1, integer(0, 100), "Chips paid for each newly dealt card that wins nothing.")
    mean_prize: int = option(3, integer(1, MAX_PRIZE), "The fund for each prize card, at most `max_prize`.")
    max_prize: int = option(5, integer(1, MAX_PRIZE), "The most chips on one prize card.")
    max_tricks: int = option(200, integer(1, 30_000), "Tricks after which those with the most cards lose.")
    reward: str = option("outcome", one_of("outcome", "chips"), "What a player is rewarded for.")
    recall: bool = option(False, FLAG, "Keep every hand in view in `table` during the shedding.")

    def __post_init__(self) -> None:
        super().__post_init__()
        integer(1, self.max_prize).check(f"mean_prize, with max_prize={self.max_prize},", self.mean_prize)
        if self.role == "banker" and self.banker != DEFAULT_BANKER:
            raise InputError(
                f"option banker got {self.banker!r}, but the learner banks; it needs role='player'"
            )

    @property
    def action_axis(self) -> str | None:  # type: ignore[override]
        return "card" if self.role == "player" else None

    @property
    def rounds(self) -> int:
        return math.ceil(DECK_SIZE / (CARDS_A_ROUND * self.players))

    @property
    def prizes(self) -> int:
        return PRIZES_A_ROUND * self.rounds

    @property
    def fund(self) -> int:
        return self.mean_prize * self.prizes

    @property
    def learner_seat(self) -> int:
        return self.players if self.role == "banker" else 0

    def seat_names(self) -> list[str]:
        return [*super().seat_names(), "banker"]

    def seated_at(self, seat: int) -> dict[str, Any]:
        return {"role": "banker" if seat == self.players else "player", "banker": DEFAULT_BANKER}

    def lineup(self) -> list[tuple[str, Any]]:
        return super().lineup() + ([("banker", self.banker)] if self.role == "player" else [])

    def fields(self) -> list[Field]:
        cards, prizes, seats = ("card", DECK_SIZE), ("prize", PRIZES_A_ROUND), ("seat", self.players)
        any_card, any_seat = 1 + DECK_SIZE, 1 + self.players
        most_dealt = math.ceil(DECK_SIZE / self.players)
        most_owed = self.ante + most_dealt * self.fine + DECK_SIZE
        usual_chips = self.ante + most_dealt * self.fine + self.mean_prize
        return [
            category("phase", 5, "0 placing chips, 1 a round's end, 2 leading, 3 defending, 4 over."),
            category("hand", 2, "1 for a card in the observer's hand, once hands are picked up.", cards),
            category("table", any_seat, "0, or 1 + the seat before which the card lies face up.", cards),
            category("prize_rank", 1 + RANKS, "0, or 1 + the rank of a prize that is turned up.", prizes),
            quantity("prize_chips", 0, self.max_prize, "Chips put on the prize.", prizes),
            category("prize_seat", any_seat, "0, or 1 + the seat whose card matched the prize.", prizes),
            category("prize_paid", 2, "1 if a newly dealt card matched it, so that the bank paid.", prizes),
            quantity("holding", 0, DECK_SIZE, "Cards held, face up or in hand.", seats, most_dealt),
            quantity("chips", -most_owed, self.fund, "Chips won, less chips paid.", seats, usual_chips),
            category("leader", self.players, "The seat that leads; before the shedding, the round's first."),
            category("led", any_card, "0, or 1 + the card that the defender must answer."),
            quantity("tricks_left", 0, self.max_tricks, "Tricks until the limit ends the game."),
            category("trick_leader", any_seat, "0, or 1 + the seat that led the trick just ended."),
            category("trick_defender", any_seat, "0, or 1 + the seat that defended it."),
            category("trick_led", any_card, "0, or 1 + the card that was led."),
            category("trick_reply", any_card, "0, or 1 + the card that beat it or was thrown back."),
            category("trick_outcome", 4, "0 no trick just ended, 1 beaten, 2 thrown back, 3 taken."),
            quantity("fund", 0, self.fund, "Chips that the banker has still to place."),
            quantity("prizes_left", 0, self.prizes, "Prize cards that have still to get chips."),
        ]

    def action_names(self, seat: int) -> list[str]:
        if seat == self.players:
            return [*(f"place {chips}" for chips in range(1, self.max_prize + 1)), "wait"]
        return [*map(card_name, range(DECK_SIZE)), "wait"]

    def deck_cards(self) -> list[range]:
        return [range(DECK_SIZE), range(DECK_SIZE)]

    def integers(self) -> dict[str, int]:
        return {
            "players": self.players,
            "ante": self.ante,
            "fine": self.fine,
            "max_prize": self.max_prize,
            "prizes": self.prizes,
            "fund": self.fund,
            "max_tricks": self.max_tricks,
            "reward_chips": self.reward == "chips",
            "recall": self.recall,
        }

    def evaluation_episodes(self) -> int:
        return 10_000
