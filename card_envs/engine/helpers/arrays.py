"""Clearing and copying short runs of numbers, which is most of what a step does.

Compiled loops this short spend their time deciding how to vectorise; the C library's routines do not.
"""

from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from card_envs.engine.compiler.decorators import FLAGS, inlined
from card_envs.engine.definition.records import Array

_INLINE: Any = {**FLAGS, "forceinline": True}


@inlined
def clear(values: Array) -> None:
    """Set every value to 0."""
    # This loop becomes one `memset`, where `values[:] = 0` stays a loop.
    for place in range(len(values)):
        values[place] = 0


def copy_into(target: Array, start: int, values: Array, count: int) -> None:
    """Write the first `count` of `values` into `target`, from `start` on."""
    for place in range(count):
        target[start + place] = values[place]


@intrinsic
def _memcpy(typing_context: Any, target: Any, start: Any, values: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to = context.make_array(target)(context, builder, arguments[0])
        source = context.make_array(values)(context, builder, arguments[2])
        destination = builder.gep(to.data, [arguments[1]])
        cgutils.raw_memcpy(builder, destination, source.data, arguments[3], target.dtype.bitwidth // 8)

    return types.void(target, types.intp, values, types.intp), generate


@overload(copy_into, jit_options=_INLINE, strict=False)
def _compile_copy_into(target: Any, start: Any, values: Any, count: Any) -> Any:
    alike = target.dtype == values.dtype and target.layout == values.layout == "C"
    if not alike or numba.config.BOUNDSCHECK:  # type: ignore[attr-defined]
        return copy_into
    return lambda target, start, values, count: _memcpy(target, start, values, count)  # type: ignore[call-arg]
