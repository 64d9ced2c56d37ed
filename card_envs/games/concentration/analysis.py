"""Reading memory from played games, with nothing but what the seat observed."""

from collections.abc import Mapping

import numpy as np

from card_envs.engine.records import Array
from card_envs.games.concentration.options import FIRST_CARD, MAX_SLOTS, MISSED, STUDIED, TAKEN


def partner_trials(events: Mapping[str, Array], lengths: Array) -> tuple[Array, Array]:
    """Every turn whose first card has a partner that was shown before and is still on the board.

    `events` is the decoded event view, `[steps, tables]`, and `lengths` each table's steps. Returns, for each
    such turn, the steps since a partner was last shown, and whether the second card made the pair.
    """
    outcomes, slots, faces = events["outcome"], events["slot"], events["face"]
    tables = np.arange(len(lengths))
    known, shown_at = np.zeros((2, len(tables), 1 + MAX_SLOTS), np.int64)
    lags, found = [np.zeros(0, np.int64)], [np.zeros(0, bool)]
    for step in range(len(outcomes) - 1):
        outcome, slot = outcomes[step], slots[step]
        is_trial = (outcome == FIRST_CARD) & (step < lengths) & (events["mover"][step] == 0)
        if is_trial.any():
            partners = known == faces[step][:, np.newaxis]
            partners[tables, slot] = False
            is_trial &= partners.any(axis=1)
            lags.append(step - (shown_at * partners).max(axis=1)[is_trial])
            found.append(outcomes[step + 1][is_trial] == TAKEN)
        shown, taken = np.isin(outcome, (FIRST_CARD, MISSED, STUDIED)), outcome == TAKEN
        known[shown, slot[shown]], shown_at[shown, slot[shown]] = faces[step][shown], step
        known[taken, slot[taken]] = known[taken, slots[step - 1][taken]] = 0
    return np.concatenate(lags), np.concatenate(found)
