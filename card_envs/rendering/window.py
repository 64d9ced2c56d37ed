"""A resizable window that shows a canvas, and reports clicks and keys in the canvas's terms."""

import os
import sys
from dataclasses import dataclass
from typing import Literal

from card_envs.errors import InputError
from card_envs.rendering.canvas import SIZE
from card_envs.rendering.paint import RAIL, Point
from card_envs.rendering.sdl import Rect, Surface, pygame

_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_SHORTCUT = pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI  # So that Ctrl-C is not the move of C.


@dataclass(frozen=True)
class Event:
    kind: Literal["click", "point", "key", "close"]
    at: Point = (0, 0)
    key: str = ""


def has_display() -> bool:
    # Left to search for a display that is not there, SDL's Wayland library prints errors of its own.
    hints = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
    if sys.platform == "linux" and not any(map(os.environ.get, hints)):
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in _UNSEEN_DRIVERS


def wants_no_display() -> bool:
    return os.environ.get("SDL_VIDEODRIVER") in _UNSEEN_DRIVERS


class Window:
    def __init__(self, title: str) -> None:
        if not has_display():
            raise InputError("there is no display to open a window on")
        self._window = pygame.Window(title, SIZE, resizable=True)
        self._title = title
        self._picture = Surface(SIZE)

    def _frame(self) -> Rect:
        return Rect((0, 0), SIZE).fit(Rect((0, 0), self._window.size))

    def show(self, picture: Surface, state: str | None = None) -> None:
        """`state` goes into the title bar."""
        self._picture = picture
        screen, frame = self._window.get_surface(), self._frame()
        screen.fill(RAIL)
        screen.blit(
            picture if frame.size == SIZE else pygame.transform.smoothscale(picture, frame.size), frame
        )
        self._window.flip()
        if state is not None and self._window.title != (title := f"{self._title}: {state}"):
            self._window.title = title

    def next_event(self, wait_ms: float) -> Event | None:
        """The next thing that the person did. None may come early, so that Ctrl-C is never held up."""
        event = pygame.event.wait(int(min(wait_ms, 100))) if wait_ms >= 1 else pygame.event.poll()
        while event.type != pygame.NOEVENT:
            if (translated := self._translate(event)) is not None:
                return translated
            event = pygame.event.poll()
        return None

    def _translate(self, event: pygame.event.Event) -> Event | None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            return Event("close")
        if event.type == pygame.KEYDOWN and not event.mod & _SHORTCUT:
            # The keypad's keys are named "[1]" and "enter".
            key = pygame.key.name(event.key)
            return (
                Event("close")
                if key == "escape"
                else Event("key", key=key.strip("[]").replace("enter", "return"))
            )
        if event.type == pygame.MOUSEMOTION or (event.type == pygame.MOUSEBUTTONDOWN and event.button == 1):
            frame = self._frame()
            scale = SIZE[0] / max(1, frame.width)
            at = ((event.pos[0] - frame.left) * scale, (event.pos[1] - frame.top) * scale)
            return Event("point" if event.type == pygame.MOUSEMOTION else "click", at)
        if event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
            self.show(self._picture)
        return None

    @property
    def is_open(self) -> bool:
        """Any other library's `pygame.quit()` closes it."""
        return pygame.display.get_init()

    def close(self) -> None:
        if self.is_open:
            self._window.destroy()
