"""A played game as a GIF, or one moment of it as a PNG."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from card_envs.errors import InputError
from card_envs.rendering.artist import Artist
from card_envs.rendering.scene import Shot
from card_experiments.recording.gif import write_gif
from card_experiments.recording.recorded_game import RecordedGame

_LAST_MS = 2000
_PALETTE_SAMPLES = 16


@dataclass(frozen=True)
class Framing:
    """`start` and `seconds` count time at the table's own pace, before `speed` shortens it."""

    width: int
    start: float
    seconds: float | None
    speed: float


def _shots(recorded: RecordedGame, artist: Artist, framing: Framing) -> list[Shot]:
    start_ms = 1000 * framing.start
    end_ms = start_ms + 1000 * (framing.seconds or math.inf)
    chosen: list[Shot] = []
    now_ms = 0.0
    for step in range(len(recorded.steps)):
        for shot in artist.shots(recorded.scene(step)):
            if now_ms >= end_ms:
                return chosen
            now_ms += shot.hold_ms
            if now_ms > start_ms:
                chosen.append(shot)
    if not chosen:
        raise InputError(f"--start got {framing.start:g}, but this game lasts {now_ms / 1000:g} seconds")
    return [*chosen[:-1], replace(chosen[-1], hold_ms=max(chosen[-1].hold_ms, _LAST_MS * framing.speed))]


def write_picture(recorded: RecordedGame, path: Path, framing: Framing) -> None:
    artist = Artist(recorded.variant)
    shots = _shots(recorded, artist, framing)

    def picture(shot: Shot) -> Image.Image:
        full = Image.fromarray(artist.draw(shot.scene).pixels())
        return full.resize(
            (framing.width, full.height * framing.width // full.width), Image.Resampling.HAMMING
        )

    with path.open("wb") as file:
        if path.suffix.lower() == ".png":
            picture(shots[0]).save(file, "PNG", optimize=True)
        else:
            samples = [picture(shot) for shot in [*shots[:: len(shots) // _PALETTE_SAMPLES + 1], shots[-1]]]
            write_gif(file, ((picture(shot), shot.hold_ms / framing.speed) for shot in shots), samples)
