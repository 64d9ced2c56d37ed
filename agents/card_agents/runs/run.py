"""A run, with every value settled. Flags, files, tuned settings and stored configs all become this."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from gymnasium.spaces import Discrete
from pydantic import Field, field_validator

from card_agents.runs.models import Model, config_keys, model_of
from card_agents.runs.settings import LearnerSettings, settings_for
from card_agents.runs.spaces import spaces_of
from card_agents.system.devices import device_name
from card_agents.user_input.sections import Section
from card_agents.user_input.values import normal_keys
from card_envs.engine.definition.fields import Fields
from card_envs.errors import InputError

STEPS, SEEDS = (1, 10**12), (0, 2**63 - 1)
Options = dict[str, Any]


class Origin(Section):
    """The finished run whose weights a run starts from."""

    run: str
    sha256: str
    labels: bool


class EarlyStage(Section):
    """A part of a curriculum: its share of the steps, and where it differs from the game itself."""

    share: float = Field(ge=0.001, le=0.999)
    options: Options = {}  # noqa: RUF012
    settings: dict[str, Any] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Stage:
    """A stretch of a run under one set of options and settings."""

    number: int
    end: int  # The run's step count at which it is over.
    options: Options
    settings: LearnerSettings


class Run(Section):
    """Everything that decides a run's weights."""

    env: str
    options: Options
    model: Model
    settings: LearnerSettings
    steps: int = Field(1_000_000, ge=STEPS[0], le=STEPS[1])
    seed: int = Field(0, ge=SEEDS[0], le=SEEDS[1])
    threads: int = Field(1, ge=1, le=256)
    self_play: bool = False
    curriculum: list[EarlyStage] = []  # noqa: RUF012
    ladder: list[Options] = []  # noqa: RUF012  # The rungs below the game itself.
    device: str = "cpu"
    init: Origin | None = None

    _known_device = field_validator("device", mode="before")(device_name)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """The run that `as_config` gave. Nothing that it names is imported."""
        values = dict(config)
        model = model_of(*map(values.pop, ("agent", "network", "core", "network_settings")))
        settings = settings_for(model.agent, normal_keys(values["settings"], "settings"))
        return cls.parse(values | {"model": model, "settings": settings}, "the config")

    def as_config(self) -> dict[str, Any]:
        """All its values, in the form of a config file."""
        values = self.model_dump(exclude={"model", "settings"})
        return values | config_keys(self.model) | {"settings": self.settings.model_dump()}

    def stages(self) -> list[Stage]:
        """The curriculum's stages, and then the game itself."""
        stages, share = [], 0.0
        for number, early in enumerate(self.curriculum, 1):
            share += early.share
            options, settings = self.options | early.options, self.settings.but(**early.settings)
            stages.append(Stage(number, round(share * self.steps), options, settings))
        return [*stages, Stage(len(stages) + 1, self.steps, self.options, self.settings)]

    @property
    def had_labels(self) -> bool:
        """Whether it, or a run that it starts from, is shown the expert's actions."""
        return any(stage.settings.uses_labels for stage in self.stages()) or bool(
            self.init and self.init.labels
        )

    @property
    def network_options(self) -> Options:
        """The variant that the network is built for: the run's own, with any field that only rungs show."""
        board = dict(self.options)
        for name, value in {repr(each): each for rung in self.ladder for each in rung.items()}.values():
            with suppress(InputError):  # An option that is impossible alone adds no field alone.
                has, would_have = (
                    spaces_of(self.env, "tokens", each)[0] for each in (board, board | {name: value})
                )
                if would_have.keys() > has.keys():
                    board[name] = value
        return board

    def spaces(self) -> tuple[Fields, Discrete]:
        """The observations and actions that the network is built for."""
        return spaces_of(self.env, self.settings.encoding, self.network_options)


class StoredRun(Run):
    """A run as its folder has it, with what tells whether its weights fit a game."""

    game: str = Field(exclude=True)
    observation_size: int = Field(exclude=True)
    actions: int = Field(exclude=True)
