"""The three kinds of model that a run can train. Each decides the shape of the weights, given the spaces."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, Self

from card_agents.cores import CORE_WIDTH, CORES, core_factory, split_depth
from card_agents.cores.names import joined_name
from card_agents.runs.catalogue import CORE, NETWORK_ARGUMENTS, NETWORKS, STOCK, network_class
from card_agents.user_input.sections import Section
from card_agents.user_input.values import converted, normal_key, normal_keys, refuse_unknown
from card_envs.errors import InputError

_LIMITS = {
    "width": (1, 4_096),
    "depth": (1, 16),
    "memory": (1, 1_024),
    "reads": (1, 256),
    "units": (1, 4_096),
    "heads": (1, 256),
    "layers": (1, 16),
    "state": (1, 1_024),
    "window": (1, 4_096),
    "writes": (1, 16),
}


class _Model(Section):
    agent: str  # Whose general and tuned settings it gets.
    settings: dict[str, Any] = {}  # noqa: RUF012

    @property
    def name(self) -> str:
        """What the user typed for it."""
        return self.agent

    @property
    def label(self) -> str:
        """What tables and pictures call it."""
        return self.name

    @property
    def is_ours(self) -> bool:
        """Whether its code ships with the suite."""
        return ":" not in self.name or self.name.startswith("card_agents.")

    def defaults(self) -> dict[str, Any]:
        """The settings that it takes. This imports its code."""
        return {"width": 128, "depth": 2}

    def with_settings(self, given: Any, what: str = "network_settings") -> Self:
        """The model with all its settings: the `given` ones, each of its default's type, and the rest."""
        settings = self.defaults()
        changes = normal_keys(given, what)
        names = {normal_key(name): name for name in (*self._untyped(changes), *settings)}
        refuse_unknown(changes, names, what)
        for key, value in changes.items():
            # A user's code may mean anything by its settings, but a core's width is also our network's.
            is_limited = self.is_ours or (self.agent, key) == (CORE, "width")
            if names[key] in settings:
                value = converted(
                    key, value, type(settings[names[key]]), _LIMITS.get(key) if is_limited else None
                )
            settings[names[key]] = value
        return self.but(settings=settings)

    def _untyped(self, given: Iterable[str]) -> list[str]:
        """The settings that it takes as they are given, since no default tells their type."""
        return []


class StockModel(_Model):
    """The MLP that an algorithm of Stable-Baselines3 brings with it."""


class NetworkModel(_Model):
    """A whole network, from observations to logits."""

    network: str

    @property
    def name(self) -> str:
        return self.network

    @property
    def label(self) -> str:
        return f"{self.network} network" if self.network in CORES else self.network

    def defaults(self) -> dict[str, Any]:
        return _keyword_defaults(network_class(self.network), after=len(NETWORK_ARGUMENTS))


class CoreModel(_Model):
    """A memory alone, inside the network that all cores share."""

    agent: str = CORE
    core: str

    @property
    def name(self) -> str:
        return self.core

    @property
    def label(self) -> str:
        return f"{self.core} core" if self.core in NETWORKS else self.core

    def defaults(self) -> dict[str, Any]:
        return {"width": CORE_WIDTH} | _keyword_defaults(core_factory(self.core), after=1)

    def with_settings(self, given: Any, what: str = "network_settings") -> Self:
        """Our network's `depth` is kept only above 1, so that runs from before it keep their identity."""
        depth, own = split_depth(self.core, normal_keys(given, what))
        model, depth = super().with_settings(own, what), converted("depth", depth, int, _LIMITS["depth"])
        return model if depth == 1 else model.but(settings=model.settings | {"depth": depth})

    def _untyped(self, given: Iterable[str]) -> list[str]:
        parameters = list(inspect.signature(core_factory(self.core)).parameters.values())[1:]
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        return [*(given if takes_any else ()), *(each.name for each in parameters)]

    @property
    def full_name(self) -> str:
        """Its name, with each setting that is not at its default."""
        defaults = self.defaults().items()
        return joined_name(
            self.core, {key: each for key, each in self.settings.items() if (key, each) not in defaults}
        )


Model = StockModel | NetworkModel | CoreModel


def model_of(agent: str, network: str | None, core: str | None, settings: Any = None) -> Model:
    """The model that a config's keys stand for. Nothing is imported."""
    values = {"agent": agent, "settings": {} if settings is None else settings}
    if (agent == CORE) != (core is not None) or (agent in (*STOCK, CORE)) != (network is None):
        raise InputError(f"agent {agent} cannot have the network {network} and the core {core}")
    if agent in STOCK:
        return StockModel.parse(values, "the model")
    if agent == CORE:
        return CoreModel.parse(values | {"core": core}, "the model")
    return NetworkModel.parse(values | {"network": network}, "the model")


def config_keys(model: Model) -> dict[str, Any]:
    """The keys that stand for the model in a config."""
    own = model.model_dump()
    return {key: own.get(key) for key in ("agent", "network", "core")} | {"network_settings": own["settings"]}


def _keyword_defaults(factory: Callable[..., Any], after: int) -> dict[str, Any]:
    """Those of its keyword arguments that a config can hold."""
    parameters = list(inspect.signature(factory).parameters.values())[after:]
    return {
        parameter.name: list(parameter.default) if isinstance(parameter.default, tuple) else parameter.default
        for parameter in parameters
        if isinstance(parameter.default, bool | int | float | str | tuple | list)
    }
