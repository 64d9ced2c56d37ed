"""All that a game's `drawing` module needs. Importing this needs the `render` extra."""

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
