"""Reading played games: what each move cost, and whether the player forgot or chose badly."""

from collections.abc import Mapping

import numpy as np

from card_envs.authoring import Array, Batch, Chart, Columns, Curve, Log, Mean
from card_envs.games.concentration.constants import FIRST_CARD, MAX_SLOTS, MISSED, STUDIED, TAKEN
from card_envs.games.concentration.options import ConcentrationOptions
from card_envs.games.concentration.truth import ROUNDING

EXACT_LAGS = 16  # Longer ones are pooled, four points to a doubling.
NEVER = np.iinfo(np.int64).max


def is_solvable(options: ConcentrationOptions) -> bool:
    return not options.why_unsolvable()


class GameLog(Log):
    """Follows each card from the step on which it was last shown."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        options = batch.variant.options
        assert isinstance(options, ConcentrationOptions)
        self._is_solvable, self._step, self._tables = is_solvable(options), 0, np.arange(batch.size)
        self._shown_at, self._load = np.zeros((2, batch.size, options.slots), np.int64)

    def before(self) -> None:
        self._truth, self._step = self.batch.true_state(), self._step + 1
        states, status = self.batch.states, self._truth["status"]
        in_view = (status == FIRST_CARD) | (status == MISSED)
        studied = states["outcome"] == STUDIED
        in_view[studied, states["event_slot"][studied] - 1] = True
        self._shown_at[in_view], self._load[in_view] = self._step, 0
        self._known = (self._truth["shown"] == 1) & (status != TAKEN) & (status != FIRST_CARD)
        # Of two cards that are in view together, the later slot counts as the later shown.
        newest_first = np.argsort(self._shown_at * self._known, axis=1, kind="stable")[:, ::-1]
        self._load = np.maximum(self._load, 1 + np.argsort(newest_first, axis=1))
        if self._is_solvable:
            self._values = self.batch.action_values(self.batch.seats[0])

    def after(self, actions: Array, best: Array | None) -> tuple[Array | bool, Columns]:
        assert best is not None
        tables, cards, known = self._tables, self._truth["cards"], self._known
        up, slot = self._truth["status"] == FIRST_CARD, np.minimum(actions, cards.shape[1] - 1)
        is_second, was_known, is_best = up.any(axis=1), known[tables, slot], best[tables, actions]
        places = MAX_SLOTS * tables[:, np.newaxis] + cards
        alike = np.bincount(places[known], minlength=MAX_SLOTS * len(tables))[places]
        # The known cards that lead to a pair: the partners of the card that is up, or else any known pair.
        partners = known & (cards == cards[tables, up.argmax(axis=1), np.newaxis]) & is_second[:, np.newaxis]
        pairing = np.where(is_second[:, np.newaxis], partners, known & (alike > 1))
        was_due = (pairing & best[:, :-1]).any(axis=1)
        forgot = ~is_best & ~pairing[tables, slot] & (was_due | was_known)
        regret = np.full(len(tables), np.nan)
        if self._is_solvable:
            regret = np.fmax.reduce(self._values, axis=1) - self._values[tables, actions]
            regret[regret < ROUNDING] = 0
        has_partner = partners.any(axis=1)
        return True, {
            "card": 1 + is_second,
            "face": cards[tables, slot],
            "was_known": was_known,
            "known_cards": known.sum(axis=1),
            "partner_due": is_second & was_due,
            "lag": np.where(has_partner, self._step - (self._shown_at * partners).max(axis=1), 0),
            "load": np.where(has_partner, np.where(partners, self._load, NEVER).min(axis=1), 0),
            "forgot": forgot,
            "regret": regret,
            "forgetting_regret": regret * forgot,
            "strategy_regret": regret * ~forgot,
        }


def notes(options: ConcentrationOptions) -> list[str]:
    if is_solvable(options):
        unit = "turns" if options.players == 1 else "pairs of lead"
        return [f"Regret is in {unit}, and ignores the turn limit."]
    reason = "takes one or two players" if options.players > 2 else "cannot hold a board this large"
    return [f"There is no regret, since the exact solver {reason}. Moves are judged against greedy."]


def figures(decisions: Columns, options: ConcentrationOptions) -> dict[str, Mean]:
    regrets = ("regret", "forgetting_regret", "strategy_regret") if is_solvable(options) else ()
    return {
        **{f"{name}_per_episode": Mean(decisions[name], summed=True) for name in regrets},
        "partners_missed": Mean(decisions["forgot"], decisions["partner_due"]),
    }


def pictures(decisions: Columns, options: ConcentrationOptions) -> dict[str, list[Chart]]:
    lag, due, forgot = decisions["lag"], decisions["partner_due"], decisions["forgot"]
    pooled = np.rint(2 ** (np.rint(4 * np.log2(np.maximum(lag, 1))) / 4))
    by_lag = Curve("missed", np.where(lag <= EXACT_LAGS, lag, pooled), forgot, due)
    by_load = Curve("missed", decisions["load"], forgot, due)
    missed = "share of known partners missed"
    found = {
        "forgetting": [
            Chart("By lag", "steps since the partner was shown", missed, {"by_lag": by_lag}, "log", (0, 1)),
            Chart(
                "By load", "cards to hold, to keep the partner", missed, {"by_load": by_load}, y_range=(0, 1)
            ),
        ]
    }
    if is_solvable(options):
        curves = {
            f"{kind}_regret": Curve(kind, decisions["known_cards"], decisions[f"{kind}_regret"])
            for kind in ("forgetting", "strategy")
        }
        unit = "turns" if options.players == 1 else "pairs of lead"
        found["regret"] = [Chart("Regret of a move", "cards seen and still face down", unit, curves)]
    return found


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
