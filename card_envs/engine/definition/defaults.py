"""What a game gets for the parts of `rules` and `players` that it leaves out."""

from typing import Any

from card_envs.engine.compiler.decorators import inlined
from card_envs.engine.definition.records import Array, Record, memory_record

MEMORY = memory_record()


@inlined
def attends(state: Record, options: Record, seat: int) -> bool:
    return True


@inlined
def measure(state: Record, options: Record, seat: int, metrics: Array) -> None:
    pass


@inlined
def skip_waits(state: Record, options: Record, seat: int, most: int) -> int:
    return 0


def roster(options: Any, seat: int) -> dict[str, Any]:
    return {}


@inlined
def act(
    memory: Record, kind: int, _: int, options: Record, knowledge: Array, tokens: Array, mask: Array
) -> int:
    return len(mask) - 1  # Never called, but the step is compiled with it.
