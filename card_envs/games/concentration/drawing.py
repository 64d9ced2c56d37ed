"""Concentration's picture. A click on a card turns it."""

import math
from dataclasses import replace

import numpy as np

from card_envs.authoring import RANKS, SUITS
from card_envs.authoring.drawing import CLOTH, CORAL, GOLD, MINT, MIST, Canvas, Rect, Scene, Shot, stand_in
from card_envs.games.concentration.constants import (
    DECOY,
    FACE_DOWN,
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

_BOARD = Rect(14, CLOTH.top + 10, CLOTH.width - 28, CLOTH.height - 80)
_OUTLINES = {FIRST_CARD: GOLD, MISSED: CORAL, TAKEN: MINT, STUDIED: GOLD, DECOY: CORAL, SWAPPED: GOLD}
_RECALLED = {SEEN: MIST, SEEN_PARTNER: MINT}
_GAP = 9


def _card(options: ConcentrationOptions, face: int) -> int:
    if options.match == "rank":
        return stand_in(face - 1)
    if options.match == "card":
        rank, suit = divmod(face - 1, SUITS)
        return suit * RANKS + rank
    rank, red = divmod(face - 1, 2)
    return stand_in(RANKS - 1 if options.match == "color" else rank, bool(red))


def _grid(slots: int) -> tuple[int, int]:
    """The card width and number of columns that give the largest cards, preferring full rows."""

    def width(columns: int) -> int:
        rows = math.ceil(slots / columns)
        return int(min(_BOARD.width / columns - _GAP, (_BOARD.height / rows - _GAP) / 1.4, 130))

    columns = max(range(2, slots + 1), key=lambda n: width(n) * (0.85 if slots % n else 1))
    return width(columns), columns


def _on_board(scene: Scene) -> Scene:
    """An event as a board. The mask says what is gone, and the step before gives a turn's first card."""
    if scene.options.view == "board":
        return scene
    view, slots = scene.view, scene.options.slots
    status, face = np.zeros((2, slots), np.int64)
    if scene.mask is not None and scene.mask[:slots].any():
        status[:] = np.where(scene.mask[:slots], FACE_DOWN, TAKEN)
    elif scene.options.laid < slots or 2 * view["pairs"].sum() == slots:
        status[:] = TAKEN  # No card is left, or nothing in view says which slots hold one.
    if view["outcome"] == SWAPPED:
        status[view["other"] - 1] = SWAPPED
    ends_turn = view["outcome"] in (TAKEN, MISSED)
    for event in (scene.before, view) if ends_turn else (view,):
        if event is not None and event["outcome"] != NOTHING:
            status[event["slot"] - 1], face[event["slot"] - 1] = view["outcome"], event["face"]
    return replace(scene, view={**view, "status": status, "face": face})


def _just_paired(scene: Scene) -> list[int]:
    """The slots of a pair that this step took. With recall, only the step before can tell them apart."""
    shown = (scene.view["status"] == TAKEN) & (scene.view["face"] > 0)
    if scene.options.recall and scene.options.view == "board":
        shown &= scene.before is not None and scene.before["status"] != TAKEN
    return shown.nonzero()[0].tolist()


def _draw_board(canvas: Canvas, scene: Scene) -> None:
    options, paired = scene.options, _just_paired(scene)
    width, columns = _grid(options.slots)
    rows = math.ceil(options.slots / columns)
    for slot, (status, face) in enumerate(zip(scene.view["status"], scene.view["face"], strict=True)):
        row, column = divmod(slot, columns)
        at = (
            _BOARD.centerx + (column - (columns - 1) / 2) * (width + _GAP),
            _BOARD.centery + (row - (rows - 1) / 2) * (int(width * 1.4) + _GAP),
        )
        gone = status == TAKEN and slot not in paired
        if face and not gone:
            area = canvas.card(_card(options, face), at, width)
            if status in _OUTLINES:
                canvas.outline(area, _OUTLINES[status])
        else:
            area = canvas.back(at, width, 0 if gone else 1)
            if status == SWAPPED:
                canvas.outline(area, _OUTLINES[status])
            elif "seen" in scene.view and scene.view["seen"][slot] in _RECALLED:
                canvas.outline(area, _RECALLED[scene.view["seen"][slot]])
        canvas.control(area, slot)


def _is_pause(scene: Scene) -> bool:
    """Whether this is an empty step of a study's delay, as far as the mask tells."""
    options, view = scene.options, scene.view
    waits = scene.mask is not None and bool(scene.mask[-1])
    shows_nothing = not view["face"].any() and SWAPPED not in view["status"]
    return options.study and waits and view["turns_left"] == options.turn_limit and shows_nothing


def _caption(canvas: Canvas, scene: Scene) -> str:
    view, mover = scene.view, scene.name(int(scene.view["mover"]))
    if 2 * view["pairs"].sum() == scene.options.laid:
        return "Every pair is taken."
    if view["turns_left"] == 0:
        return "The turns are used up."
    if STUDIED in view["status"]:
        return "Remember this card."
    if SWAPPED in view["status"]:
        return "These two cards change places."
    if DECOY in view["status"]:
        return "A decoy: ignore it."
    if _is_pause(scene):
        return "Wait for play to begin."
    outcome = "No match. " if MISSED in view["status"] else "A pair! " if _just_paired(scene) else ""
    card = "a second card" if FIRST_CARD in view["status"] else "a card"
    if canvas.controls:
        return f"{outcome}Turn {card}: click it, or use the arrows and Enter."
    return f"{outcome}{mover} to turn {card}."


def draw(canvas: Canvas, scene: Scene) -> None:
    scene = _on_board(scene)
    view, players = scene.view, scene.options.players
    _draw_board(canvas, scene)
    step = min(190, (CLOTH.width - 16) // players)
    for place, pairs in enumerate(view["pairs"]):
        x = CLOTH.centerx + (place - (players - 1) / 2) * step
        canvas.plate(scene.name(place), (x, CLOTH.bottom - 48), step - 10, place == view["mover"])
        canvas.text(f"{pairs} pair{'' if pairs == 1 else 's'}", (x, CLOTH.bottom - 19), 26, MIST)
    canvas.status(f"Turns left: {view['turns_left']}")
    canvas.caption(_caption(canvas, scene))


def _repeats_swap(scene: Scene) -> bool:
    if scene.before is None or not scene.options.has_unseen_swaps:
        return False
    now, before = (_on_board(replace(scene, view=view)).view["status"] for view in (scene.view, scene.before))
    return SWAPPED in now and np.array_equal(now == SWAPPED, before == SWAPPED)


def shots(scene: Scene) -> list[Shot]:
    board = _on_board(scene)
    if _repeats_swap(scene):  # Without a gap, a person would see the two swaps as one.
        name = "outcome" if scene.options.view == "events" else "status"
        blank = {**scene.view, name: np.where(scene.view[name] == SWAPPED, NOTHING, scene.view[name])}
        return [Shot(replace(scene, view=blank), 300), Shot(scene, 1100)]
    if DECOY in board.view["status"] or _is_pause(board):
        return [Shot(scene, 250)]
    return [Shot(scene, 600 if FIRST_CARD in board.view["status"] else 1100)]
