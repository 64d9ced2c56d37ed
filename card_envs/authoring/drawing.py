"""All that a game's `drawing` module needs. Importing this needs the `render` extra.

| constants and types | meaning |
| --- | --- |
| `BLUE`, `CORAL`, `GOLD`, `INK`, `MINT`, `MIST`, `PAPER`, `RED` | The palette, as red, green and blue. |
| `CLOTH` | The `Rect` of the canvas on which a game draws. `Rect` is pygame's. |
| `Point` | For annotations: x and y, in pixels. |
"""

from card_envs.rendering.canvas import CLOTH, Canvas, numbered, ring, stand_in
from card_envs.rendering.paint import BLUE, CORAL, GOLD, INK, MINT, MIST, PAPER, RED, Point
from card_envs.rendering.scene import Scene, Shot
from card_envs.rendering.sdl import Rect

__all__ = [
    "BLUE",
    "CLOTH",
    "CORAL",
    "GOLD",
    "INK",
    "MINT",
    "MIST",
    "PAPER",
    "RED",
    "Canvas",
    "Point",
    "Rect",
    "Scene",
    "Shot",
    "numbered",
    "ring",
    "stand_in",
]
