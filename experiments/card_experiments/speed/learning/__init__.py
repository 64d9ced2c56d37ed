"""How fast our learner learns, beside a peer or beside the machine's limit in the same run."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

FORMAT = 1
PARTS = ("race", "cores", "delay", "workers")  # Each is a module with `measure` and `tables`.


def measure(parts: Sequence[str], tell: Callable[[str], None]) -> dict[str, Any]:
    from card_experiments.evaluation.scoring import package_versions

    measured = {part: import_module(f"{__name__}.{part}").measure(tell) for part in PARTS if part in parts}
    return {"format": FORMAT, "versions": package_versions(), **measured}


def tables(results: dict[str, Any]) -> list[list[list[str]]]:
    measured = [part for part in PARTS if part in results]
    return [table for part in measured for table in import_module(f"{__name__}.{part}").tables(results[part])]
