"""What a game's `drawing` module is given, and how it sets the pace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from card_envs.engine.definition.protocols import View
from card_envs.engine.definition.records import Array


@dataclass(frozen=True)
class Scene:
    """All that a picture may show: nothing here is hidden from `seat`."""

    options: Any
    view: View  # The seat's decoded observation.
    seat: int
    names: Sequence[str]  # By seat.
    before: View | None = None  # Its observation one step earlier, where that is known.
    mask: Array | None = None  # Its action mask, likewise.

    def name(self, place: int) -> str:
        """The player at `place` of a field by seat: 0 is the observer, or for a banker the first player."""
        players = self.options.players
        return self.names[(place + (self.seat if self.seat < players else 0)) % players]


@dataclass(frozen=True)
class Shot:
    """A scene, and how long it stays up when no person has to answer it."""

    scene: Scene
    hold_ms: float = 600
    timed: bool = False  # A person has only `hold_ms` to answer, and then waits by default.
    study: bool = False  # A person who can only wait says when to go on.
