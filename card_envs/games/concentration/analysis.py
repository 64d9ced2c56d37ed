"""Reading played games: what each move cost, and whether the player forgot or chose badly.

Columns:
    `card`: 1 or 2, for the first or the second card of the turn.
    `face`, `was_known`: The class of the card turned, and whether it had been shown before.
    `known_cards`: Cards that had been shown and lay face down.
    `partner_due`: A partner of the first card had been shown, and taking it was among the best moves.
    `partner_slot`, `partner_face`: The slot and class of the partner that was shown last, or -1 with none.
    `swaps`: The swaps that moved that partner. It is 0 once the partner has been turned in play.
    `lag`: Steps since that partner was shown, or 0 with none.
    `load`: The smallest memory of the latest cards that would still hold a partner, or 0 with none.
    `forgot`: The move was not among the best, and it passed over a due card or turned a known one in vain.
    `regret`: The best value less the move's own, in turns when alone and in pairs of lead in the duel.
    `forgetting_regret`, `strategy_regret`: The regret again, under its kind.

The figures are `regret_per_episode`, `forgetting_regret_per_episode`, `strategy_regret_per_episode`, and
`partners_missed`, which is the share of due partners that were not taken.

This judges behaviour. In the duel, turning a known card to give nothing away counts as forgetting when it
is a mistake.
"""

from typing import Any

import numpy as np

from card_envs.authoring import (
    Array,
    Batch,
    Chart,
    Columns,
    Curve,
    Log,
    Mean,
    action_values,
    regrets,
    true_state,
)
from card_envs.games.concentration.constants import FIRST_CARD, MAX_SLOTS, MISSED, STUDIED, TAKEN
from card_envs.games.concentration.options import ConcentrationOptions
from card_envs.games.concentration.text import class_name

EXACT_COUNTS = 16  # Higher ones are pooled, four points to a doubling.
NO_PARTNER = -1
NEVER = np.iinfo(np.int64).max


class GameLog(Log):
    """Follows each card from the step on which it was last shown."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        options = batch.variant.options
        assert isinstance(options, ConcentrationOptions)
        self._is_solvable, self._has_unseen_swaps = not options.why_unsolvable(), options.has_unseen_swaps
        self._step, self._tables = 0, np.arange(batch.size)
        self._shown_at, self._load, self._swaps = np.zeros((3, batch.size, options.slots), np.int64)

    def _follow_swaps(self, states: Array) -> None:
        tables = np.flatnonzero(states["other"])[:, np.newaxis]
        slots = np.hstack([states["event_slot"][tables], states["other"][tables]]) - 1
        self._swaps[tables, slots] = self._swaps[tables, slots[:, ::-1]] + 1
        if self._has_unseen_swaps:  # Otherwise both slots are about to be shown afresh.
            for history in (self._shown_at, self._load):
                history[tables, slots] = history[tables, slots[:, ::-1]]

    def before(self) -> None:
        self._truth, self._step = true_state(self.batch), self._step + 1
        states, status = self.batch.states, self._truth["status"]
        self._follow_swaps(states)
        in_view = (status == FIRST_CARD) | (status == MISSED)
        self._swaps[in_view] = 0
        studied = states["outcome"] == STUDIED
        in_view[studied, states["event_slot"][studied] - 1] = True
        self._shown_at[in_view], self._load[in_view] = self._step, 0
        self._known = (self._truth["shown"] == 1) & (status != TAKEN) & (status != FIRST_CARD)
        # Of two cards that are in view together, the later slot counts as the later shown.
        newest_first = np.argsort(self._shown_at * self._known, axis=1, kind="stable")[:, ::-1]
        self._load = np.maximum(self._load, 1 + np.argsort(newest_first, axis=1))
        if self._is_solvable:
            self._values = action_values(self.batch, self.batch.seats[0])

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
            regret = regrets(self._values)[tables, actions]
        has_partner, partner = partners.any(axis=1), (self._shown_at * partners).argmax(axis=1)
        return True, {
            "card": 1 + is_second,
            "face": cards[tables, slot],
            "was_known": was_known,
            "known_cards": known.sum(axis=1),
            "partner_due": is_second & was_due,
            "partner_slot": np.where(has_partner, partner, NO_PARTNER),
            "partner_face": np.where(has_partner, cards[tables, partner], NO_PARTNER),
            "swaps": np.where(has_partner, self._swaps[tables, partner], 0),
            "lag": np.where(has_partner, self._step - self._shown_at[tables, partner], 0),
            "load": np.where(has_partner, np.where(partners, self._load, NEVER).min(axis=1), 0),
            "forgot": forgot,
            "regret": regret,
            "forgetting_regret": regret * forgot,
            "strategy_regret": regret * ~forgot,
        }


def _regret_unit(options: ConcentrationOptions) -> str:
    return "turns" if options.players == 1 else "pairs of lead"


def notes(options: ConcentrationOptions) -> list[str]:
    if reason := options.why_unsolvable():
        return [f"There is no regret, since {reason}. Moves are judged against greedy."]
    return [f"Regret is in {_regret_unit(options)}, and ignores the turn limit."]


def figures(decisions: Columns, options: ConcentrationOptions) -> dict[str, Mean]:
    kinds = () if options.why_unsolvable() else ("regret", "forgetting_regret", "strategy_regret")
    return {
        **{f"{name}_per_episode": Mean(decisions[name], summed=True) for name in kinds},
        "partners_missed": Mean(decisions["forgot"], decisions["partner_due"]),
    }


def _pooled(counts: Array) -> Array:
    rounded = np.rint(2 ** (np.rint(4 * np.log2(np.maximum(counts, 1))) / 4))
    return np.where(counts <= EXACT_COUNTS, counts, rounded)


def _forgetting_charts(decisions: Columns, options: ConcentrationOptions) -> list[Chart]:
    def chart(by: str, x_label: str, x: Array, **style: Any) -> Chart:
        curves = {f"by_{by}": Curve("missed", x, decisions["forgot"], decisions["partner_due"])}
        return Chart(f"By {by}", x_label, "share of known partners missed", curves, y_range=(0, 1), **style)

    faces = [class_name(options, 1 + each) for each in range(options.classes)]
    slots = [str(slot) for slot in range(options.slots)]
    charts = [
        chart("lag", "steps since the partner was shown", _pooled(decisions["lag"]), x_scale="log"),
        chart("load", "cards to hold, to keep the partner", decisions["load"]),
        chart("face", "the partner's face", decisions["partner_face"], x_names=faces),
        chart("slot", "the partner's slot", decisions["partner_slot"], x_names=slots),
    ]
    if options.swaps:
        charts.append(chart("swaps", "swaps that moved the partner", _pooled(decisions["swaps"])))
    return charts


def _regret_chart(decisions: Columns, options: ConcentrationOptions, card: int, name: str) -> Chart:
    curves = {
        f"{kind}_regret_of_{name}_card": Curve(
            kind, decisions["known_cards"], decisions[f"{kind}_regret"], decisions["card"] == card
        )
        for kind in ("forgetting", "strategy")
    }
    y_label = f"regret of a move ({_regret_unit(options)})"
    return Chart(f"The {name} card", "cards seen and still face down", y_label, curves)


def pictures(decisions: Columns, options: ConcentrationOptions) -> dict[str, list[Chart]]:
    found = {"forgetting": _forgetting_charts(decisions, options)}
    if not options.why_unsolvable():
        found["regret"] = [_regret_chart(decisions, options, *card) for card in ((1, "first"), (2, "second"))]
    return found
