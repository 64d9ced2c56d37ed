"""Card Lottery's picture. A player clicks a card to play it; the banker places chips by button or digit."""

import math

from card_envs.authoring import RANKS, Array, View
from card_envs.authoring.drawing import (
    CLOTH,
    GOLD,
    MINT,
    MIST,
    PAPER,
    RED,
    Canvas,
    Point,
    Scene,
    Shot,
    numbered,
    stand_in,
)
from card_envs.games.card_lottery.options import (
    BEATEN,
    DEFENDING,
    LEADING,
    NO_TRICK,
    OVER,
    PLACING,
    PRIZES_A_ROUND,
    ROUND_SHOWN,
    TAKEN,
    THROWN_BACK,
)

_MIDDLE_Y = CLOTH.top + 256
_SMALL, _LARGE = 42, 72  # Card widths.
_READABLE_STEP = 22  # What must show of a small card for its rank to be read.
_OUTCOMES = {BEATEN: "beat it", THROWN_BACK: "threw it back", TAKEN: "took it"}


def _in_order(flags: Array) -> list[int]:
    return sorted(flags.nonzero()[0].tolist(), key=lambda card: card % RANKS)


def _banks(scene: Scene) -> bool:
    return scene.seat == scene.options.players


def _mover(view: View) -> int | None:
    """The player who plays the next card."""
    leader, players = int(view["leader"]), len(view["holding"])
    if view["phase"] != DEFENDING:
        return leader if view["phase"] == LEADING else None
    leftward = ((leader + places) % players for places in range(1, players))
    return next((place for place in leftward if view["holding"][place]), None)


def _newly_dealt(scene: Scene) -> list[int]:
    if scene.before is None or scene.view["phase"] != ROUND_SHOWN:
        return []
    return _in_order(scene.view["table"] != scene.before["table"])


def _draw_plate(canvas: Canvas, scene: Scene, place: int, at: Point) -> None:
    view = scene.view
    held = int(view["holding"][place])
    canvas.plate(scene.name(place), at, 150, place == _mover(view))
    cards = "out" if view["phase"] >= LEADING and not held else f"{held} card{'' if held == 1 else 's'}"
    canvas.text(f"{cards}, chips {view['chips'][place]}", (at[0], at[1] + 25), 22, MIST, width=180)


def _draw_backs(canvas: Canvas, count: int, at: Point, width: int, span: int) -> None:
    step = min(width / 3, (span - width) / max(1, count - 1))
    for place in range(count):
        canvas.back((at[0] + step * (place - (count - 1) / 2), at[1]), width)


def _draw_far_player(canvas: Canvas, scene: Scene, place: int) -> None:
    span = (CLOTH.width - 10) // (scene.options.players - 1)
    x, top = 5 + (place - 0.5) * span, CLOTH.top + 96
    _draw_plate(canvas, scene, place, (x, CLOTH.top + 22))
    cards = _in_order(scene.view["table"] == 1 + place)
    if not cards:
        _draw_backs(canvas, int(scene.view["holding"][place]), (x, top), _SMALL, span - 24)
        return
    rows = min(3, math.ceil(len(cards) / (1 + (span - 24 - _SMALL) // _READABLE_STEP)))
    length = math.ceil(len(cards) / rows)
    for row in range(rows):
        at = (x, top + row * (46 if rows < 3 else 32))
        canvas.fan(cards[row * length : (row + 1) * length], at, _SMALL, span - 24, _newly_dealt(scene))


def _draw_near_player(canvas: Canvas, scene: Scene) -> None:
    view, at = scene.view, (CLOTH.centerx, CLOTH.bottom - 106)
    _draw_plate(canvas, scene, 0, (CLOTH.centerx, CLOTH.bottom - 38))
    cards = _in_order((view["table"] == 1) | (view["hand"] == 1))
    if not cards:
        _draw_backs(canvas, int(view["holding"][0]), at, _LARGE, CLOTH.width - 30)
    playable = [] if _banks(scene) else [card for card in cards if canvas.offers(card)]
    areas = canvas.fan(cards, at, _LARGE, CLOTH.width - 30, playable or _newly_dealt(scene))
    for card, area in zip(cards, areas, strict=True):
        if card in playable:
            canvas.control(area, card)


def _draw_bank(canvas: Canvas, scene: Scene) -> None:
    view, x = scene.view, 100
    canvas.plate(f"Bank: {scene.names[-1]}", (x, _MIDDLE_Y - 26), 170, view["phase"] == PLACING)
    bank = -int(view["chips"].sum())
    canvas.chips(bank, (x, _MIDDLE_Y + 26), 36)
    canvas.text(f"chips {bank}", (x, _MIDDLE_Y + 56), 24)
    if scene.before is not None:
        canvas.change(bank + int(scene.before["chips"].sum()), (x + 86, _MIDDLE_Y + 22))


def _draw_prizes(canvas: Canvas, scene: Scene) -> None:
    view = scene.view
    for prize in range(PRIZES_A_ROUND):
        rank, chips, seat, paid = (
            int(view[f"prize_{part}"][prize]) for part in ("rank", "chips", "seat", "paid")
        )
        x = CLOTH.centerx + 20 + (prize - (PRIZES_A_ROUND - 1) / 2) * 146
        at = (x - 22, _MIDDLE_Y)
        area = canvas.card(stand_in(rank - 1), at, _LARGE) if rank else canvas.back(at, _LARGE, color=RED)
        if chips:
            canvas.chips(chips, (x + 44, _MIDDLE_Y + 14), 26)
            canvas.text(str(chips), (x + 44, _MIDDLE_Y + 40), 26, GOLD)
        if seat:
            canvas.outline(area, MINT if paid else PAPER)
            canvas.text(scene.name(seat - 1), (at[0], area.bottom + 17), 22, width=138)
            canvas.text(
                "won" if paid else "matched, unpaid", (at[0], area.bottom + 35), 20, MINT if paid else MIST
            )
        elif view["phase"] == PLACING and prize == -int(view["prizes_left"]) % PRIZES_A_ROUND:
            canvas.outline(area)


def _draw_trick(canvas: Canvas, scene: Scene) -> None:
    view = scene.view
    if view["phase"] == DEFENDING:
        leader, defender, led, reply, verb = (
            int(view["leader"]),
            _mover(view),
            int(view["led"]),
            0,
            "to answer",
        )
    elif view["trick_outcome"] != NO_TRICK:
        leader, defender = int(view["trick_leader"]) - 1, int(view["trick_defender"]) - 1
        led, reply, verb = (
            int(view["trick_led"]),
            int(view["trick_reply"]),
            _OUTCOMES[int(view["trick_outcome"])],
        )
    else:
        return
    for side, place, card, did in ((-1, leader, led, "led"), (1, defender or 0, reply, verb)):
        at = (CLOTH.centerx + 76 * side, _MIDDLE_Y)
        area = canvas.card(card - 1, at, _LARGE) if card else canvas.back(at, _LARGE, 0)
        canvas.text(scene.name(place), (at[0], area.bottom + 17), 22, width=146)
        canvas.text(did, (at[0], area.bottom + 35), 22, GOLD)


def _caption(canvas: Canvas, scene: Scene) -> str:
    view, mover = scene.view, _mover(scene.view)
    if view["phase"] == PLACING:
        return "The banker puts chips on each prize."
    if view["phase"] == ROUND_SHOWN:
        last = view["prizes_left"] == 0
        return (
            "Remember these cards: the hands are picked up next."
            if last
            else "Cards that won nothing are fined."
        )
    if mover is None:
        return "The game is over."
    if canvas.controls:
        verb = "Lead" if view["phase"] == LEADING else "Answer with"
        return f"{verb} a raised card: click it, or use the arrows and Enter."
    if canvas.legal and mover == 0 and not _banks(scene):
        return "You have no answer, so you take the card."
    return f"{scene.name(mover)} to {'lead' if view['phase'] == LEADING else 'answer'}."


def draw(canvas: Canvas, scene: Scene) -> None:
    options, view = scene.options, scene.view
    for place in range(1, options.players):
        _draw_far_player(canvas, scene, place)
    _draw_bank(canvas, scene)
    _draw_near_player(canvas, scene)
    if view["phase"] in (PLACING, ROUND_SHOWN):
        _draw_prizes(canvas, scene)
        canvas.status(f"Fund: {view['fund']} chips for {view['prizes_left']} prizes")
    else:
        _draw_trick(canvas, scene)
        canvas.status(f"Tricks left: {view['tricks_left']}")
    if _banks(scene) and view["phase"] == PLACING and canvas.legal is not None:
        canvas.buttons("Chips to place", numbered(options.max_prize))
    else:
        canvas.caption(_caption(canvas, scene))


def shots(scene: Scene) -> list[Shot]:
    phase = int(scene.view["phase"])
    hold_ms = {PLACING: 350, ROUND_SHOWN: 2200, LEADING: 1200, DEFENDING: 700, OVER: 1200}[phase]
    if _banks(scene) and phase in (LEADING, DEFENDING):
        return [Shot(scene, hold_ms / 2)]  # The banker only looks on.
    return [
        Shot(scene, hold_ms, study=phase == ROUND_SHOWN or (phase == DEFENDING and _mover(scene.view) == 0))
    ]
