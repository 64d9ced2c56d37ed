"""Clearing and copying short runs of numbers, which is most of what a step does.

Compiled loops this short spend their time deciding how to vectorise; the C library's routines do not.
"""

from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from card_envs.engine.compiler.decorators import INLINE_FLAGS, inlined
from card_envs.engine.definition.records import Array

_BLOCK = 64


@inlined
def clear(values: Array) -> None:
    """Set every value to 0."""
    # This loop becomes one `memset`, where `values[:] = 0` stays a loop.
    for place in range(len(values)):
        values[place] = 0


def clear_start(values: Array, count: int) -> None:
    """Set at least the first `count` values to 0. The array must hold `_BLOCK` bytes or more."""
    clear(values[:count])


@inlined
def fill(values: Array, value: Any) -> None:
    for place in range(len(values)):
        values[place] = value


def clear_rows(matrix: Array, start: int, stop: int) -> None:
    for row in range(start, stop):
        clear(matrix[row])


def copy_rows(target: Array, source: Array, start: int, stop: int) -> None:
    """`target` may have fewer columns than `source`."""
    for row in range(start, stop):
        for column in range(target.shape[1]):
            target[row, column] = source[row, column]


def copy_into(target: Array, start: int, values: Array, count: int) -> None:
    """Write the first `count` of `values` into `target`, from `start` on."""
    for place in range(count):
        target[start + place] = values[place]


def element_address(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> Any:
    """For an intrinsic: a pointer to the element at this flat index of a contiguous array, unchecked."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [place])


@intrinsic
def _memcpy(typing_context: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        ends = (
            element_address(context, builder, target, *values[:2]),
            element_address(context, builder, source, *values[2:4]),
        )
        cgutils.raw_memcpy(builder, *ends, values[4], target.dtype.bitwidth // 8)

    return types.void(target, types.intp, source, types.intp, types.intp), generate


@intrinsic
def _memset(typing_context: Any, target: Any, start: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cgutils.memset(builder, element_address(context, builder, target, *values[:2]), values[2], 0)

    return types.void(target, types.intp, types.intp), generate


def _are_plain_memory(*arrays: Any) -> bool:
    is_alike = all(each.layout == "C" and each.dtype == arrays[0].dtype for each in arrays)
    return is_alike and not numba.config.BOUNDSCHECK  # type: ignore[attr-defined]


@overload(clear_rows, jit_options=INLINE_FLAGS, strict=False)
def _compile_clear_rows(matrix: Any, start: Any, stop: Any) -> Any:
    def at_once(matrix: Any, start: Any, stop: Any) -> None:
        _memset(matrix, start * matrix.shape[1], (stop - start) * matrix.shape[1] * matrix.itemsize)  # type: ignore[call-arg]

    return at_once if _are_plain_memory(matrix) else clear_rows


@overload(clear_start, jit_options=INLINE_FLAGS, strict=False)
def _compile_clear_start(values: Any, count: Any) -> Any:
    per_block = 8 * _BLOCK // values.dtype.bitwidth

    def by_block(values: Any, count: Any) -> None:
        _memset(values, 0, _BLOCK)  # type: ignore[call-arg]  # A fixed size is two stores, and no call.
        if count > per_block:
            _memset(values, per_block, (count - per_block) * values.itemsize)

    return by_block if _are_plain_memory(values) else clear_start


@overload(copy_rows, jit_options=INLINE_FLAGS, strict=False)
def _compile_copy_rows(target: Any, source: Any, start: Any, stop: Any) -> Any:
    def at_once(target: Any, source: Any, start: Any, stop: Any) -> None:
        width, pitch = target.shape[1], source.shape[1]
        run = stop - start if width == pitch else 1
        for row in range(start, stop, run):
            _memcpy(target, row * width, source, row * pitch, run * width)  # type: ignore[call-arg]

    return at_once if _are_plain_memory(target, source) else copy_rows


@overload(copy_into, jit_options=INLINE_FLAGS, strict=False)
def _compile_copy_into(target: Any, start: Any, values: Any, count: Any) -> Any:
    if not _are_plain_memory(target, values):
        return copy_into
    return lambda target, start, values, count: _memcpy(target, start, values, 0, count)  # type: ignore[call-arg]
