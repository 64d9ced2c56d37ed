"""What the benchmark knows of earlier formats of its cells."""

from typing import Any

from card_envs.registry import describe

# Up to format 2, the keys were named for the one handicap that there was.
_OLD_VALUES, _OLD_SCORES = "latency_ms", "latency_scores"


def as_named(task: dict[str, Any]) -> dict[str, Any]:
    """A task's entries, in the form from which the names of stored cells are made.

    Up to format 2, a handicap among the options also slowed `random` and `expert`. Such a task has another
    name now, and so is scored again.
    """
    named = {_OLD_VALUES if key == "handicap_values" else key: value for key, value in task.items()}
    handicap = describe(task["env"]).game.handicap
    return named | ({"scale": "no handicap"} if handicap and task["options"].get(handicap.option) else {})


def migrated(result: dict[str, Any]) -> dict[str, Any]:
    """A stored result under today's keys."""
    return {"handicap_scores" if key == _OLD_SCORES else key: value for key, value in result.items()}
