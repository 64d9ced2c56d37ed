"""Who plays each seat of a batch, and so how long a step is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from card_envs.engine.definition.game import ScriptedPlayer
from card_envs.engine.definition.variant import Variant


@dataclass(frozen=True)
class Seating:
    """Scripted players and policies by seat. The caller plays all other seats.

    With `single_advance`, a step is one advance of the rules, whoever attends, and the episode lasts until
    every agent has finished. Otherwise a step lasts until the learner attends.
    """

    scripted: Mapping[int, ScriptedPlayer] = field(default_factory=dict)
    policies: Mapping[int, Any] = field(default_factory=dict)
    single_advance: bool = False

    @classmethod
    def around_learner(cls, variant: Variant) -> Self:
        """The caller plays the learner's seat, and the options fill the others."""
        others = variant.others()
        scripted = {seat: player for seat, player in others.items() if isinstance(player, ScriptedPlayer)}
        return cls(scripted, {seat: player for seat, player in others.items() if seat not in scripted})

    @classmethod
    def every_seat(cls, but: Mapping[int, ScriptedPlayer] | None = None) -> Self:
        """The caller plays every seat that is not given a scripted player, one advance at a time."""
        return cls(but or {}, single_advance=True)
