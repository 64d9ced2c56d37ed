"""Showing one seat's view of a table. pygame is imported when the first picture is drawn."""

from typing import Any

from card_envs.engine.definition.options import one_of
from card_envs.engine.definition.protocols import View
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.errors import require
from card_envs.rendering.scene import Scene

__all__ = ["RENDER_FPS", "RENDER_MODES", "Renderer"]

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4


class Renderer:
    """Renders from a seat's decoded observation alone, so it cannot show what that seat cannot see."""

    def __init__(self, variant: Variant, mode: str | None) -> None:
        one_of(*RENDER_MODES).or_none().check("render_mode", mode)
        # Stable-Baselines3 asks for rgb_array whether or not it will render, so that mode is checked on use.
        if mode == "human":
            require("render", 'render_mode="human"', "pygame")
        self.mode = mode
        self._variant = variant
        self._viewer: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens a window of its own."""
        return Renderer, (self._variant, self.mode)

    def render(self, view: View, seat: int, mask: Array | None = None) -> Any:
        game, options = self._variant.game, self._variant.options
        if self.mode is None:
            return None
        if self.mode == "ansi":
            return game.module("text").describe(options, view, seat)
        from card_envs.rendering.artist import Artist
        from card_envs.rendering.viewer import Viewer

        names = [name.replace("_", " ").capitalize() for name in options.seat_names()]
        artist, scene = Artist(self._variant), Scene(options, view, seat, names, mask=mask)
        canvas = artist.draw(scene)
        if self.mode == "rgb_array":
            return canvas.pixels()
        self._viewer = self._viewer or Viewer(game.name)
        self._viewer.show(canvas.surface, artist.shots(scene)[-1].hold_ms)
        return None

    def close(self) -> None:
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None
