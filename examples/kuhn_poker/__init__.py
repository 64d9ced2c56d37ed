"""Kuhn poker: each of two players antes a chip and gets one of three cards. One chip more may be bet."""

from dataclasses import dataclass
from typing import Any

from card_envs.authoring import PLAYERS, Field, Game, Options, category, integer, option, register

JACK, QUEEN, KING = DECK = (9, 10, 11)  # The clubs of those ranks.
PASS, BET, WAIT = range(3)  # After a bet, to pass is to fold, and to bet is to call.


@dataclass(frozen=True)
class KuhnOptions(Options):
    players: int = option(2, integer(2, 2), "It is a game for two.")
    opponents: Any = option("expert", PLAYERS, "Who plays the other seat.")

    def fields(self) -> list[Field]:
        return [
            category("card", 3, "The observer's own card: jack, queen or king."),
            category("moves", 3, "Each move so far: 0 not yet made, 1 a pass, 2 a bet.", per=("move", 3)),
        ]

    def action_names(self, seat: int) -> list[str]:
        return ["pass", "bet", "wait"]

    def deck_cards(self) -> list[tuple[int, ...]]:
        return [DECK]

    def evaluation_episodes(self) -> int:
        return 100_000


GAME = Game("Kuhn poker", __name__, KuhnOptions)

register("Example/KuhnPoker-v0", game=f"{__name__}:GAME")
