"""The four suit signs."""

import math

from card_envs.engine.helpers.cards import CLUBS, DIAMONDS, HEARTS, SPADES
from card_envs.rendering.paint import INK, RED, Color, Point, curve, mirrored
from card_envs.rendering.sdl import Surface, pygame


def _disc(x: float, y: float, radius: float) -> list[Point]:
    angles = (math.tau * step / 32 for step in range(32))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


_STEM = mirrored(curve((0.03, -0.1), (0.02, 0.25), (0.05, 0.4), (0.19, 0.5)))
_HEART = curve((0, -0.24), (0.06, -0.58), (0.48, -0.55), (0.46, -0.19), (0.44, 0.06), (0.14, 0.22), (0, 0.5))
_SPADE = curve((0, -0.52), (0.13, -0.27), (0.42, -0.13), (0.43, 0.1), (0.44, 0.37), (0.08, 0.4), (0, 0.12))
_DIAMOND = curve((0, -0.52), (0.1, -0.33), (0.25, -0.14), (0.4, 0), (0.25, 0.14), (0.1, 0.33), (0, 0.52))
_LEAVES = [_disc(0, -0.27, 0.22), _disc(-0.25, 0.1, 0.22), _disc(0.25, 0.1, 0.22), _disc(0, 0, 0.12)]

# Each sign is a few outlines in a square of side 1 about the origin.
_OUTLINES = {
    CLUBS: [*_LEAVES, _STEM],
    DIAMONDS: [mirrored(_DIAMOND)],
    HEARTS: [mirrored(_HEART)],
    SPADES: [mirrored(_SPADE), _STEM],
}


def ink_of(suit: int) -> Color:
    return RED if suit in (DIAMONDS, HEARTS) else INK


def draw_pip(sheet: Surface, suit: int, center: Point, size: float, inverted: bool = False) -> None:
    down = -size if inverted else size
    for outline in _OUTLINES[suit]:
        pygame.draw.polygon(
            sheet, ink_of(suit), [(center[0] + x * size, center[1] + y * down) for x, y in outline]
        )
