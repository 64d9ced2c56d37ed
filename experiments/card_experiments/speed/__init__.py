"""How fast the games step and the learner learns, beside a peer or the machine's limit in the same run.

A part is a module of `parts/` with `measure(tell, device)`, whose result is JSON, and `tables(result)`. It
times with `turns` and `meters`. Stepping is the command's default, and has flags of its own.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.metadata import version
from types import ModuleType
from typing import Any

from card_envs.errors import InputError, require
from card_experiments.evaluation.published import stamped
from card_experiments.speed.meters import measurable_device

# Each part, with the extra that it needs.
LEARNING = {"race": "train", "cores": "train", "delay": "train", "workers": "train"}
PARTS = LEARNING | {"labels": "train", "profile": "train", "costs": "train", "jax": "jax", "chat": "inspect"}


def _part(name: str) -> ModuleType:
    return import_module(f"{__name__}.parts.{name}")


def measure(parts: Sequence[str], tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    """Each part's result under its name. `tell` is given news of the progress."""
    parts = [name for name in PARTS if name in parts]
    for name in parts:
        require(PARTS[name], f"the part {name}")
    if (device := measurable_device(device)) != "cpu" and not LEARNING.keys() >= set(parts):
        raise InputError(f"--device goes only with the parts {', '.join(LEARNING)}")
    results = stamped(device=device, **{name: _part(name).measure(tell, device) for name in parts})
    results["versions"] |= {"torch": version("torch")} if "train" in map(PARTS.get, parts) else {}
    return results


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    """The tables of every part that was measured, each as a header and its lines."""
    return [table for name in PARTS if name in results for table in _part(name).tables(results[name])]
