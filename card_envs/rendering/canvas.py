"""The surface that a game draws on. Drawing a control also says what a click or a key there means."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from card_envs.engine.definition.records import Array
from card_envs.engine.helpers.cards import CLUBS, DIAMONDS, HEARTS, RANKS, SPADES
from card_envs.rendering import pieces
from card_envs.rendering.paint import (
    BLUE,
    CORAL,
    FELT,
    GOLD,
    INK,
    MINT,
    MIST,
    PAPER,
    RAIL,
    RED,
    SHADE,
    SLATE,
    Color,
    Point,
    lettering,
    rounded,
)
from card_envs.rendering.sdl import Rect, Surface, pygame

SIZE = (960, 640)
HEADER = Rect(0, 0, 960, 44)
CLOTH = Rect(0, 44, 960, 532)
FOOTER = Rect(0, 576, 960, 64)
_CHIP_VALUES = ((100, INK), (25, BLUE), (5, RED), (1, PAPER))

Choice: TypeAlias = tuple[str, int, str | None]  # A button's label, action and key.


@dataclass(frozen=True)
class Control:
    area: Rect
    action: int
    key: str | None = None  # As `pygame.key.name` spells it.


def stand_in(rank: int, red: bool | None = None) -> int:
    """The card that is drawn where a seat observes a rank, and perhaps a colour, but no suit."""
    suits = {None: (SPADES, HEARTS, CLUBS, DIAMONDS), True: (HEARTS, DIAMONDS), False: (SPADES, CLUBS)}[red]
    return suits[rank % len(suits)] * RANKS + rank


def ring(count: int, area: Rect, tall: float = 1) -> list[Point]:
    """Places round the edge of `area`: the first at the bottom, each next on its left.

    Neighbours are `tall` times as far apart down the sides as they are along the top.
    """
    angles = np.linspace(0, math.tau, 721)
    # An exponent below 1 squares the ellipse off, which leaves more room between neighbours.
    x, y = (np.sign(wave) * np.abs(wave) ** 0.7 for wave in (-np.sin(angles), np.cos(angles)))
    x, y = area.centerx + x * area.width / 2, area.centery + y * area.height / 2
    along = np.concatenate([[0], np.cumsum(np.hypot(np.diff(x), np.diff(y) / tall))])
    stops = np.arange(count) * along[-1] / count
    return list(zip(np.interp(stops, along, x).round(), np.interp(stops, along, y).round(), strict=True))


class Canvas:
    """A picture of 960 x 640 pixels with a title, a cloth and a footer.

    `legal` holds the actions that a person may choose now, and is None when no person is playing.
    """

    def __init__(self, title: str, legal: Collection[int] | None = None) -> None:
        self.legal = legal
        self.controls: list[Control] = []
        self.surface = Surface(SIZE, depth=32)
        self.surface.fill(RAIL)
        self.surface.fill(FELT, CLOTH)
        self.text(title, (18, HEADER.centery + 1), 32, GOLD, "midleft", 300)

    def pixels(self) -> Array:
        """The picture as `[height, width, 3]` bytes."""
        data = bytearray(pygame.image.tobytes(self.surface, "RGB"))
        return np.frombuffer(data, np.uint8).reshape(SIZE[1], SIZE[0], 3)

    def place(self, picture: Surface, at: Point, anchor: str = "center") -> Rect:
        """Draw a picture with its `anchor`, a point of a pygame `Rect`, at `at`. Returns where it lies."""
        area = picture.get_rect(**{anchor: at})
        self.surface.blit(picture, area)
        return area

    def text(
        self,
        text: str,
        at: Point,
        size: int = 24,
        color: Color = PAPER,
        anchor: str = "center",
        width: int = 920,
    ) -> Rect:
        """One line, shrunk to fit `width`. Returns where it lies."""
        return self.place(lettering(text, size, color, width), at, anchor)

    def panel(self, area: Rect, color: Color = SHADE, radius: int = 10, line: int = 0) -> None:
        """A rounded rectangle, filled or with a border of `line` pixels."""
        self.surface.blit(rounded(area.size, color, radius, line), area)

    def outline(self, area: Rect, color: Color = GOLD) -> None:
        """A frame just outside `area`, to draw the eye."""
        self.panel(area.inflate(8, 8), color, 8, 3)

    def status(self, text: str) -> None:
        """A line at the top right, for counters."""
        self.text(text, (HEADER.right - 18, HEADER.centery + 1), 26, MIST, "midright", 620)

    def caption(self, text: str) -> None:
        """The line under the table. It replaces whatever was there."""
        self.surface.fill(RAIL, FOOTER)
        self.text(text, FOOTER.center, 28)

    def plate(self, name: str, at: Point, width: int = 130, active: bool = False) -> Rect:
        """A player's name, in gold when it is their turn."""
        area = Rect(0, 0, width, 26).move_to(center=at)
        self.panel(area, GOLD if active else RAIL, 13)
        self.text(name, (area.centerx, area.centery + 1), 24, INK if active else PAPER, width=width - 14)
        return area

    def card(self, card: int, at: Point, width: int, turned: float = 1) -> Rect:
        """A face, narrowed to the fraction `turned` while it is coming over."""
        face = pieces.card_face(int(card), width)
        if turned < 1:
            face = pygame.transform.smoothscale(face, (max(2, round(width * turned)), face.height))
        return self.place(face, at)

    def back(self, at: Point, width: int, count: int = 1, color: Color = BLUE) -> Rect:
        """A stack face down, thicker for more cards, or the empty place of one."""
        area = Rect((0, 0), pieces.card_size(width)).move_to(center=at)
        if count == 0:
            self.panel(area, SHADE, width // 10)
        for layer in range(min(6, (count + 3) // 4)):
            area = self.place(pieces.card_back(width, color), (at[0] - layer, at[1] - layer))
        return area

    def fan(
        self, cards: Sequence[int], at: Point, width: int, span: int, raised: Collection[int] = ()
    ) -> list[Rect]:
        """Faces in a row about `at`, overlapping to fit `span`. Returns the part of each that shows."""
        step = min(width + 5, (span - width) / max(1, len(cards) - 1))
        left = at[0] - step * (len(cards) - 1) / 2
        areas = [
            self.card(card, (left + step * place, at[1] - width // 7 * (card in raised)), width)
            for place, card in enumerate(cards)
        ]
        for area in areas[:-1]:
            area.width = min(width, int(step))
        return areas

    def change(self, amount: int, at: Point) -> None:
        """A badge for a gain or a loss, if there is one."""
        if amount:
            area = Rect(0, 0, 22 + 11 * len(f"{amount:+}"), 28).move_to(center=at)
            self.panel(area, MINT if amount > 0 else CORAL, 14)
            self.text(f"{amount:+}", (area.centerx, area.centery + 1), 28, INK)

    def chips(self, amount: int, at: Point, width: int = 30) -> None:
        """Stacks that add up to `amount`, in hundreds, twenty-fives, fives and ones, standing on `at`."""
        stacks = []
        for value, color in _CHIP_VALUES:
            count, amount = divmod(max(0, int(amount)), value)
            if count:
                stacks.append((min(count, 6), color))
        for place, (count, color) in enumerate(stacks):
            x = at[0] + (place - (len(stacks) - 1) / 2) * width * (1 if len(stacks) < 3 else 0.7)
            for level in range(count):
                self.place(pieces.chip(width, color), (x, at[1] - level * (width // 7)))

    def clock(self, gone: float, at: Point, width: int, color: Color = GOLD) -> None:
        """A dial of which the fraction `gone` has run out."""
        self.place(pieces.clock_face(width, round(float(gone), 2), color), at)

    def offers(self, action: int) -> bool:
        """Whether a person may choose this action now."""
        return self.legal is not None and action in self.legal

    def control(self, area: Rect, action: int, key: str | None = None) -> None:
        """Let a click in `area`, or `key`, choose `action` if it is legal."""
        if self.offers(action):
            self.controls.append(Control(area, int(action), key))

    def button(self, area: Rect, label: str, action: int, key: str | None = None) -> None:
        """A labelled control that shows its key, greyed when the action is not legal."""
        fill, ink, hint = (PAPER, INK, BLUE) if self.offers(action) else (SLATE, MIST, MIST)
        self.panel(area, fill, 6)
        room = area.inflate(-4, 0)
        if key and not label.isdigit() and area.width > 80:
            if area.height >= 40:
                self.text(key.upper(), (area.centerx, area.bottom - 11), 17, hint)
                room.height -= 14
            else:
                room.width -= (
                    self.text(key.upper(), (area.right - 5, area.centery + 1), 18, hint, "midright").width + 5
                )
        self.text(label, (room.centerx, room.centery + 1), min(24, area.height + 2), ink, width=room.width)
        self.control(area, action, key)

    def buttons(self, prompt: str, choices: Sequence[Choice]) -> None:
        """A prompt and up to three rows of buttons, in place of the caption. Numbers get narrow ones."""
        self.surface.fill(RAIL, FOOTER)
        count = 1 if len(choices) <= 12 else 2 if len(choices) <= 40 else 3
        length = math.ceil(len(choices) / count)
        rows = [choices[first : first + length] for first in range(0, len(choices), length)]
        room = FOOTER.inflate(-12, -6 if count > 1 else -14)
        if prompt:
            taken = self.text(prompt, (18, FOOTER.centery), 26, anchor="midleft", width=300).right + 8
            room.update(taken, room.top, room.right - taken, room.height)
        unit = min(64, room.width // max(sum(map(_units, row)) for row in rows))
        height = room.height // count
        for number, row in enumerate(rows):
            left = room.left
            for choice in row:
                area = Rect(left, room.top + number * height, unit * _units(choice), height)
                self.button(area.inflate(-3, -3), *choice)
                left = area.right


def _units(choice: Choice) -> int:
    return 1 if choice[0].isdigit() else 2


def numbered(count: int) -> list[Choice]:
    """Buttons for the amounts 1..count as actions 0..count-1. Digit keys choose them, and 0 is ten.

    Above ten there are no keys, since typing 12 would choose 1.
    """
    return [
        (str(amount), amount - 1, str(amount % 10) if count <= 10 else None) for amount in range(1, count + 1)
    ]
