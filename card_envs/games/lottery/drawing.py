"""Lottery's picture. A stake is proposed by its button or its digit, and Space abstains."""

from dataclasses import replace

from card_envs.authoring import View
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
    numbered,
    ring,
    stand_in,
)

_RED = 2  # As the colour fields count.


def _draw_cards(canvas: Canvas, view: View, place: int, at: Point, width: int) -> None:
    """A first card that claims a pile is ringed in green, and the second card that it matches in red."""
    for side, which, other, color in ((-1, "first", "second", MINT), (1, "second", "first", CORAL)):
        spot, rank = (at[0] + side * (width / 2 + 5), at[1]), int(view[f"{which}_rank"][place])
        if rank == 0:
            canvas.back(spot, width, int(view[f"{other}_rank"][place] > 0))
            continue
        area = canvas.card(stand_in(rank - 1, bool(view[f"{which}_color"][place] == _RED)), spot, width)
        if rank in view[f"{other}_rank"]:
            canvas.outline(area, color)


def _draw_seat(canvas: Canvas, scene: Scene, place: int, at: Point, width: int) -> None:
    view, before, (x, y) = scene.view, scene.before, at
    chips, pile, standings = int(view["chips"][place]), int(view["pile"][place]), view["chips"] + view["pile"]
    leads = standings[place] == standings.max() > standings.min()
    canvas.plate(scene.name(place), (x, y - 0.7 * width - 21), 2 * width + 70, leads)
    _draw_cards(canvas, view, place, (x - 30, y), width)
    beside = x + width + 10
    canvas.chips(pile, (beside, y + 6), 28)
    canvas.text(f"pile {pile}", (beside, y + 30), 21, MIST, width=62)
    canvas.text(f"balance {chips}", (x, y + 0.7 * width + 16), 23, PAPER)
    if before is not None:
        canvas.change(
            standings[place] - before["chips"][place] - before["pile"][place], (beside, y - 0.7 * width + 10)
        )


def draw(canvas: Canvas, scene: Scene) -> None:
    options, view = scene.options, scene.view
    width = 72 if options.players <= 6 else 60
    for place, at in enumerate(
        ring(options.players, CLOTH.inflate(-2 * width - 110, -1.4 * width - 84).move(0, 2))
    ):
        _draw_seat(canvas, scene, place, at, width)
    played = options.rounds - int(view["rounds_left"])
    if played:
        canvas.text(f"Round {played}", (CLOTH.centerx, CLOTH.centery - 34), 36)
        canvas.chips(int(view["stake"]), (CLOTH.centerx, CLOTH.centery + 12), 36)
        canvas.text(f"stake {view['stake']}", (CLOTH.centerx, CLOTH.centery + 44), 28, GOLD)
    else:
        canvas.text("The middle proposal sets the stake.", CLOTH.center, 28, width=440)
    canvas.status(f"Rounds left: {view['rounds_left']}")
    if canvas.legal is None:
        canvas.caption("A first card takes the pile of every second card of its rank.")
    else:
        canvas.buttons("Next stake", [*numbered(options.max_stake), ("abstain", options.max_stake, "space")])


def shots(scene: Scene) -> list[Shot]:
    view, before = scene.view, scene.before
    if before is None:
        return [Shot(scene, 1000)]
    staked = {"chips": before["chips"] - view["stake"], "pile": before["pile"] + view["stake"]}
    dealt = {**view, **staked, "first_rank": 0 * view["first_rank"]}
    return [Shot(replace(scene, view=dealt, before=None), 800), Shot(scene, 1800)]
