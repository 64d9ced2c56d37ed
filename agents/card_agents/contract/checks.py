"""`check_core`, and the same for a user's network."""

import runpy
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor, nn

from card_agents.contract.probes import run_core, run_policy, spread_over
from card_agents.contract.trial import Broken, Forward, Trial, alike
from card_agents.cores import CORE_WIDTH, build_core, core_factory, split_depth
from card_agents.cores.names import split_name
from card_agents.policies.network_policy import NetworkPolicy
from card_agents.runs.catalogue import network_class
from card_agents.runs.models import NetworkModel
from card_agents.runs.tensors import read_tensors, shapes, write_tensors
from card_agents.system.devices import usable_device
from card_agents.system.generators import own_generators
from card_envs.engine.definition.fields import Fields
from card_envs.errors import InputError


def check_core(core: Any, width: int = CORE_WIDTH, device: Any = "cpu", **settings: Any) -> None:
    """Raise `InputError`, naming the fault, unless `core` keeps the contract in docs/cores.md.

    `core` is a core or a plain module: a class, a function, "module:name" or one of our names. `settings`,
    and any in its name, go to its constructor.
    """
    core, named = split_name(core) if isinstance(core, str) else (core, {})
    try_core(core, {"width": width, **settings, **named}, device)


def try_core(core: Any, settings: Mapping[str, Any], device: Any, longest: int = 1) -> None:
    """As `check_core`, for episodes of up to `longest` steps."""
    factory, (_, own), where = core_factory(core), split_depth(core, settings), usable_device(device)
    width = own.pop("width")

    def draw(steps: int, tables: int) -> Tensor:
        return torch.randn(steps, tables, width).to(where)

    with _blaming(f"core {core if isinstance(core, str) else getattr(core, '__name__', core)}"):
        trial = _try(factory, lambda found: build_core(found, width, own).to(where), run_core, draw, longest)
        trial.module.train()  # Batch normalisation mixes steps and tables only in training.
        trial.check_independence()


def try_network(model: NetworkModel, fields: Fields, actions: Discrete, device: Any, longest: int) -> None:
    """As `try_core`, for a network on these spaces."""
    factory, space, where = network_class(model.network), fields.space(), usable_device(device)

    def build(found: type) -> nn.Module:
        return NetworkPolicy(space, actions, lambda _: 0.0, found, fields, model.settings).to(where)

    def draw(steps: int, tables: int) -> Tensor:
        return spread_over(space, torch.rand(steps, tables, fields.size)).to(where)

    with _blaming(f"network {factory.__name__}"):
        _try(factory, build, run_policy, draw, longest)


@contextmanager
def _blaming(culprit: str) -> Iterator[None]:
    try:
        with own_generators(0, []), torch.enable_grad():
            yield
    except InputError:
        raise
    except Broken as fault:
        raise InputError(f"{culprit} breaks the contract: {fault}") from None
    except Exception as error:
        raise InputError(f"{culprit} failed its check with {type(error).__name__}: {error}") from error


def _try(
    factory: Any,
    build: Callable[[Any], nn.Module],
    forward: Forward,
    draw: Callable[[int, int], Tensor],
    longest: int,
) -> Trial:
    trial = Trial(build(factory), forward, draw)
    trial.check_length(longest)
    trial.shake()
    trial.check_independence()
    trial.check_state()
    trial.check_gradients()
    with own_generators(1, []):
        loaded = Trial(build(_as_in_a_new_process(factory)), forward, draw).module
    _check_reloading(trial, loaded)
    return trial


def _as_in_a_new_process(factory: Any) -> Any:
    """If its module holds arrays, they may be drawn at random on import, so that is done again."""
    module = sys.modules.get(factory.__module__)
    is_importable = getattr(module, getattr(factory, "__name__", ""), None) is factory
    if module is None or module.__name__ == "__main__" or not is_importable:
        return factory
    held = [*vars(module).values(), *(getattr(factory, name, None) for name in dir(factory))]
    if not any(isinstance(each, Tensor | np.ndarray | nn.Module) for each in held):
        return factory
    return runpy.run_path(str(module.__file__), run_name=module.__name__)[factory.__name__]


def _check_reloading(trial: Trial, fresh: nn.Module) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tensors(path := Path(folder, "weights"), trial.module.state_dict())
        weights, _ = read_tensors(path)
    if shapes(weights) != shapes(fresh.state_dict()):
        raise Broken("its state_dict changes shape as it runs; give a cache persistent=False")
    fresh.load_state_dict(weights)
    trained, saved, trial.module = trial.module, trial.output(), fresh
    loaded, trial.module = trial.output(), trained
    if not alike(saved, loaded):
        raise Broken(
            "it gives other outputs once it is saved and loaded; "
            "keep every tensor that it draws or changes in its state_dict, as register_buffer does"
        )
