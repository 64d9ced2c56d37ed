"""Concentration in few words, for `make_text(style="compact")`."""

import numpy as np

from card_envs.authoring import by_seat, listed
from card_envs.games.concentration import narration
from card_envs.games.concentration.constants import (
    DECOY,
    FIRST_CARD,
    MISSED,
    NOTHING,
    STUDIED,
    SWAPPED,
    TAKEN,
)
from card_envs.games.concentration.narration import View
from card_envs.games.concentration.options import ConcentrationOptions

_LAST_TURNS = 10  # Only these are counted down.
_EVENTS = {FIRST_CARD: "First", TAKEN: "Pair", MISSED: "Miss", STUDIED: "Study", DECOY: "Decoy"}


def rules(options: ConcentrationOptions, seat: int) -> str:
    example = _card(options, 0, 1)
    return f'{narration.rules(options, seat)}\n"{example}" means that slot 0 shows that card.'


def _card(options: ConcentrationOptions, slot: int, face: int) -> str:
    return f"{slot}={narration.face_name(options, face).partition(' ')[2]}"


def events(options: ConcentrationOptions, before: View | None, view: View, seat: int) -> list[str]:
    outcome, faces = narration.shown(options, before, view)
    if outcome == NOTHING:
        return []
    if outcome == SWAPPED:
        return [f"Swap: {' and '.join(map(str, faces))}"]
    if len(faces) > 1 and before is not None:  # The first card has been told already.
        faces = {slot: face for slot, face in faces.items() if before["status"][slot] != FIRST_CARD}
    mover = (int(view["mover"]) - (outcome == MISSED)) % options.players
    whose = f" of player {mover}" if mover and outcome not in (STUDIED, DECOY) else ""
    return [f"{_EVENTS[outcome]}{whose}: {listed(_card(options, *each) for each in faces.items())}"]


def situation(options: ConcentrationOptions, view: View, seat: int) -> list[str]:
    lines = [f"Pairs: {by_seat(view['pairs'])}"] * (options.players > 1)
    if view["turns_left"] <= _LAST_TURNS:
        lines.append(f"Turns left: {view['turns_left']}")
    if options.recall and options.view == "events":
        lines += narration.situation(options, view, seat)[1:]
    elif options.recall:
        known = np.flatnonzero(narration.is_known(view)).tolist()
        lines.append(f"Seen: {listed(_card(options, slot, view['face'][slot]) for slot in known)}")
    return lines
