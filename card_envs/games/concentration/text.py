"""Concentration as text."""

from collections.abc import Mapping

from card_envs.authoring import RANK_NAMES, SUIT_NAMES, SUITS, Array
from card_envs.games.concentration.constants import (
    DECOY,
    FIRST_CARD,
    MISSED,
    NOTHING,
    SEEN,
    SEEN_PARTNER,
    STUDIED,
    SWAPPED,
    TAKEN,
)
from card_envs.games.concentration.options import ConcentrationOptions

_FRAMES = {TAKEN: "({})", FIRST_CARD: "[{}]", MISSED: "<{}>", STUDIED: "*{}*", DECOY: "?{}?", SWAPPED: "~{}~"}
_OUTCOMES = {
    TAKEN: "a pair",
    FIRST_CARD: "first card",
    MISSED: "missed",
    STUDIED: "studied",
    DECOY: "a decoy",
}


def class_name(options: ConcentrationOptions, face: int) -> str:
    if options.match == "rank":
        return RANK_NAMES[face - 1]
    if options.match == "card":
        rank, suit = divmod(face - 1, SUITS)
        return RANK_NAMES[rank] + SUIT_NAMES[suit]
    rank, color = divmod(face - 1, 2)
    return ("" if options.match == "color" else RANK_NAMES[rank]) + "br"[color]


def _board(options: ConcentrationOptions, view: Mapping[str, Array]) -> list[str]:
    """`#` face down, `[K]` first card, `<K>` missed, `(K)` taken, and `.` gone or empty.

    In a study: `*K*` studied, `?K?` decoy, and `~#~` swapped.
    """
    cells = []
    for status, face in zip(view["status"].tolist(), view["face"].tolist(), strict=True):
        hidden = {TAKEN: ".", SWAPPED: "~#~"}.get(status, "#")
        cells.append(_FRAMES.get(status, "{}").format(class_name(options, face)) if face else hidden)
    columns = options.ranks
    return [
        f"{start:>3} |" + "".join(cell.center(6) for cell in cells[start : start + columns]).rstrip()
        for start in range(0, len(cells), columns)
    ]


def _event(options: ConcentrationOptions, view: Mapping[str, Array]) -> list[str]:
    lines = ["no card is shown"]
    if (outcome := int(view["outcome"])) == SWAPPED:
        lines = [f"slots {view['slot'] - 1} and {view['other'] - 1} are swapped"]
    elif outcome != NOTHING:
        lines = [
            f"slot {view['slot'] - 1} shows {class_name(options, int(view['face']))}: {_OUTCOMES[outcome]}"
        ]
    if options.recall:
        seen, partners = (
            " ".join(map(str, (view["seen"] == kind).nonzero()[0])) for kind in (SEEN, SEEN_PARTNER)
        )
        lines.append(f"seen: {seen or 'none'} | partners: {partners or 'none'}")
    return lines


def describe(options: ConcentrationOptions, view: Mapping[str, Array], seat: int) -> str:
    """A seat's observation, in either view."""
    rows = _event(options, view) if options.view == "events" else _board(options, view)
    mover = "you" if view["mover"] == 0 else f"seat +{view['mover']}"
    pairs = " ".join(map(str, view["pairs"]))
    return "\n".join([*rows, f"pairs {pairs} | to move: {mover} | turns left {view['turns_left']}"])
