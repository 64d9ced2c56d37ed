"""What a cell uses besides its settings: stored agents, a user's code, and the model that this builds."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import torch

from card_agents.contract.probes import probe
from card_agents.contract.trial import alike
from card_agents.learners.building import untrained_policy
from card_agents.policies.sb3_models import statistics_paths
from card_agents.pretrained import PRETRAINED, pretrained_folder
from card_agents.runs.folder import CONFIG, WEIGHTS, read_run
from card_agents.runs.run import Run
from card_agents.system.devices import local_device
from card_agents.system.generators import own_generators
from card_agents.user_input.trust import current_trust
from card_envs.registry import describe, keywords_of, without_opponents
from card_experiments.jobs.objects import Description
from card_experiments.jobs.sources import source_files, source_of

_TOLERANCE = 0.02  # Of the largest output. Another machine or device rounds differently.


@dataclass(frozen=True)
class Fingerprints:
    """What `names` stood for in one process, and what `run` built there. The default is of nothing."""

    env_id: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    run: Run | None = None
    objects: Mapping[str, Description] = field(default_factory=dict)  # A worker gets these as described.
    digests: Mapping[str, str] = field(default_factory=dict)
    model: Mapping[str, Any] | None = None

    def __bool__(self) -> bool:
        return bool(self.digests or self.model)

    def retaken(self) -> Self:
        """Of the same things, as this process has them now."""
        contents = {name: list(self._contents(name)) for name in self.names}
        digests = {name: _digest(b"".join(parts)) for name, parts in contents.items() if parts}
        return replace(self, digests=digests, model=_model_of(self.run) if self.run else None)

    def as_json(self) -> dict[str, Any]:
        """The entries that are stored with a result."""
        return {"inputs": self.digests, "model": self.model}

    def differences(self, stored: Mapping[str, Any]) -> list[str]:
        """The names that stand for something else in `stored`. What it has no entry for is not compared."""
        digests, model = stored.get("inputs", self.digests), stored.get("model", self.model)
        names = [name for name in {**digests, **self.digests} if digests.get(name) != self.digests.get(name)]
        if not (names or _same_model(model, self.model)):
            return [self.run.model.name if self.run else "the model"]
        return names

    def _contents(self, name: str) -> Iterator[bytes]:
        path, (module, colon, _) = Path(name).expanduser(), name.partition(":")
        if name in self.objects:
            yield self.objects[name].digest.encode()
            for used in sorted(self.objects[name].modules):
                yield from map(source_of, source_files(used))
        elif name == PRETRAINED:  # Of every seat, since it may be an opponent.
            own = without_opponents(self.env_id, self.options)
            plain = describe(self.env_id, **own).options
            seats = range(len(plain.seat_names()))
            folders = {pretrained_folder(self.env_id, own | plain.seated_at(seat)) for seat in seats}
            yield from ((folder / WEIGHTS).read_bytes() for folder in sorted(folders))
        elif (path / WEIGHTS).is_file():
            yield from ((path / file).read_bytes() for file in (CONFIG, WEIGHTS))
            if not (model := read_run(path).model).is_ours:
                yield from self._contents(model.name)
        elif path.suffix.lower() == ".zip" and path.is_file():
            yield from (file.read_bytes() for file in (path, *statistics_paths(path)) if file.is_file())
        elif colon:
            yield from map(source_of, source_files(module))


def fingerprints(
    env_id: str, options: Mapping[str, Any], names: Iterable[str] = (), run: Run | None = None
) -> Fingerprints:
    """Of the game, its opponents and `names`. With a `run`, also of its model and its stages' opponents."""
    boards = [options, *([*run.ladder, *(stage.options for stage in run.curriculum)] if run else [])]
    values = [value for board in boards for value in board.values()]
    seated = [name for value in values for name in (value if isinstance(value, list) else [value])]
    run = run if run and not run.model.is_ours else None
    variant = describe(env_id)
    roster = variant.game.roster(variant.options, 0)
    used = [*names, run and run.model.name, *seated, keywords_of(env_id, **options)["game"], env_id]
    kept = tuple(dict.fromkeys(name for name in used if isinstance(name, str) and name not in roster))
    given = {name: current_trust().objects.get(name.partition("(")[0]) for name in kept}
    objects = {name: Description(found) for name, found in given.items() if found is not None}
    return Fingerprints(env_id, options, kept, run, objects).retaken()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _model_of(run: Run) -> dict[str, Any]:
    """The model from a fixed seed. It has no outputs to compare if the seed does not decide them."""
    outputs = []
    for _ in range(2):
        with own_generators(0, []):
            policy = untrained_policy(run.model, *run.spaces(), local_device(run.device))
            (values,) = probe(policy).values()
        outputs.append(torch.tensor(values).nan_to_num())
    network = policy.network
    shapes = [tuple(each.shape) for each in (*network.state_dict().values(), *policy.initial_state(1))]
    # A setting such as a window or a rate of dropout does not show in a few outputs.
    numbers = [
        f"{name}={value:.6g}"
        for module in network.modules()
        for name, value in sorted(vars(module).items())
        if isinstance(value, int | float) and not name.startswith("_")
    ]
    return {
        "structure": _digest(repr([shapes, numbers]).encode()),
        "outputs": outputs[0].tolist() if alike(outputs[0], outputs[1]) else [0.0],
    }


def _same_model(one: Mapping[str, Any] | None, other: Mapping[str, Any] | None) -> bool:
    if one is None or other is None:
        return one is other
    first, second = torch.tensor(one["outputs"]), torch.tensor(other["outputs"])
    return one["structure"] == other["structure"] and alike(first, second, _TOLERANCE)
