"""Menagerie's picture. A name is picked or called by its button or its letter, and Space passes."""

from dataclasses import replace

from card_envs.authoring.drawing import (
    CLOTH,
    CORAL,
    GOLD,
    MINT,
    MIST,
    PAPER,
    Canvas,
    Point,
    Scene,
    Shot,
    ring,
    stand_in,
)
from card_envs.games.menagerie.narration import cards_held
from card_envs.games.menagerie.options import (
    INTRODUCTION,
    NAMES,
    NAMING,
    PASS,
    PLAY,
    REFLEX_CALL,
    REFLEX_PASS,
)

_KEYS = "clbtmgedrzph"  # One letter of each name: its first, where no shorter name has taken that.
_BUTTONS = [*((name, action, _KEYS[action]) for action, name in enumerate(NAMES)), ("pass", PASS, "space")]
_REFLEX_BUTTONS = [("call", REFLEX_CALL, "c"), ("pass", REFLEX_PASS, "space")]
_GAINED = "gained"  # Added to the last view of a window, to show how its calls were settled.


def _is_over(scene: Scene) -> bool:
    view, before = scene.view, scene.before
    if before is not None and before["phase"] == PLAY and view["tick"] == 0:
        return bool(before["flips_left"] == view["flips_left"])  # A window closed, and none opened.
    return sum(map(bool, cards_held(view))) == 1


def _turned(scene: Scene) -> float:
    """How far over the newest card is. It starts wide enough for a glimpse to be read."""
    options, now_ms = scene.options, scene.view["tick"] * scene.options.tick_ms
    if options.clarity:  # It never comes over.
        return 1 if _is_over(scene) else 0.5 + options.clarity / 200
    return 1 if now_ms >= options.turning_ms or _is_over(scene) else 0.5 + 0.5 * now_ms / options.turning_ms


def _draw_seat(canvas: Canvas, scene: Scene, place: int, at: Point, width: int) -> None:
    view, (x, y) = scene.view, at
    stack, pile, top, name = (int(view[field][place]) for field in ("stack", "pile", "top", "name"))
    edge, is_flipper = y - 0.7 * width, place == view["flipper"]
    label = f"Rival {place}" if scene.options.races and place else scene.name(place)
    canvas.plate(label, (x, edge - 22), 2 * width + 12, is_flipper and not _is_over(scene))
    if name:
        canvas.text(NAMES[name - 1], (x, y + 0.7 * width + 31), 18 + width // 7, GOLD, width=2 * width + 36)
    if stack + pile == 0:
        canvas.text("out", at, 30, MIST)
        return
    spot = at
    for side, count in () if scene.options.races else ((-1, stack), (1, pile)):
        spot = (x + side * (width / 2 + 4), y)
        canvas.back(spot, width, stack if side < 0 else 0)
        canvas.text(str(count), (spot[0], y + 0.7 * width + 12), 22, MIST)
    if top:
        area = canvas.card(stand_in(top - 1), spot, width, _turned(scene) if is_flipper else 1)
        if _GAINED in view and (view["top"] == top).sum() > 1:
            canvas.outline(area)
        elif scene.options.cue and view["match"][place]:
            canvas.outline(area, MINT)
    if _GAINED in view:
        canvas.change(view[_GAINED][place], (x - width / 2 - 6, y))


def _news(scene: Scene) -> str:
    view = scene.view
    if _GAINED in view:
        winner, loser = int(view[_GAINED].argmax()), int(view[_GAINED].argmin())
        return f"{scene.name(winner)} took cards from {scene.name(loser)}."
    if view["phase"] == NAMING:
        return f"Picking a name: {scene.name(int(view['flipper']))}"
    if view["phase"] == INTRODUCTION:
        return "Remember every name."
    return "The game is over." if _is_over(scene) else ""


def draw(canvas: Canvas, scene: Scene) -> None:
    options, view = scene.options, scene.view
    width = 80 if options.players <= 4 else 68 if options.players <= 8 else 54
    area = CLOTH.inflate(-2 * width - (170 if options.players <= 4 else 56), -1.4 * width - 92).move(0, -3)
    for place, at in enumerate(ring(options.players, area, 1.3 if options.players > 8 else 1)):
        _draw_seat(canvas, scene, place, at, width)
    news = _news(scene)
    if view["phase"] == PLAY and not news:
        now_ms = int(view["tick"]) * options.tick_ms
        color = CORAL if _turned(scene) < 1 else GOLD
        canvas.clock(now_ms / options.window_ms, (CLOTH.centerx, CLOTH.centery - 12), 76, color)
        canvas.text(f"{now_ms} ms", (CLOTH.centerx, CLOTH.centery + 42), 24, MIST)
    else:
        canvas.text(news, CLOTH.center, 30, PAPER, width=area.width - 2 * width - 40)
    canvas.status(f"{'Races left' if options.races else 'Cards left to turn'}: {view['flips_left']}")
    by_name = options.calls == "names"
    if canvas.legal is None or view["phase"] == INTRODUCTION:
        call = "call its owner's animal" if by_name else "call"
        ending = ", and pass if it does not." if options.races else " first."
        canvas.caption(f"When your top card matches another, {call}{ending}")
    else:
        canvas.buttons("", _BUTTONS if by_name else _REFLEX_BUTTONS)


def shots(scene: Scene) -> list[Shot]:
    options, view, before = scene.options, scene.view, scene.before
    if view["phase"] == NAMING:
        return [Shot(scene, 700)]
    if view["phase"] == INTRODUCTION:
        return [Shot(scene, 2000, study=True)]
    tick_ms = min(options.tick_ms, options.window_ms - int(view["tick"]) * options.tick_ms)
    tick = Shot(scene, tick_ms * options.time_scale, timed=True)
    if before is None or before["phase"] != PLAY or view["tick"] > 0:
        return [tick]
    if (cards_held(before) == cards_held(view)).all():
        # A call that comes just too late falls into this pause, and not on the next card.
        return [Shot(replace(scene, view=before, before=None), 300), tick]
    gained = view["stack"] + view["pile"] - before["stack"] - before["pile"]
    return [Shot(replace(scene, view={**before, _GAINED: gained}, before=None), 1400), tick]
