"""Stepping through a played game in a window."""

import math
import time

from card_envs.rendering.artist import Artist
from card_envs.rendering.canvas import CLOTH
from card_envs.rendering.paint import GOLD, RAIL
from card_envs.rendering.sdl import Rect
from card_envs.rendering.window import Window
from card_experiments.recording.recorded_game import RecordedGame

_JUMPS = {"left": -1, "right": 1, "page up": -20, "page down": 20, "home": -math.inf, "end": math.inf}


def watch(recorded: RecordedGame, window: Window, speed: float) -> None:
    """Runs by itself until a key steps it. Space pauses and resumes."""
    artist, last = Artist(recorded.variant), len(recorded.steps) - 1
    step, running = 0, True
    shots = artist.shots(recorded.scene(step))
    while True:
        shot = shots[0]
        running = running and (step < last or len(shots) > 1)
        end = time.monotonic() + shot.hold_ms / 1000 / speed if running else math.inf
        canvas = artist.draw(shot.scene)
        canvas.surface.fill(RAIL, Rect(0, CLOTH.bottom, CLOTH.width, 3))
        canvas.surface.fill(GOLD, Rect(0, CLOTH.bottom, CLOTH.width * step // max(1, last), 3))
        window.show(
            canvas.surface, f"step {step} of {last} (arrows step, Space {'pauses' if running else 'plays'})"
        )
        key = _next_key(window, end)
        if key == "close":
            return
        if key == "space":
            running = not running
        elif key is not None:
            step, running = int(min(max(step + _JUMPS[key], 0), last)), False
            shots = artist.shots(recorded.scene(step))[-1:]
        elif len(shots) > 1:
            shots = shots[1:]
        else:
            step += 1
            shots = artist.shots(recorded.scene(step))


def _next_key(window: Window, end: float) -> str | None:
    while True:
        event = window.next_event(1000 * (end - time.monotonic()))
        if event is None:
            if time.monotonic() >= end:
                return None
        elif event.kind == "close":
            return "close"
        elif event.key == "space" or event.key in _JUMPS:
            return event.key
