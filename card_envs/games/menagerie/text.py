"""Menagerie as text."""

from collections.abc import Mapping

from card_envs.authoring import RANK_NAMES, Array
from card_envs.games.menagerie.options import INTRODUCTION, NAMES, NAMING, MenagerieOptions


def _seat_label(offset: int) -> str:
    return "you" if offset == 0 else f"+{offset}"


def describe(options: MenagerieOptions, view: Mapping[str, Array], seat: int) -> str:
    """Each seat as `name top pile/stack`. `*` marks the card just turned, perhaps a glimpse; `!` the cue."""
    flipper, phase = int(view["flipper"]), view["phase"]
    if phase == NAMING:
        heading = f"naming | to pick: {_seat_label(flipper)}"
    elif phase == INTRODUCTION:
        heading = f"introduction | to turn: {_seat_label(flipper)}"
    else:
        unit = "races" if options.races else "flips"
        heading = f"{view['tick'] * options.tick_ms} ms | {unit} left {view['flips_left']}"
    seats = []
    for offset, (name, top) in enumerate(zip(view["name"].tolist(), view["top"].tolist(), strict=True)):
        label = _seat_label(offset) + (f" {NAMES[name - 1]}" if name else "")
        card = f"[{RANK_NAMES[top - 1]}]{'*' if offset == flipper else ''}" if top else "[ ]"
        card += "!" if options.cue and view["match"][offset] else ""
        pile, stack = view["pile"][offset], view["stack"][offset]
        counts = "" if options.races else f" {pile}/{stack}"
        seats.append(f"{label} {card}{counts}" if pile + stack else f"{label} out")
    return f"{heading}\n{' | '.join(seats)}"
