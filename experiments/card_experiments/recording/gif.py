"""Writing a GIF frame by frame. Pillow's own writer holds every frame in memory, and a game has thousands."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from card_envs.engine.definition.records import Array

_COLORS = 127
_UNCHANGED = _COLORS  # The transparent index.
_KEEP_FRAME = 1
_SHORTEST_MS, _LONGEST_MS = 20, 655_350  # Browsers stretch anything shorter; the format holds nothing longer.


def _palette(samples: Sequence[Image.Image]) -> Image.Image:
    strip = Image.fromarray(np.concatenate([np.asarray(sample) for sample in samples]))
    return strip.quantize(_COLORS, Image.Quantize.FASTOCTREE)


def write_gif(
    file: BinaryIO, frames: Iterable[tuple[Image.Image, float]], samples: Sequence[Image.Image]
) -> None:
    """`frames` are pictures with their milliseconds. All share one palette, which is made from `samples`."""
    palette = _palette(samples)
    screen = Image.new("P", samples[0].size)
    screen.putpalette([*(palette.getpalette() or ()), *[0] * 768][: 3 * (_COLORS + 1)])
    file.writelines(GifImagePlugin.getheader(screen, info={"loop": 0})[0])
    shown = np.full(screen.size[::-1], _UNCHANGED, np.uint8)
    owed_ms = 0.0
    for picture, hold_ms in frames:
        owed_ms += hold_ms
        if owed_ms >= _SHORTEST_MS or shown[0, 0] == _UNCHANGED:
            indices = np.asarray(picture.quantize(palette=palette, dither=Image.Dither.NONE))
            duration = min(max(_SHORTEST_MS, 10 * round(owed_ms / 10)), _LONGEST_MS)
            _write_change(file, indices, shown, duration)
            shown, owed_ms = indices, min(owed_ms - duration, _SHORTEST_MS)
    file.write(b";")


def _write_change(file: BinaryIO, indices: Array, shown: Array, duration_ms: int) -> None:
    patch = np.where(indices == shown, _UNCHANGED, indices).astype(np.uint8)
    box = Image.fromarray(patch != _UNCHANGED).getbbox() or (0, 0, 1, 1)
    part = Image.fromarray(patch).crop(box)
    file.writelines(
        GifImagePlugin.getdata(
            part, box[:2], duration=duration_ms, transparency=_UNCHANGED, disposal=_KEEP_FRAME
        )
    )
