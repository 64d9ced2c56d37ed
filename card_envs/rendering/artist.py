"""From a seat's view to pictures, by the game's own `drawing` module if it has one."""

from collections.abc import Collection
from typing import Any

from card_envs.engine.definition.variant import Variant
from card_envs.rendering.canvas import Canvas
from card_envs.rendering.plain import draw_text
from card_envs.rendering.scene import Scene, Shot


class Artist:
    def __init__(self, variant: Variant) -> None:
        self._game = variant.game
        self._drawing: Any = self._game.module("drawing") if self._game.has("drawing") else None

    def shots(self, scene: Scene) -> list[Shot]:
        """How one step is shown. The last shot is the scene itself, and any others lead up to it."""
        return self._drawing.shots(scene) if hasattr(self._drawing, "shots") else [Shot(scene)]

    def draw(self, scene: Scene, legal: Collection[int] | None = None) -> Canvas:
        canvas = Canvas(self._game.name, legal)
        if self._drawing is None:
            text = self._game.module("text").describe(scene.options, scene.view, scene.seat)
            draw_text(canvas, text, list(scene.options.action_names(scene.seat)))
        else:
            self._drawing.draw(canvas, scene)
        return canvas
