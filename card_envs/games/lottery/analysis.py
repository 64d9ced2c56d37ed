"""Played games as stakes, against the learner's standing and the rounds left.

Columns:
    `rounds_left`: Rounds to play, this one included.
    `standing`, `lead`: The agent's balance plus its pile, and that less the best rival's.
    `stake`, `agreed_stake`: Its proposal, or 0 if it abstained, and the stake that the table played.

The figures are `stake_when_behind`, `stake_when_ahead`, and the share of rounds in which it `abstained`.
"""

import numpy as np

from card_envs.authoring import Array, Chart, Columns, Curve, Log, Mean
from card_envs.games.lottery.options import LotteryOptions

ABSTAINED = 0
STAGES = 3  # Of a game, each with a curve of its own.
FARTHEST = 5  # Leads beyond this many highest stakes are pooled.


class GameLog(Log):
    def before(self) -> None:
        states = self.batch.states
        self._standing = states["standing"][:, : self.batch.variant.options.players].copy()
        self._rounds_left = states["rounds_left"].copy()

    def after(self, actions: Array, best: Array | None) -> tuple[Array | bool, Columns]:
        abstain = self.batch.variant.action_space().n - 1
        return True, {
            "rounds_left": self._rounds_left,
            "standing": self._standing[:, 0],
            "lead": self._standing[:, 0] - self._standing[:, 1:].max(axis=1),
            "stake": np.where(actions == abstain, ABSTAINED, 1 + actions),
            "agreed_stake": self.batch.states["stake"],
        }


def figures(decisions: Columns, options: LotteryOptions) -> dict[str, Mean]:
    stake, lead = decisions["stake"], decisions["lead"]
    return {
        "stake_when_behind": Mean(stake, (stake != ABSTAINED) & (lead < 0)),
        "stake_when_ahead": Mean(stake, (stake != ABSTAINED) & (lead > 0)),
        "abstained": Mean(stake == ABSTAINED),
    }


def pictures(decisions: Columns, options: LotteryOptions) -> dict[str, list[Chart]]:
    stake, lead, left = decisions["stake"], decisions["lead"], decisions["rounds_left"]
    proposed, width, reach = stake != ABSTAINED, max(options.max_stake // 2, 1), FARTHEST * options.max_stake
    pooled = np.rint(np.clip(lead, -reach, reach) / width) * width
    by_lead = {}
    for rounds in np.array_split(np.arange(1, options.rounds + 1), min(STAGES, options.rounds)):
        where = proposed & np.isin(left, rounds)
        label = f"{rounds[0]} to {rounds[-1]} rounds left"
        by_lead[f"by_lead_with_{rounds[0]}_to_{rounds[-1]}_left"] = Curve(label, pooled, stake, where)
    by_round = {
        f"by_rounds_left_when_{label}": Curve(label, left, stake, proposed & (np.sign(lead) == sign))
        for label, sign in (("behind", -1), ("level", 0), ("ahead", 1))
    }
    label, limits = "mean stake proposed", (0, options.max_stake)
    return {
        "stakes": [
            Chart("By standing", "lead over the best rival (chips)", label, by_lead, y_range=limits),
            Chart("By rounds left", "rounds left", label, by_round, y_range=limits),
        ]
    }
