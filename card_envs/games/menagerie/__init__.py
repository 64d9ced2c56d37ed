"""Menagerie: when two top cards match, their owners race to say each other's animal."""

from card_envs.authoring import Game, Handicap
from card_envs.games.menagerie.options import MenagerieOptions

GAME = Game(
    "Menagerie",
    __name__,
    MenagerieOptions,
    metrics={
        "cards": "Cards that the seat holds, in its stack and its pile. In races, 0.",
        "won": "1/k if the seat is among the k with the most cards. In races, 0.",
        "races_won": "Piles that the seat took with a correct call. In races, its right answers in time.",
        "races_lost": "Piles that it lost to a correct call. In races, those that it did not answer in time.",
        "wrong_names": "Calls of a wrong name while its card had a match. Void calls do not count.",
        "false_calls": "Calls while its card had no match. Void calls do not count.",
        "decision_ms": "Mean time to a pass or call, or else to the window's end. Nearly all are passes.",
        "flips_survived": "Cards turned, by all players, before the seat went out or the game ended.",
        "calls": "Calls that the seat made, void ones included.",
        "call_ms": "Mean time from a turned card to those calls.",
        "call_accuracy": "The share of those calls that were right, whether or not they won the race.",
    },
    metric_weights={"call_ms": "calls", "call_accuracy": "calls"},
    timed=True,
    handicap=Handicap("latency_ms", "latency", "every answer late by `latency_ms`"),
)
