"""Fetching a table's records before its turn comes.

Records lie too far apart for the processor to foresee which is next. Once a batch outgrows the cache, it
would wait for memory at every table, which takes several times as long as a cheap step.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from card_envs.engine.compiler.decorators import INLINE_FLAGS
from card_envs.engine.definition.records import Array
from card_envs.engine.helpers.arrays import element_address

TABLES_AHEAD = 6
_CACHE_LINE = 64
_MOST_BYTES = 2048  # A step is unlikely to touch all of a larger record.
_READ, _KEEP_CLOSE, _DATA = 0, 3, 1  # The arguments of `llvm.prefetch`.


def prefetch(records: Array, place: int) -> None:
    """Hint that the record at this flat index is wanted soon. An index past the end does no harm."""


@intrinsic
def _prefetch(typing_context: Any, records: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = builder.bitcast(element_address(context, builder, records, *values), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (_READ, _KEEP_CLOSE, _DATA)]
        kind = ir.FunctionType(ir.VoidType(), [start.type, *(hint.type for hint in hints)])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        for offset in range(0, min(records.dtype.size, _MOST_BYTES), _CACHE_LINE):
            builder.call(fetch, [builder.gep(start, [cgutils.intp_t(offset)]), *hints])

    return types.void(records, types.intp), generate


@overload(prefetch, jit_options=INLINE_FLAGS, strict=False)
def _compile_prefetch(records: Any, place: Any) -> Any:
    return lambda records, place: _prefetch(records, place)  # type: ignore[call-arg]
