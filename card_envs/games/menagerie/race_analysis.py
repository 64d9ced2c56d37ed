"""Played races as a log of trials, with a row for the step on which each race ended.

Columns:
    `flip`, `flipper`, `stimulus`, `own_top`, `match`: As in a game. `flip` counts the races.
    `clarity`: The option's value, or 0.
    `glimpses`: The ranks that the turning card showed, from the first to the last.
    `lead`: How many more of those showed a match than did not.
    `response`: "call", "pass", or "none" if the race ended first.
    `reaction_ms`: From the turning of the card to the response. `ended_ms` is also given for no response.
    `correct`: The response was right, and in time.
    `regret`, `best_lead`: Where the race is solved exactly, what all of its steps lost of the expected
        return, and the least lead at which the best rule would have given that response on that tick.

The figures are `answered_in_time`, the `accuracy` and `reaction_ms` of those races, and `regret_per_episode`.
The sweep has the same columns, from the first quarter of the deals at each of several clarities.
"""

import numpy as np

from card_envs.authoring import (
    RANK_NAMES,
    Array,
    Batch,
    Chart,
    Columns,
    Curve,
    Log,
    Mean,
    action_values,
    regrets,
)
from card_envs.games.menagerie import race_rule
from card_envs.games.menagerie.options import LEARNER, PLAY, MenagerieOptions

_COUNTERS = ("windows", "deciding_ms", "calls_made", "races_won", "races_lost")
_CLARITIES = (5, 10, 20, 30, 45, 60, 80)


def best_leads(options: MenagerieOptions) -> Array:
    """`[tick, 2]`: the lead at which the best rule passes, and that at which it calls."""
    bounds, first = race_rule.bounds(options), race_rule.first_log_odds(options)
    leads = (np.log(bounds / (1 - bounds)) - first) / race_rule.glimpse_weight(options)
    return np.c_[np.floor(leads[:, 0]), np.ceil(leads[:, 1])]


class TrialLog(Log):
    """It gathers each race's glimpses and regret, step by step."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        options = batch.variant.options
        assert isinstance(options, MenagerieOptions)
        self._options, self._tables = options, np.arange(batch.size)
        self._glimpses, self._lead, self._regret = np.full(batch.size, ""), *np.zeros((2, batch.size))
        self._bounds = None if options.why_unsolvable() else best_leads(options)

    def before(self) -> None:
        self._before = states = self.batch.states.copy()
        seen = self.batch.variant.fields("tokens").decode(self.batch.tokens[0])["top"]
        glimpsed, goes_on = seen[self._tables, states["flipper"]], states["tick"] > 0
        earlier = np.where(goes_on, np.strings.add(self._glimpses, " "), "")
        self._glimpses = np.strings.add(earlier, np.array(RANK_NAMES)[glimpsed - 1])
        self._lead = self._lead * goes_on + np.where((seen[:, 1:] == seen[:, :1]).any(1), 1, -1)
        self._values = None if self._bounds is None else action_values(self.batch, LEARNER)

    def after(self, actions: Array, best: Array | None) -> tuple[Array | bool, Columns]:
        before, top = self._before, self._before["top"][:, : self._options.players]
        added = {name: self.batch.states[name][:, LEARNER] - before[name][:, LEARNER] for name in _COUNTERS}
        called = (added["calls_made"] > 0).astype(int)
        in_time, best_lead = added["races_lost"] == 0, np.full(len(top), np.nan)
        if self._values is not None and self._bounds is not None:
            lost = regrets(self._values)[self._tables, actions]
            self._regret = self._regret * (before["tick"] > 0) + lost
            best_lead[in_time] = self._bounds[before["tick"], called][in_time]
        return (added["windows"] > 0) & (before["phase"] == PLAY), {
            "flip": before["flips"],
            "flipper": before["flipper"],
            "stimulus": top[self._tables, before["flipper"]],
            "own_top": top[:, 0],
            "match": (top[:, 1:] == top[:, :1]).any(1),
            "clarity": np.full(len(top), self._options.clarity or 0),
            "glimpses": self._glimpses,
            "lead": self._lead.astype(int),
            "response": np.array(["none", "pass", "call"])[in_time + called],
            "reaction_ms": np.where(in_time, added["deciding_ms"], np.nan),
            "ended_ms": added["deciding_ms"],
            "correct": added["races_won"] > 0,
            "regret": np.where(self._bounds is None, np.nan, self._regret),
            "best_lead": best_lead,
        }


def notes(options: MenagerieOptions) -> list[str]:
    if reason := options.why_unsolvable():
        return [f"There is no regret and no best bound, since {reason}."]
    return ["Regret is in return. Accuracy and reaction times are of the races that were answered in time."]


def figures(decisions: Columns, options: MenagerieOptions) -> dict[str, Mean]:
    answered = decisions["response"] != "none"
    return {
        "answered_in_time": Mean(answered),
        "accuracy": Mean(decisions["correct"], answered),
        "reaction_ms": Mean(decisions["reaction_ms"], answered),
        **(
            {} if options.why_unsolvable() else {"regret_per_episode": Mean(decisions["regret"], summed=True)}
        ),
    }


def pictures(decisions: Columns, options: MenagerieOptions) -> dict[str, list[Chart]]:
    answered, correct, time = decisions["response"] != "none", decisions["correct"], decisions["reaction_ms"]
    # A lead has the parity of the number of glimpses, so ticks are taken in pairs.
    bin_ms, label = 2 * options.tick_ms, "reaction time (ms)"
    binned = time // bin_ms * bin_ms
    times = {
        "right_answers": Curve("right answers", binned, where=answered & correct),
        "wrong_answers": Curve("wrong answers", binned, where=answered & ~correct),
    }
    found = {"reaction-times": [Chart("Reaction times", label, "share of each kind of answer", times)]}
    if not options.why_unsolvable():
        side = np.where(decisions["response"] == "call", 1, -1)
        bounds = {
            "bound": Curve("the agent's", binned, side * decisions["lead"], answered),
            "best_bound": Curve(
                "the best", binned, side * decisions["best_lead"], answered, is_reference=True
            ),
        }
        found["stopping-bound"] = [Chart("Stopping bound", label, "lead of the answer, in glimpses", bounds)]
    return found


def sweep(options: MenagerieOptions) -> list[dict[str, int]]:
    return [{"clarity": each} for each in sorted({*_CLARITIES, options.clarity})] if options.clarity else []


def sweep_pictures(swept: Columns, options: MenagerieOptions) -> dict[str, list[Chart]]:
    answered, label = swept["response"] != "none", "clarity (% of true glimpses)"
    accuracy = {"accuracy_by_clarity": Curve("accuracy", swept["clarity"], swept["correct"], answered)}
    time = {
        "reaction_ms_by_clarity": Curve("reaction time", swept["clarity"], swept["reaction_ms"], answered)
    }
    return {
        "clarity": [
            Chart("Accuracy, on a quarter of the deals", label, "share of answers that are right", accuracy),
            Chart("Reaction time, on the same", label, "mean reaction time (ms)", time),
        ]
    }
