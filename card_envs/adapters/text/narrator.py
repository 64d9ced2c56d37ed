"""A game's words for one seat, in one style."""

from collections.abc import Sequence
from importlib import import_module
from itertools import groupby
from typing import Any, Self

from card_envs.adapters.text.answers import HOW_TO_ANSWER, AnswerReader
from card_envs.adapters.text.notepad import how_to_write
from card_envs.adapters.text.settings import TextSettings
from card_envs.engine.definition.protocols import View
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.errors import InputError


class Narrator:
    """Each part comes from the game's `compact` in that style, or else its `narration`, or else is plain.

    It holds nothing of any episode.
    """

    def __init__(self, variant: Variant, settings: TextSettings) -> None:
        self.settings, self._game, self._options = settings, variant.game, variant.options
        self._seat, self.clock = variant.options.learner_seat, variant.options.trial_clock
        wanted = ("compact", "narration") if settings.style == "compact" else ("narration",)
        self._modules = list(filter(self._game.has, wanted))
        self.names = list(variant.options.action_names(self._seat))
        self.read = AnswerReader(self.names, self._told("spellings", {}, self._seat))
        self.tick_ms: float | None = getattr(variant.options, "tick_ms", None)
        if settings.ms_per_token is not None and not (self.clock and self.tick_ms):
            raise InputError(f"ms_per_token needs a game against the clock, and {self._game.name} is not one")
        plain = (import_module(self._game.package).__doc__ or f"You are playing {self._game.name}.").strip()
        lines = [self._told("rules", plain, self._seat), HOW_TO_ANSWER]
        if settings.ms_per_token:
            lines.append(
                f"Each token that you write or think delays your move by {settings.ms_per_token:g} ms."
            )
        if settings.notepad:
            lines.append(how_to_write(settings.notepad))
        self.rules = "\n".join(lines)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def _told(self, part: str, otherwise: Any, *arguments: Any) -> Any:
        for module in map(self._game.module, self._modules):
            if hasattr(module, part):
                return getattr(module, part)(self._options, *arguments)
        return otherwise

    def events(self, before: View | None, view: View) -> list[str]:
        """What has happened between two observations."""
        lines = self._told("events", None, before, view, self._seat)
        return (
            [self._game.module("text").describe(self._options, view, self._seat)] if lines is None else lines
        )

    def offered(self, view: View, mask: Array) -> Array:
        """The legal moves among which the reader chooses."""
        return self._told("offered", mask, view, mask)

    def question(self, view: View, moves: Sequence[str]) -> list[str]:
        """How things stand, and the moves that are offered."""
        listed = ", ".join(moves) if self.settings.style == "full" else in_ranges(moves)
        legal = self._told("moves", None, view) or listed
        return [*self._told("situation", [], view, self._seat), f"Legal moves: {legal}"]

    def ending(self, view: View, is_cut_short: bool) -> list[str]:
        """How things stand at the end, and who has won."""
        result = [] if is_cut_short else self._told("result", [], view, self._seat)
        return [*self._told("situation", [], view, self._seat), *result]


def in_ranges(moves: Sequence[str]) -> str:
    """Such as "slot 0-3,5, wait", for slots 0, 1, 2, 3 and 5, and wait."""
    parts = []
    for word, group in groupby(moves, lambda move: move.rstrip("0123456789")):
        endings = [move.removeprefix(word) for move in group]
        if not all(endings):
            parts += [word + ending for ending in endings]
            continue
        runs = [[n for _, n in run] for _, run in groupby(enumerate(endings), lambda at: int(at[1]) - at[0])]
        parts.append(word + ",".join(f"{run[0]}-{run[-1]}" if run[2:] else ",".join(run) for run in runs))
    return ", ".join(parts)
