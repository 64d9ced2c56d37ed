"""Card Lottery: win the banker's prizes, then shed the cards that won nothing."""

from card_envs.authoring import Game
from card_envs.games.card_lottery.options import CardLotteryOptions

GAME = Game(
    "Card Lottery",
    __name__,
    CardLotteryOptions,
    metrics={
        "lost": "1 if the seat lost the shedding, alone or with others. 0 for the banker.",
        "chips": "Chips won, less chips paid. For the banker, the bank's.",
        "cards_left": "Cards that the seat still holds.",
    },
)
