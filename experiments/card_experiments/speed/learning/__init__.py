"""How fast our learner learns, beside a peer or beside the machine's limit in the same run."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

FORMAT = 1
PARTS = ("race", "cores", "delay", "workers")  # Each is a module with `measure` and `tables`.


def measure(parts: Sequence[str], tell: Callable[[str], None], device: str = "cpu") -> dict[str, Any]:
    import torch

    from card_experiments.evaluation.scoring import package_versions
    from card_experiments.speed.learning.meters import measurable_device

    device, versions = measurable_device(device), package_versions() | {"torch": str(torch.__version__)}
    measured = {
        part: import_module(f"{__name__}.{part}").measure(tell, device=device)
        for part in PARTS
        if part in parts
    }
    return {"format": FORMAT, "versions": versions, "device": device, **measured}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    measured = [part for part in PARTS if part in results]
    return [table for part in measured for table in import_module(f"{__name__}.{part}").tables(results[part])]
