"""A run, with every value settled."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from card_agents.runs.folder import ADDED_ENTRIES, added_settings, had_labels
from card_agents.runs.spaces import network_options


@dataclass(frozen=True)
class RunConfig:
    """Everything that decides a run's weights."""

    env: str
    options: dict[str, Any]
    agent: str
    network: str | None
    steps: int
    seed: int
    threads: int
    self_play: bool
    settings: dict[str, Any]
    network_settings: dict[str, Any]
    curriculum: list[dict[str, Any]]  # Earlier stages: each a share of the steps, options and settings.
    core: str | None = None
    ladder: list[dict[str, Any]] = field(default_factory=list)  # Options of the rungs below the game itself.
    device: str = "cpu"
    init: dict[str, Any] | None = None  # The run whose weights it starts from: see `origins`.

    @property
    def had_labels(self) -> bool:
        """Whether it, or a run that it starts from, is shown the expert's actions."""
        return had_labels(vars(self))

    @property
    def network_options(self) -> dict[str, Any]:
        """Those of the variant that the network is built for."""
        return network_options(self.env, self.options, self.ladder)

    @property
    def label(self) -> str:
        """What tables and pictures call the agent."""
        return self.core or self.network or self.agent

    def identity(self) -> dict[str, Any]:
        """What makes two runs the same experiment. A key that is newer than format 1 counts only if it is
        used, so that stored results keep their names."""
        unused = ADDED_ENTRIES | {"device": self.device}
        kept = {key: value for key, value in asdict(self).items() if (key, value) not in unused.items()}
        added = added_settings(self.agent).items()
        return kept | {"settings": {k: v for k, v in self.settings.items() if (k, v) not in added}}

    def first_difference(self, other: "RunConfig") -> str | None:
        """In words, a value in which two runs differ, other than the device."""
        mine, theirs = (asdict(config) | config.settings for config in (self, other))
        for key in [
            *(each.name for each in fields(self) if each.name not in ("settings", "device")),
            *self.settings,
        ]:
            if mine[key] != theirs.get(key):
                return f"{key} {mine[key]!r}, not {theirs.get(key)!r}"
        return None
