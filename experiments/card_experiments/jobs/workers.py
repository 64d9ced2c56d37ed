"""Running the cells that are due, here or on a cluster."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from card_agents.system.devices import usable_device
from card_envs.engine.definition.options import integer
from card_experiments.jobs import cluster, local
from card_experiments.jobs.store import Failure, Job, Store


@dataclass(frozen=True)
class Workers:
    """`count` local processes, by default one a core, or else the Ray cluster at `ray`."""

    count: int | None = None
    ray: str | None = None
    tell: Callable[[str], None] = lambda news: None

    def __post_init__(self) -> None:
        integer(1, local.MAX_WORKERS).or_none().check("--workers", self.count)
        if self.ray is not None:
            cluster.check_address(self.ray)

    def check_devices(self, cells: Sequence[Job]) -> None:
        """Refuse at once a device that local workers would not find."""
        if self.ray is None:
            for device in {cell.run.device for cell in cells if cell.run}:
                usable_device(device)

    def finish(self, cells: Sequence[Job], store: Store) -> None:
        """Run each cell that is due, and keep its outcome."""
        due = [cell for cell in cells if store.is_due(cell)]
        self.tell(f"{len(cells) - len(due)} of {len(cells)} cells are finished")
        if not due:
            return
        if self.ray is None:
            outcomes = local.run_locally(due, store, self.count or local.usable_cores())
        else:
            outcomes = cluster.run_on_ray(due, store, self.ray)
        with closing(outcomes):
            for done, (cell, outcome) in enumerate(outcomes, len(cells) - len(due) + 1):
                store.keep(cell, outcome)
                if isinstance(outcome, Failure):
                    news = f"failed: {outcome.message} (see {store.failure_file(cell)})"
                else:
                    news = cell.headline(outcome)
                self.tell(f"[{done}/{len(cells)}] {cell}: {news}")
