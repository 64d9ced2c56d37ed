"""XLA's foreign function interface (`xla/ffi/api/c_api.h`), read from Numba, so that no C compiler is needed.

Its structs are read as arrays of 64-bit words. Within major version 0 they only grow at the end.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from card_envs.engine.compiler.decorators import compiled
from card_envs.engine.definition.records import Array
from card_envs.errors import InputError

HANDLER = types.intp(types.intp)  # From the address of a call frame to that of an error, or 0.

# XLA_FFI_CallFrame. Its arguments and results are each a count, and two words later the buffers' addresses.
_EXTENSION, ARGUMENTS, RESULTS, _FRAME_WORDS = 1, 9, 14, 21
_DATA, _RANK, _DIMENSIONS, _BUFFER_WORDS = 3, 4, 5, 6  # XLA_FFI_Buffer
_TYPE, _METADATA, _IS_METADATA = 1, 3, 1  # XLA_FFI_Metadata_Extension
_VERSION = 3  # XLA_FFI_Metadata: a major, a minor and then the handler's traits, as int32.


def minor_version(include_dir: str) -> int:
    """That of the installed header, as a handler built from C would claim. Refuses another major version."""
    header = Path(include_dir, "xla", "ffi", "api", "c_api.h").read_text(encoding="utf-8")
    version = dict(re.findall(r"#define XLA_FFI_API_(MAJOR|MINOR) (\d+)", header))
    if version.get("MAJOR") != "0":
        raise InputError(
            "this jaxlib's foreign function interface is newer than card-envs knows: use jax 0.12"
        )
    return int(version["MINOR"])


@intrinsic
def _array_at(typing_context: Any, address: Any, shape: Any, dtype: Any) -> Any:
    is_flat = isinstance(shape, types.Integer)
    kind = types.Array(dtype.dtype, 1 if is_flat else len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lengths = [arguments[1]] if is_flat else cgutils.unpack_tuple(builder, arguments[1])
        strides = [
            context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        ]
        for length in reversed(lengths[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        array = context.make_array(kind)(context, builder)
        start = builder.inttoptr(arguments[0], array.data.type)
        context.populate_array(
            array, data=start, shape=lengths, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    return kind(types.intp, types.intp if is_flat else types.UniTuple(types.intp, kind.ndim), dtype), generate


# `array_at(address, shape, dtype)` is Numba's `carray`, for code that runs without Numba's runtime.
array_at: Any = _array_at


@compiled
def _word(address: int, place: int) -> int:
    return array_at(address, place + 1, np.int64)[place]


@compiled
def answered_handshake(frame: int, minor: int) -> bool:
    """When a handler is registered, XLA calls it once to ask which version it speaks, and for no work."""
    extension = _word(frame, _EXTENSION)
    if extension == 0 or _word(extension, _TYPE) & 0xFFFFFFFF != _IS_METADATA:
        return False
    ours = array_at(_word(extension, _METADATA) + 8 * _VERSION, 3, np.int32)
    ours[0], ours[1], ours[2] = 0, minor, 0
    return True


@compiled
def data(frame: int, side: int, place: int) -> int:
    """The address of the contents of one of the `ARGUMENTS` or `RESULTS`."""
    return _word(_word(_word(frame, side), place), _DATA)


@compiled
def size(frame: int, side: int, place: int) -> int:
    """How many elements that buffer has."""
    buffer, count = _word(_word(frame, side), place), 1
    for axis in range(_word(buffer, _RANK)):
        count *= _word(_word(buffer, _DIMENSIONS), axis)
    return count


def call_from_python(handler: Any, arguments: Sequence[Array], results: Sequence[Array]) -> None:
    """Call a handler as XLA would, on contiguous NumPy arrays."""
    arrays = [*arguments, *results]
    sizes = np.array([array.size for array in arrays], np.int64)
    buffers = np.zeros((len(arrays), _BUFFER_WORDS), np.int64)
    buffers[:, _DATA], buffers[:, _RANK] = [array.ctypes.data for array in arrays], 1
    buffers[:, _DIMENSIONS] = _addresses(sizes)
    addresses, frame = _addresses(buffers), np.zeros(_FRAME_WORDS, np.int64)
    frame[[ARGUMENTS, RESULTS]] = _addresses(addresses)[[0, len(arguments)]]
    handler.ctypes(frame.ctypes.data)


def _addresses(rows: Array) -> Array:
    return rows.ctypes.data + rows.strides[0] * np.arange(len(rows), dtype=np.int64)
