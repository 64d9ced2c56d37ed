"""What the benchmark knows of earlier formats of its cells."""

from typing import Any

# Up to format 2, the keys were named for the one handicap that there was.
_OLD_VALUES, _OLD_SCORES = "latency_ms", "latency_scores"


def as_first_named(task: dict[str, Any]) -> dict[str, Any]:
    """A task's entries under the keys from which the names of stored cells were made."""
    return {_OLD_VALUES if key == "handicap_values" else key: value for key, value in task.items()}


def migrated(result: dict[str, Any]) -> dict[str, Any]:
    """A stored result under today's keys."""
    return {"handicap_scores" if key == _OLD_SCORES else key: value for key, value in result.items()}
