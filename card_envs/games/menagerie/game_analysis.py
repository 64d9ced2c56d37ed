"""Played games as a log of trials: one row for each turned card that the learner watched.

The row is of the step on which it passed, called or ran out of time. Picking a name and waiting get none.

Columns:
    `flip`, `flipper`: The number of the turned card, from 1, and the seat that turned it. The agent's is 0.
    `stimulus`: 1 + its true rank.
    `own_top`, `own_pile`: 0 or 1 + the true rank of the agent's top card, and the size of its pile.
    `match`: The agent's card had a match.
    `older_match`: It had a match in which neither card was the turning one.
    `response`: "call", "pass" or "none".
    `reaction_ms`: From the turning of the card to the response, with `latency_ms` but without the saying.
    `correct`: A call named a matching player, or there was no call and no match.
    `guess`: A call with an empty pile. It can neither win nor lose, so some agents make many, at 0 ms.
    `won_race`: The call took a pile.

The figures `call_ms` and `call_accuracy`, and both pictures, leave guesses out, unlike the game's metrics of
those names. `guesses_among_calls` is their share. `matches_called` and `races_won` are shares of the trials
with a match.
"""

import numpy as np

from card_envs.authoring import Array, Chart, Columns, Curve, Log, Mean
from card_envs.games.menagerie.options import MenagerieOptions
from card_envs.games.menagerie.piles import NO_CARD

_COUNTERS = ("windows", "deciding_ms", "calls_made", "calls_right", "races_won")


class TrialLog(Log):
    """A step on which the learner stops watching runs on until its window is settled."""

    def before(self) -> None:
        states, players = self.batch.states, self.batch.variant.options.players
        self._counts = {name: states[name][:, 0].copy() for name in _COUNTERS}
        self._flips, self._flipper = states["flips"].copy(), states["flipper"].copy()
        self._top, self._pile = states["top"][:, :players].copy(), states["pile"][:, 0].copy()

    def after(self, actions: Array, best: Array | None) -> tuple[Array | bool, Columns]:
        options, top, flipper = self.batch.variant.options, self._top, self._flipper
        assert isinstance(options, MenagerieOptions)
        added = {name: self.batch.states[name][:, 0] - before for name, before in self._counts.items()}
        matches = (top[:, 1:] == top[:, :1]) & (top[:, :1] != NO_CARD)
        at_rest = (flipper[:, np.newaxis] != 0) & (flipper[:, np.newaxis] != np.arange(1, options.players))
        called, in_time = added["calls_made"] > 0, added["deciding_ms"] < options.window_ms
        return added["windows"] > 0, {
            "flip": self._flips,
            "flipper": flipper,
            "stimulus": top[np.arange(len(top)), flipper],
            "own_top": top[:, 0],
            "own_pile": self._pile,
            "match": matches.any(axis=1),
            "older_match": (matches & at_rest).any(axis=1),
            "response": np.array(["none", "pass", "call"])[in_time.astype(int) + called],
            "reaction_ms": np.where(in_time, added["deciding_ms"], np.nan),
            "correct": np.where(called, added["calls_right"] > 0, ~matches.any(axis=1)),
            "guess": called & (self._pile == 0),
            "won_race": added["races_won"] > 0,
        }


def _calls_in_earnest(decisions: Columns) -> Array:
    return (decisions["response"] == "call") & ~decisions["guess"]


def notes(options: MenagerieOptions) -> list[str]:
    return [
        "A call with an empty pile costs nothing. It is marked as a guess, and left out of the curves.",
        f"There is no regret, since {options.why_unsolvable()}.",
    ]


def figures(decisions: Columns, options: MenagerieOptions) -> dict[str, Mean]:
    calls = _calls_in_earnest(decisions)
    return {
        "call_ms": Mean(decisions["reaction_ms"], calls),
        "call_accuracy": Mean(decisions["correct"], calls),
        "guesses_among_calls": Mean(decisions["guess"], decisions["response"] == "call"),
        "matches_called": Mean(decisions["response"] == "call", decisions["match"]),
        "races_won": Mean(decisions["won_race"], decisions["match"]),
    }


def pictures(decisions: Columns, options: MenagerieOptions) -> dict[str, list[Chart]]:
    calls, time, correct = _calls_in_earnest(decisions), decisions["reaction_ms"], decisions["correct"]
    times = {
        "right_calls": Curve("right calls", time, where=calls & correct),
        "wrong_calls": Curve("wrong calls", time, where=calls & ~correct),
        "passes": Curve("passes", time, where=decisions["response"] == "pass"),
    }
    accuracy = {
        "accuracy": Curve("all calls", time, correct, calls),
        # A match between two cards at rest is plain from the start, so speed costs nothing there.
        "accuracy_on_glimpses": Curve(
            "without older matches", time, correct, calls & ~decisions["older_match"]
        ),
    }
    label = "reaction time (ms)"
    return {
        "reaction-times": [Chart("Reaction times", label, "share of each kind of response", times)],
        "speed-accuracy": [
            Chart("Speed against accuracy", label, "share of calls right", accuracy, y_range=(0, 1))
        ],
    }
