"""What each module of a game's package supplies. A module fits a protocol as an object would, without `self`.

`state` is one table's record, and `states` an array of them. In a compiled function, `options` is a record of
`Options.integers()`, in which `options.at.<field>` is the index at which a field starts in an observation.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from card_envs.engine.definition.fields import Field
from card_envs.engine.definition.records import Array, Record

if TYPE_CHECKING:
    from card_envs.engine.definition.analysis import Chart, Columns, Log, Mean
    from card_envs.engine.definition.game import ScriptedPlayer
    from card_envs.rendering.canvas import Canvas
    from card_envs.rendering.scene import Scene, Shot

View = Mapping[str, Array]


class Rules(Protocol):
    """`rules.py`. Every function is compiled. `attends`, `measure` and `skip_waits` are optional."""

    @property
    def STATE(self) -> np.dtype:
        """The type of a table's state, from `state_record`."""

    def deal(self, state: Record, options: Record, chosen: Record, /) -> None:
        """Set up a table, which arrives as zeros. Pass `chosen` to `shuffle_deck` and `draw_first_seat`."""

    def finished(self, state: Record, options: Record, seat: int, /) -> bool:
        """Whether the seat's episode is over. A seat may leave early; at the end all have."""

    def attends(self, state: Record, options: Record, seat: int, /) -> bool:
        """Whether the seat has something to see or decide. All attend after a deal, and by default always."""

    def legal(self, state: Record, options: Record, seat: int, mask: Array, /) -> None:
        """Set the legal actions of a seat that attends, at least one, in a mask of zeros."""

    def observe(self, state: Record, options: Record, seat: int, observation: Array, /) -> None:
        """Write what the seat sees into an observation of zeros. It must not change the state."""

    def advance(self, state: Record, options: Record, actions: Array, rewards: Array, /) -> None:
        """Play one legal action from each seat, and write rewards. A seat that does not attend sends wait."""

    def skip_waits(self, state: Record, options: Record, seat: int, most: int, /) -> int:
        """For speed, while no agent attends: let a seat wait up to `most` times at once. Return how many."""

    def measure(self, state: Record, options: Record, seat: int, metrics: Array, /) -> None:
        """Write the seat's metrics, in the order of `Game.metrics`."""


class Players(Protocol):
    """`players.py`, the scripted players. Without it a game has only `random`. `knowledge` is optional."""

    @property
    def MEMORY(self) -> np.dtype:
        """The type of what one player remembers, from `memory_record`."""

    def roster(self, options: Any, seat: int, /) -> "Mapping[str, ScriptedPlayer]":
        """The players that can take the seat, by name. Scores are measured from `random` to `expert`."""

    def act(
        self,
        memory: Record,
        kind: int,
        parameter: int,
        options: Record,
        knowledge: Array,
        observation: Array,
        mask: Array,
        /,
    ) -> int:
        """Choose a legal action. It is compiled, and called whenever the seat attends."""

    def knowledge(self, options: Any, /) -> Array:
        """A float64 array that all tables share. It is computed once, if a player is `informed`."""


class Text(Protocol):
    """`text.py`, which `render_mode="ansi"` needs, as does a game that lacks `drawing.py`."""

    def describe(self, options: Any, view: View, seat: int, /) -> str:
        """The seat's decoded observation, for a person to read."""


class Drawing(Protocol):
    """`drawing.py`, for pictures and windows. `shots` is optional."""

    def draw(self, canvas: "Canvas", scene: "Scene", /) -> None:
        """Draw `scene.view`. `canvas.control` and `canvas.buttons` say what clicks and keys mean."""

    def shots(self, scene: "Scene", /) -> "list[Shot]":
        """The pictures that show one step, each with its time. The last is `scene` itself."""


class Narration(Protocol):
    """`narration.py`, which tells the game to agents that read. `spellings` and `result` are optional."""

    def rules(self, options: Any, seat: int, /) -> str:
        """The rules, as the first message gives them."""

    def events(self, options: Any, before: View | None, view: View, seat: int, /) -> list[str]:
        """Sentences on what happened between two observations."""

    def situation(self, options: Any, view: View, seat: int, /) -> list[str]:
        """Sentences on how things stand when a move is due."""

    def spellings(self, options: Any, seat: int, /) -> Mapping[str, int]:
        """Other ways to write an action than its name."""

    def result(self, options: Any, view: View, seat: int, /) -> list[str]:
        """Sentences on who has won, from the last observation."""


class Compact(Protocol):
    """`compact.py`, for the compact style. Every part is optional, and takes the place of `narration`'s."""

    def rules(self, options: Any, seat: int, /) -> str:
        """As `Narration.rules`."""

    def events(self, options: Any, before: View | None, view: View, seat: int, /) -> list[str]:
        """As `Narration.events`."""

    def situation(self, options: Any, view: View, seat: int, /) -> list[str]:
        """As `Narration.situation`."""

    def offered(self, options: Any, view: View, mask: Array, /) -> Array:
        """The part of the mask that the reader chooses from. A single move is played without asking."""

    def moves(self, options: Any, view: View, /) -> str | None:
        """Those moves in a few words, or None to list them."""


class Truth(Protocol):
    """`truth.py`, the only module that may read hidden cards for the user. Every part is optional."""

    def fields(self, options: Any, /) -> Sequence[Field]:
        """The fields of the true state."""

    def true_state(self, states: Array, options: Any, /) -> View:
        """An array for each of those fields, with a row for each table."""

    def redeal(self, state: Record, options: Record, /) -> None:
        """Redraw all that the learner has not seen, from `state.streams`. It is compiled."""

    def refit_players(self, states: Array, memories: Array, setup: Array, knowledge: Array, /) -> None:
        """After a redeal, correct the memories of players who had seen what the learner had not."""

    def best_actions(
        self, states: Array, options: Any, setup: Array, seat: int, legal: Array, best: Array, /
    ) -> None:
        """Mark in `best[table, action]` all that the expert holds best, from what the seat has seen."""

    def action_values(self, states: Array, options: Any, setup: Array, seat: int, /) -> Array:
        """The exact value of each action at each table, and NaN where it is illegal."""


class Analysis(Protocol):
    """`analysis.py`, the game's part of `card-envs analyse`. Every part is optional."""

    @property
    def GameLog(self) -> "Callable[[Any], Log]":
        """Looks at the batch before and after each step, and gives the game's columns."""

    def figures(self, decisions: "Columns", options: Any, /) -> "Mapping[str, Mean]":
        """The figures to report, by name."""

    def pictures(self, decisions: "Columns", options: Any, /) -> "Mapping[str, list[Chart]]":
        """The charts of each picture, by the name of its file."""

    def sweep(self, options: Any, /) -> Sequence[Mapping[str, Any]]:
        """Changes to the options, under each of which some deals are played again, in the same spaces."""

    def sweep_pictures(self, swept: "Columns", options: Any, /) -> "Mapping[str, list[Chart]]":
        """As `pictures`, from the decisions of all those."""

    def notes(self, options: Any, /) -> list[str]:
        """Sentences on what cannot be done with these options."""
