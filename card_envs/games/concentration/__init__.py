"""Concentration: turn up two cards, and keep them if they match."""

from card_envs.authoring import Game
from card_envs.games.concentration.options import ConcentrationOptions

GAME = Game(
    "Concentration",
    __name__,
    ConcentrationOptions,
    metrics={
        "turns": "Turns played, by all players together.",
        "pairs": "Pairs that the seat took.",
        "cleared": "1 if every pair was taken before the turn limit.",
        "won": "1/k if the seat is among the k with the most pairs. Alone, the same as `cleared`.",
    },
)
