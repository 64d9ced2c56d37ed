"""Lottery: agree a stake, and hope that your first card matches somebody's second."""

from card_envs.authoring import Game
from card_envs.games.lottery.options import LotteryOptions

GAME = Game(
    "Lottery",
    __name__,
    LotteryOptions,
    metrics={
        "chips": "The seat's standing: its balance plus its pile.",
        "won": "1/k if the seat is among the k with the best standing.",
    },
)
