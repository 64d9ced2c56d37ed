"""What a game's optional module `analysis` hands over: its columns, its figures and its charts.

A game only says which values belong together. Means, intervals and drawing are the same for all games.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from card_envs.engine.definition.records import Array

if TYPE_CHECKING:
    from card_envs.engine.runtime.batch import Batch

Columns: TypeAlias = Mapping[str, Array]


class Log:
    """Watches one episode at each table of a batch. This one keeps every decision, and adds no columns."""

    def __init__(self, batch: "Batch") -> None:
        self.batch = batch

    def before(self) -> None:
        """Called before each step."""

    def after(self, actions: Array, best: Array | None) -> tuple[Array | bool, Columns]:
        """Which tables get a row if they had a choice, and each column's value at every table.

        `actions` are those that were played, and `best` is what `best_actions` gave before the step.
        """
        return True, {}


@dataclass(frozen=True)
class Mean:
    """The mean of `values` over the decisions that `where` marks, or of their sum in an episode."""

    values: Array
    where: Array | bool = True
    summed: bool = False


@dataclass(frozen=True)
class Curve:
    """The mean of `y` at each value of `x`, over the decisions that `where` marks.

    Without `y`, it is the share of those decisions that have each value of `x`. A curve that
    `is_reference` is not the agent's own, and is drawn beside the agents' curves.
    """

    label: str
    x: Array
    y: Array | None = None
    where: Array | bool = True
    is_reference: bool = False


@dataclass(frozen=True)
class Chart:
    """One panel of a picture."""

    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, Curve]  # By the name that each has in the results.
    x_scale: Literal["linear", "log"] = "linear"
    y_range: tuple[float, float] | None = None
    x_names: Sequence[str] = ()  # If x numbers things that have no order, the name of each.
