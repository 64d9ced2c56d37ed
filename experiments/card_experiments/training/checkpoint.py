"""All that a run needs to go on, in one file, so that no kill can leave its parts out of step."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor

from card_agents.contract.probes import Probe
from card_agents.runs.tensors import read_tensors, write_tensors
from card_envs.errors import InputError

_NOTES = ("steps", "seconds", "cpu_seconds", "rows", "rung", "probe")
_SELF = "self-"


@dataclass
class Checkpoint:
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    rung: int = 0  # The highest open rung of the ladder, from 0.
    probe: Probe = field(default_factory=dict)  # What a user's model gave, with these weights.
    rows: list[dict[str, float]] = field(default_factory=list)  # Of metrics.csv.
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Tensor] = field(default_factory=dict)  # Each under "parameter number/name".
    selves: list[dict[str, Tensor]] = field(default_factory=list)  # The weights in self-play's pool.

    def take_from(self, learner: BaseAlgorithm) -> None:
        self.steps = learner.num_timesteps
        self.weights = learner.policy.state_dict()
        self.optimizer = {
            f"{number}/{name}": tensor
            for number, moments in learner.policy.optimizer.state_dict()["state"].items()
            for name, tensor in moments.items()
        }

    def give_to(self, learner: BaseAlgorithm) -> None:
        learner.num_timesteps = self.steps
        if not self.weights:
            return
        learner.policy.load_state_dict(self.weights)
        restored = learner.policy.optimizer.state_dict()
        for key, tensor in self.optimizer.items():
            number, name = key.split("/")
            restored["state"].setdefault(int(number), {})[name] = tensor
        learner.policy.optimizer.load_state_dict(restored)

    def write(self, path: Path) -> None:
        parts = {"weights": self.weights, "optimizer": self.optimizer}
        parts |= {f"{_SELF}{number}": weights for number, weights in enumerate(self.selves)}
        tensors = {f"{part}/{name}": tensor for part in parts for name, tensor in parts[part].items()}
        write_tensors(path, tensors, {name: getattr(self, name) for name in _NOTES})

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        tensors, notes = read_tensors(path)
        if "rows" not in notes:
            raise InputError(f"{path} holds weights, but is not a checkpoint")
        parts: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            parts[part][name] = tensor
        selves = [parts[f"{_SELF}{number}"] for number in range(sum(p.startswith(_SELF) for p in parts))]
        return cls(**notes, weights=parts["weights"], optimizer=parts["optimizer"], selves=selves)
