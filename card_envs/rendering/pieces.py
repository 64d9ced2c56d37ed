"""Cards, chips and clocks. Each is drawn large and scaled down, which smooths it."""

import math
from functools import lru_cache

from card_envs.engine.helpers.cards import RANK_NAMES, RANKS
from card_envs.rendering.courts import figure
from card_envs.rendering.paint import BLUE, GOLD, INK, PAPER, Color, Point, clear_sheet, lettering
from card_envs.rendering.sdl import Rect, Surface, pygame
from card_envs.rendering.suits import draw_pip, ink_of

_CARD = Rect(0, 0, 500, 700)
_EDGE = (120, 124, 128)
_SMALLEST_WITH_PIPS = 54  # A narrower card gets one large rank and sign instead.


def _columns(*rows: float) -> list[Point]:
    return [(x, y) for y in rows for x in (-1, 1)]


# Where the pips of each number lie, from -1 to 1 across and down.
_PIPS: dict[str, list[Point]] = {
    "2": [(0, -1), (0, 1)],
    "3": [(0, -1), (0, 0), (0, 1)],
    "4": _columns(-1, 1),
    "5": [*_columns(-1, 1), (0, 0)],
    "6": _columns(-1, 0, 1),
    "7": [*_columns(-1, 0, 1), (0, -0.5)],
    "8": [*_columns(-1, 0, 1), (0, -0.5), (0, 0.5)],
    "9": [*_columns(-1, -1 / 3, 1 / 3, 1), (0, 0)],
    "10": [*_columns(-1, -1 / 3, 1 / 3, 1), (0, -2 / 3), (0, 2 / 3)],
}


def card_size(width: int) -> tuple[int, int]:
    return width, width * _CARD.height // _CARD.width


def _blank() -> Surface:
    sheet = clear_sheet(_CARD.size, _EDGE)
    pygame.draw.rect(sheet, _EDGE, _CARD, border_radius=44)
    pygame.draw.rect(sheet, PAPER, _CARD.inflate(-12, -12), border_radius=38)
    return sheet


def _index(sheet: Surface, name: str, suit: int, center: Point, size: int, width: int) -> None:
    letters = lettering(name, size, ink_of(suit))
    if letters.width > width:
        letters = pygame.transform.smoothscale(letters, (width, letters.height))
    sheet.blit(letters, letters.get_rect(center=center))


def _full_face(name: str, suit: int) -> Surface:
    sheet = _blank()
    if name == "A":
        draw_pip(sheet, suit, _CARD.center, 250)
    elif name in _PIPS:
        for x, y in _PIPS[name]:
            draw_pip(sheet, suit, (_CARD.centerx + 88 * x, _CARD.centery + 215 * y), 98, inverted=y > 0)
    else:
        picture = pygame.transform.smoothscale(figure(name, suit), (280, 540))
        sheet.blit(picture, picture.get_rect(center=_CARD.center))
    for _ in range(2):
        _index(sheet, name, suit, (63, 86), 176, 92)
        draw_pip(sheet, suit, (62, 182), 76)
        sheet = pygame.transform.rotate(sheet, 180)
    return sheet


def _small_face(name: str, suit: int) -> Surface:
    """Its left half is enough to read it, so these can overlap in a fan."""
    sheet = _blank()
    _index(sheet, name, suit, (140, 160), 350, 230)
    draw_pip(sheet, suit, (135, 370), 190)
    draw_pip(sheet, suit, (350, 550), 200, inverted=True)
    return sheet


@lru_cache(maxsize=512)
def card_face(card: int, width: int) -> Surface:
    suit, rank = divmod(card, RANKS)
    draw = _full_face if width >= _SMALLEST_WITH_PIPS else _small_face
    return pygame.transform.smoothscale(draw(RANK_NAMES[rank], suit), card_size(width))


@lru_cache(maxsize=32)
def card_back(width: int, color: Color = BLUE) -> Surface:
    sheet, panel = _blank(), _CARD.inflate(-70, -70)
    pygame.draw.rect(sheet, color, panel, border_radius=20)
    lattice = pygame.Color(color).lerp(PAPER, 0.35)
    sheet.set_clip(panel.inflate(-40, -40))
    for start in range(-730, 1300, 90):
        for lean in (-700, 700):
            pygame.draw.line(sheet, lattice, (start - lean // 2, 0), (start + lean // 2, 700), 12)
    sheet.set_clip(None)
    pygame.draw.rect(sheet, lattice, panel.inflate(-36, -36), 8)
    x, y = _CARD.center
    for reach, shade in ((135, PAPER), (118, color), (58, GOLD)):
        corners = [(x, y - 1.3 * reach), (x + reach, y), (x, y + 1.3 * reach), (x - reach, y)]
        pygame.draw.polygon(sheet, shade, corners)
    return pygame.transform.smoothscale(sheet, card_size(width))


def _sector(radius: float, start: float, end: float) -> list[Point]:
    """Part of a disc about (100, 100), between two fractions of a turn clockwise from the top."""
    angles = (math.tau * (start + (end - start) * step / 40) for step in range(41))
    return [(100, 100), *((100 + radius * math.sin(a), 100 - radius * math.cos(a)) for a in angles)]


@lru_cache(maxsize=32)
def chip(width: int, color: Color) -> Surface:
    """A chip lying on the table, seen at a slant."""
    top = clear_sheet((200, 200), color)
    pygame.draw.circle(top, color, (100, 100), 100)
    mark = BLUE if color == PAPER else PAPER
    for spot in range(6):
        pygame.draw.polygon(top, mark, _sector(98, spot / 6 - 0.03, spot / 6 + 0.03))
    pygame.draw.circle(top, color, (100, 100), 72)
    pygame.draw.circle(top, mark, (100, 100), 56, 7)
    sheet = clear_sheet((200, 150), INK)
    pygame.draw.ellipse(sheet, pygame.Color(color).lerp(INK, 0.55), (0, 30, 200, 120))
    sheet.blit(pygame.transform.smoothscale(top, (200, 120)))
    return pygame.transform.smoothscale(sheet, (width, width * 3 // 4))


@lru_cache(maxsize=128)
def clock_face(width: int, gone: float, color: Color) -> Surface:
    """A stopwatch whose hand has swept the fraction `gone`."""
    sheet = clear_sheet((200, 200), INK)
    pygame.draw.circle(sheet, INK, (100, 100), 100)
    pygame.draw.circle(sheet, PAPER, (100, 100), 90)
    swept = _sector(84, 0, gone)
    pygame.draw.polygon(sheet, color, swept)
    for hour in range(12):
        pygame.draw.line(sheet, INK, _sector(72, 0, hour / 12)[-1], _sector(86, 0, hour / 12)[-1], 4)
    pygame.draw.line(sheet, INK, (100, 100), swept[-1], 7)
    pygame.draw.circle(sheet, INK, (100, 100), 9)
    return pygame.transform.smoothscale(sheet, (width, width))
