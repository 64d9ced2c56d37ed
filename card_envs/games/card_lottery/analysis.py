"""Played games as agreement with the expert: a player's by trick, and the banker's by prize.

A player's columns:
    `trick`, `defending`, `cards_held`: The trick, from 1, whether it answers a lead, and its hand's size.

The banker's columns:
    `prize`, `fund`: The prize card, from 1, and the chips still to place.
    `chips`, `expert_chips`: What it placed, and what `expert` would place with that fund.

Often every legal card is equally good. The figure `agreement_where_it_matters` counts only the other
decisions, and `chance_where_it_matters` is what a random legal action would reach on them.
"""

import numpy as np

from card_envs.authoring import Array, Chart, Columns, Curve, Log, Mean, true_state
from card_envs.games.card_lottery.options import DEFENDING, CardLotteryOptions

LAST_TRICK = 40  # Later ones are rare, and are pooled with it.


class GameLog(Log):
    def before(self) -> None:
        self._truth = true_state(self.batch)

    def after(self, actions: Array, best: Array | None) -> tuple[Array | bool, Columns]:
        options, truth = self.batch.variant.options, self._truth
        assert isinstance(options, CardLotteryOptions) and best is not None
        if options.role == "banker":
            return True, {
                "prize": 1 + options.prizes - truth["prizes_left"],
                "fund": truth["fund"],
                "chips": 1 + actions,
                "expert_chips": 1 + best.argmax(axis=1),
            }
        return True, {
            "trick": 1 + options.max_tricks - truth["tricks_left"],
            "defending": truth["phase"] == DEFENDING,
            "cards_held": (truth["holder"] == 1).sum(axis=1),
        }


def _matters(decisions: Columns) -> Array:
    return decisions["best_actions"] < decisions["legal_actions"]


def figures(decisions: Columns, options: CardLotteryOptions) -> dict[str, Mean]:
    return {
        "agreement_where_it_matters": Mean(decisions["best"], _matters(decisions)),
        "chance_where_it_matters": Mean(
            decisions["best_actions"] / decisions["legal_actions"], _matters(decisions)
        ),
    }


def pictures(decisions: Columns, options: CardLotteryOptions) -> dict[str, list[Chart]]:
    if options.role == "banker":
        curves = {
            "chips": Curve("the agent", decisions["prize"], decisions["chips"]),
            "expert_chips": Curve(
                "the expert, with the same fund", decisions["prize"], decisions["expert_chips"]
            ),
        }
        limits = (0, options.max_prize)
        return {
            "prizes": [
                Chart("Chips on each prize", "prize, in the order laid", "chips", curves, y_range=limits)
            ]
        }
    trick, matters = np.minimum(decisions["trick"], LAST_TRICK), _matters(decisions)
    chance = decisions["best_actions"] / decisions["legal_actions"]
    curves = {
        "agreement": Curve("the agent", trick, decisions["best"], matters),
        "chance": Curve("a random legal card", trick, chance, matters),
    }
    title, label = "Agreement, where some legal card is worse", "share among the expert's best cards"
    return {"agreement": [Chart(title, "trick", label, curves, y_range=(0, 1))]}
