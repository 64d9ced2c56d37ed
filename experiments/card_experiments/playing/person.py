"""A person in the learner's seat."""

import math
import time

from card_envs.rendering.artist import Artist
from card_envs.rendering.canvas import FOOTER, Canvas
from card_envs.rendering.paint import GOLD, MINT, MIST
from card_envs.rendering.scene import Shot
from card_envs.rendering.sdl import Rect
from card_envs.rendering.window import Window
from card_experiments.playing.focus import Focus
from card_experiments.recording.lineup import Lineup
from card_experiments.recording.reporting import figures

_GO_ON = -1  # Chosen like an action, though it is none.


class _WindowClosed(Exception):
    pass


class Person:
    def __init__(self, lineup: Lineup, window: Window, speed: float) -> None:
        self._lineup, self._window, self._speed = lineup, window, speed
        self._game = lineup.recorded
        self._artist = Artist(self._game.variant)
        self._focus = Focus()
        self._choices_made = 0
        self._tick_end: float | None = None

    def play(self) -> None:
        """Until the game ends or the window is closed."""
        recorded = self._game
        try:
            while not recorded.over:
                *lead_up, shot = self._artist.shots(recorded.scene())
                for earlier in lead_up:
                    self._answer(earlier, [])
                mask = recorded.mask(recorded.seat)
                wait, legal = len(mask) - 1, mask.nonzero()[0].tolist()
                action = self._answer(shot, [] if legal == [wait] else legal)
                self._lineup.step(wait if action is None else action)
        except _WindowClosed:
            return

    def show_result(self) -> None:
        try:
            *lead_up, shot = self._artist.shots(self._game.scene())
            for earlier in lead_up:
                self._answer(earlier, [])
            canvas = self._artist.draw(shot.scene, [])
            canvas.caption("")
            canvas.text(figures(self._game.result()), (FOOTER.centerx, FOOTER.top + 22), 28, GOLD)
            canvas.text(
                "The game is over. Esc closes the window.", (FOOTER.centerx, FOOTER.top + 48), 22, MIST
            )
            self._await(canvas, math.inf, "game over")
        except _WindowClosed:
            return

    def _answer(self, shot: Shot, legal: list[int]) -> int | None:
        """Show a shot until the person chooses one of `legal`, or its time is up."""
        # Ticks follow on from each other, so that the time spent drawing does not slow the clock.
        start = self._tick_end if shot.timed and self._tick_end else time.monotonic()
        end = start + shot.hold_ms / 1000 / self._speed
        study = shot.study and not legal
        canvas = self._artist.draw(shot.scene, [_GO_ON] if study else legal)
        if study:
            canvas.button(Rect(FOOTER.right - 104, FOOTER.top + 9, 92, 46), "Go on", _GO_ON, "space")
        if not canvas.controls:
            self._await(canvas, end, "playing")
            action = None
        else:
            action = self._await(
                canvas, end if shot.timed else math.inf, f"your move {self._choices_made + 1}"
            )
            self._choices_made += action is not None
        self._tick_end = end if shot.timed and time.monotonic() < end + 0.25 else None
        return None if action == _GO_ON else action

    def _await(self, canvas: Canvas, end: float, state: str) -> int | None:
        plain, focused = canvas.surface, self._focus.among(canvas.controls)
        stale = True
        while True:
            if stale:
                canvas.surface = plain.copy()
                if focused:
                    canvas.outline(focused.area, MINT)
                self._window.show(canvas.surface, state)
            event = self._window.next_event(1000 * (end - time.monotonic()))
            if event is None:
                if time.monotonic() >= end:
                    return None
            elif event.kind == "close":
                raise _WindowClosed
            elif canvas.controls and (action := self._focus.handle(event, canvas.controls)) is not None:
                return action
            previous, focused = focused, self._focus.among(canvas.controls)
            stale = previous is not focused
