"""What every Gymnasium-style adapter offers beyond its API: fields, snapshots and rendering."""

from collections.abc import Mapping
from typing import Any

from gymnasium.spaces import Space
from numpy.typing import ArrayLike

from card_envs.engine.definition.options import FLAG, integer
from card_envs.engine.definition.records import Array
from card_envs.engine.definition.variant import Variant
from card_envs.engine.runtime import truth
from card_envs.engine.runtime.batch import Batch
from card_envs.engine.runtime.encoding import Encoder
from card_envs.engine.runtime.masked import masked_space
from card_envs.engine.runtime.snapshots import Snapshot, restore_snapshot, take_snapshot
from card_envs.rendering import Renderer


class BatchAdapter:
    """What every environment offers besides its own API. `fields` describes its observations."""

    def _attach(
        self,
        game: str,
        options: Mapping[str, Any],
        encoding: str,
        render_mode: str | None,
        copies: int = 3,
        **batch: Any,
    ) -> None:
        """`copies` is how many arrays of a batch's observations the adapter and its caller will hold."""
        options = dict(options)
        self._metrics_every_step = options.pop("metrics_every_step", None)
        FLAG.or_none().check("metrics_every_step", self._metrics_every_step)
        self._trial_info = options.pop("trial_info", False)
        FLAG.check("trial_info", self._trial_info)
        self.variant = Variant.create(game, options)
        self._same_trial = self.variant.fields("tokens").same_trial
        self.fields = self.variant.fields(encoding)
        self._encode = Encoder(self.fields, batch.get("threads", 1))
        self._renderer = Renderer(self.variant, render_mode)
        self._timed, self._masked = self.variant.game.timed, self.variant.mask_in_observation
        size = copies * self.fields.size * (4 if encoding == "features" else 2)
        self.batch = Batch(self.variant, encoding=encoding, adapter_bytes=size, **batch)

    def _observation_space(self, actions: int) -> Space:
        return masked_space(self.fields.space(), actions) if self._masked else self.fields.space()

    def decode(self, observation: ArrayLike | Mapping[str, Any]) -> dict[str, Array]:
        """Named integer arrays from an observation, or from a batch of them."""
        return self.fields.decode(observation)

    @property
    def np_random_seed(self) -> Any:
        """The seed that deals come from, whether it was given or drawn. A batch has one for each table."""
        return self.batch.seeds().item(0)

    def get_state(self) -> Snapshot:
        """A snapshot of the whole game. It holds the hidden cards, so `redeal` before you search from it."""
        return take_snapshot(self.batch)

    def set_state(self, state: Snapshot) -> None:
        """Go on from a snapshot. That of one table fills every table of a batch."""
        restore_snapshot(self.batch, state)

    def true_state(self) -> dict[str, Array]:
        """Named integer arrays of all that is on the table, hidden or not. No agent may see it."""
        return {name: self._own(values) for name, values in truth.true_state(self.batch).items()}

    def redeal(self, seed: Any = None) -> None:
        """Redraw all that the learner has never seen, among the deals that fit what it has.

        All that is still to be drawn is reseeded, table i with `seed + i`. The observation and mask stay.
        """
        truth.redeal(self.batch, seed)

    def action_values(self, seat: int | None = None) -> Array:
        """What each action is worth to a flawless memory under best play after it; NaN where illegal.

        In the units of `optimum`, from now to the end, with higher better. By default for the learner's seat.
        """
        integer(0, len(self.variant.options.seat_names()) - 1).or_none().check("seat", seat)
        return self._own(
            truth.action_values(self.batch, self.variant.options.learner_seat if seat is None else seat)
        )

    def _own(self, by_table: Array) -> Array:
        """Without the axis of tables, unless this adapter has one."""
        return by_table[0, ...]

    def _frames(self) -> list[Any]:
        """The learner's view of every table. A window shows the first alone."""
        view = self.batch.view()
        tables = range(1 if self._renderer.mode in (None, "human") else self.batch.size)
        seat, masks = self.batch.seats[0], self.batch.masks[0, :, : self.variant.action_space().n]
        return [
            self._renderer.render({name: part[index] for name, part in view.items()}, seat, masks[index])
            for index in tables
        ]
