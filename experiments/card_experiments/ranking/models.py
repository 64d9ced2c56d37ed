"""The models that a user enters: their names, their sizes, and their limits."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from card_agents.cores import MODELS, build_core, core_factory, split_depth
from card_agents.cores.names import split_name
from card_agents.cores.plain import Rereading, stated
from card_agents.runs.models import CoreModel
from card_agents.system.devices import local_device, usable_device
from card_agents.system.generators import own_generators
from card_agents.user_input.importing import reference_to
from card_envs.errors import InputError
from card_experiments.configs.model_choice import core_named
from card_experiments.configs.sweeps import swept_cores

STATE_STEPS = 256  # A state that grows is measured after this many.


@dataclass(frozen=True)
class Entrant:
    """`label` is what the report calls it."""

    label: str
    model: CoreModel
    max_length: int | None
    is_plain: bool

    @property
    def name(self) -> str:
        """What a config would call it."""
        return self.model.full_name

    def sizes(self, device: str) -> dict[str, Any]:
        """Of the core alone, without the network around it."""
        where, settings = usable_device(local_device(device)), self.model.settings
        core, depth = _built(self.model).to(where).eval(), split_depth(self.model.core, settings)[0]
        steps = min(STATE_STEPS, self.max_length or STATE_STEPS)

        @torch.no_grad()
        def state_size(length: int) -> int:
            x = torch.zeros(length, 1, settings["width"], device=where)
            fresh = tuple(part.to(where) for part in core.initial_state(1))
            return sum(map(_numbers, core(x, fresh, (torch.arange(length, device=where) == 0)[:, None])[1]))

        fixed, growth = stated(core, "state_size"), stated(core, "state_growth")
        if not self.is_plain:
            measured = state_size(steps)
            size, grows = fixed or measured, state_size(steps // 2) < measured
        else:  # It shows us no state. What it reads again says nothing of what it would need.
            size, grows = (fixed or 0) + steps * (growth or 0), bool(growth)
        return {
            "parameters": depth * sum(_numbers(each) for each in core.parameters() if each.requires_grad),
            "state_size": None if self.is_plain and fixed is None and not grows else depth * size,
            "state_grows": grows,
        }


def family(label: str) -> str:
    """A model's label without its settings."""
    return label.partition("(")[0]


def _numbers(tensor: torch.Tensor) -> int:
    return tensor.numel() * (2 if tensor.is_complex() else 1)


def _built(model: CoreModel) -> Any:
    _, own = split_depth(model.core, model.settings)
    with own_generators(0, []):
        return build_core(model.core, own.pop("width"), own)


def references(models: Any) -> tuple[dict[str, str], dict[str, Any]]:
    """For each label, a model's name. Then, by their names, those objects that no worker could import."""
    if not isinstance(models, Mapping):
        listed, models = models if isinstance(models, list | tuple) else [models], {}
        for each in listed:
            label = each if isinstance(each, str) else getattr(each, "__name__", type(each).__name__)
            if models.setdefault(label, each) != each:
                raise InputError(f"two models are called {label}: give a dict, with a label for each")
    names, objects = {}, {}
    for label, model in ((str(label), model) for label, model in models.items()):
        if isinstance(model, str):
            names[label] = model
        elif "<" in getattr(core_factory(model), "__qualname__", "<") or model.__module__ not in sys.modules:
            names[label] = f"given:model_{label.encode().hex()}"
            objects[names[label]] = model
        else:
            names[label] = reference_to(model)
            objects |= {names[label]: model} if model.__module__ == "__main__" else {}
    return names, objects


def entrants(names: Mapping[str, str]) -> list[Entrant]:
    """One for each point of each name's sweep. One that is given twice counts once."""
    found: dict[str, Entrant] = {}
    for entrant in (each for label, name in names.items() for each in _swept(label, name)):
        taken = found[entrant.label].name if entrant.label in found else entrant.label
        if (family(entrant.label) in MODELS or entrant.label in found) and taken != entrant.name:
            raise InputError(f"{entrant.label} already names another model: choose another label")
        found[entrant.label] = entrant
    return list(found.values())


def _swept(label: str, name: str) -> Iterator[Entrant]:
    points = swept_cores(name)
    for point in points:
        plain, settings = split_name(point)
        model = core_named(plain).with_settings(settings)
        try:
            core = _built(model)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{label} cannot be built: {type(error).__name__}: {error}") from error
        own = (
            model.full_name
            if label == name
            else label + model.full_name.removeprefix(model.core) * (len(points) > 1)
        )
        yield Entrant(own, model, stated(core, "max_length"), isinstance(core, Rereading))
