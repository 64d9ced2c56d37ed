"""Card Lottery as text."""

from collections.abc import Iterable, Mapping

import numpy as np

from card_envs.authoring import RANK_NAMES, RANKS, Array, card_name
from card_envs.games.card_lottery.options import (
    BEATEN,
    DEFENDING,
    LEADING,
    NO_TRICK,
    PLACING,
    ROUND_SHOWN,
    TAKEN,
    THROWN_BACK,
    CardLotteryOptions,
)

_OUTCOMES = {BEATEN: "beat it with {}", THROWN_BACK: "threw it back with {}", TAKEN: "took it"}


def _cards(flags: Array) -> str:
    cards: Iterable[int] = np.flatnonzero(flags).tolist()
    return " ".join(card_name(card) for card in sorted(cards, key=lambda card: card % RANKS))


def _prize(view: Mapping[str, Array], prize: int, names: list[str]) -> str:
    rank, chips, seat = (int(view[f"prize_{part}"][prize]) for part in ("rank", "chips", "seat"))
    if not rank:
        return f"# for {chips}" if chips else "#"
    fate = (
        f"{'won' if view['prize_paid'][prize] else 'matched'} by {names[seat - 1]}" if seat else "unclaimed"
    )
    return f"{RANK_NAMES[rank - 1]} for {chips} {fate}"


def _trick(view: Mapping[str, Array], names: list[str]) -> str:
    leader, defender, led, reply = (
        int(view[f"trick_{part}"]) - 1 for part in ("leader", "defender", "led", "reply")
    )
    outcome = _OUTCOMES[int(view["trick_outcome"])].format(card_name(reply))
    return f"{names[leader]} led {card_name(led)}, {names[defender]} {outcome}"


def _status(view: Mapping[str, Array], names: list[str]) -> str:
    phase, leader = int(view["phase"]), names[int(view["leader"])]
    if phase in (PLACING, ROUND_SHOWN):
        stage = "placing chips" if phase == PLACING else "end of the round"
        return f"{stage} | first seat: {leader} | fund {view['fund']} | prizes left {view['prizes_left']}"
    if phase == LEADING:
        return f"to lead: {leader} | tricks left {view['tricks_left']}"
    if phase == DEFENDING:
        return f"{leader} led {card_name(int(view['led']) - 1)} | tricks left {view['tricks_left']}"
    return "game over"


def describe(options: CardLotteryOptions, view: Mapping[str, Array], seat: int) -> str:
    """`#` is a face-down prize. A prize is `won` by a new card, or `matched` by a face-up one for nothing."""
    offsets = range(options.players)
    if seat == options.players:
        names = [f"player {offset}" for offset in offsets]
    else:
        names = [f"seat +{offset}" if offset else "you" for offset in offsets]
    lines = []
    if view["phase"] in (PLACING, ROUND_SHOWN):
        lines.append("prizes: " + ", ".join(_prize(view, p, names) for p in range(len(view["prize_rank"]))))
    for offset, name in enumerate(names):
        cards = _cards((view["table"] == 1 + offset) | ((view["hand"] == 1) & (offset == 0)))
        lines.append(
            f"{name:>8} | chips {view['chips'][offset]:>3} | cards {view['holding'][offset]:>2} {cards}"
        )
    if view["trick_outcome"] != NO_TRICK:
        lines.append(_trick(view, names))
    return "\n".join([*map(str.rstrip, lines), f"{_status(view, names)} | bank {-view['chips'].sum()}"])
