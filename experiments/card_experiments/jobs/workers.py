"""Running the cells that are due, here or on a cluster."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Self

from card_agents.system.devices import usable_device
from card_envs.engine.definition.options import integer
from card_experiments.jobs.cluster import RayPool
from card_experiments.jobs.job import Failure, Job
from card_experiments.jobs.local import MAX_WORKERS, LocalPool, usable_cores
from card_experiments.jobs.store import Store


class Workers:
    """`count` local processes, by default one a core, or else the Ray cluster at `ray`.

    They start when they are first needed, and last until the `with` block ends.
    """

    def __init__(
        self,
        count: int | None = None,
        ray: str | None = None,
        tell: Callable[[str], None] = lambda news: None,
    ) -> None:
        integer(1, MAX_WORKERS).or_none().check("--workers", count)
        self.count, self.ray, self.tell = count or usable_cores(), ray, tell
        self._pool = LocalPool(self.count) if ray is None else RayPool(ray)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.close()

    def check_devices(self, cells: Sequence[Job]) -> None:
        """Refuse at once a device that local workers would not find."""
        if self.ray is None:
            for device in {cell.run.device for cell in cells if cell.run}:
                usable_device(device)

    def finish(self, cells: Sequence[Job], store: Store) -> None:
        """Run each cell that is due, under the trust that is in force, and keep its outcome."""
        due = [cell for cell in cells if store.is_due(cell)]
        self.tell(f"{len(cells) - len(due)} of {len(cells)} cells are finished")
        if not due:
            return
        with closing(self._pool.run(due, store)) as outcomes:
            for done, (cell, outcome) in enumerate(outcomes, len(cells) - len(due) + 1):
                store.keep(cell, outcome)
                if not isinstance(outcome, Failure):
                    news = cell.headline(outcome)
                elif outcome.diverged:
                    news = outcome.message
                else:
                    news = f"failed: {outcome.message} (see {store.failure_file(cell)})"
                self.tell(f"[{done}/{len(cells)}] {cell}: {news}")

    def finish_rounds(self, due: Callable[[], Sequence[Job]], store: Store) -> None:
        """For work in which each round of cells decides the next. A cell that fails gets one try."""
        tried: set[str] = set()
        while cells := {cell.name: cell for cell in due() if cell.name not in tried}:
            tried |= cells.keys()
            self.finish(list(cells.values()), store)
