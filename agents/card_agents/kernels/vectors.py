"""A row of floats that Numba keeps in SIMD registers, and the decorators that compile kernels with it.

Numba's own loops are vectorised too, but keep their sums in memory, which makes a product of matrices several
times slower. `load`, `spread` and `store` index a contiguous float32 array as if it were flat.
"""

import hashlib
import math
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import config
from numba.core.cgutils import get_or_insert_function
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from card_envs.engine.compiler.cache import cached_kernel
from card_envs.engine.compiler.decorators import inlined

Function = TypeVar("Function", bound=Callable[..., Any])

# Two registers of AVX-512 or of AVX2, or four of NEON.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES  # type: ignore[attr-defined]
LANES = 32 if "+avx512f" in _FEATURES else 16

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile at the first call, and keep the code on disk."""
    # The engine's digest follows names, and so would miss an edit to the operators below.
    function.__qualname__ += f"_{_DIGEST}"
    return cast(Function, cached_kernel(function))


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _VECTOR:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _llvm(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, arguments, fastmath=("reassoc", "nnan") if "reduce" in name else ())


def _define_arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda left, right: _VECTOR if _VECTOR in (left, right) else None

    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = (_as_vector(context, builder, *pair) for pair in zip(values, signature.args, strict=True))
        return getattr(builder, instruction)(*both, flags=("contract",))

    for kinds in ((_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR)):
        lower_builtin(operation, *kinds)(lowering)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_arithmetic(getattr(operator, _name), _instruction)
    _define_arithmetic(getattr(operator, f"i{_name}"), _instruction)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    if (kind.dtype, kind.layout) != (types.float32, "C"):
        raise TypeError(f"a vector needs a contiguous float32 array, not {kind}")
    return builder.gep(context.make_array(kind)(context, builder, values[0]).data, [values[1]])


def _lowered(typing: Callable[..., Any]) -> Any:
    """Numba's `intrinsic`. Callers leave out the first argument, which a type checker cannot know."""
    return intrinsic(typing)


@_lowered
def load(typing: Any, array: Any, place: Any) -> Any:
    """The `LANES` numbers from `place` on."""

    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _VECTOR(array, types.intp), lowering


@_lowered
def spread(typing: Any, array: Any, place: Any) -> Any:
    """The number at `place`, in every lane."""

    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = builder.load(_address(context, builder, signature, values))
        return _as_vector(context, builder, number, types.float32)

    return _VECTOR(array, types.intp), lowering


@_lowered
def store(typing: Any, array: Any, place: Any, vector: Any) -> Any:
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.none(array, types.intp, _VECTOR), lowering


@_lowered
def filled(typing: Any, number: Any) -> Any:
    return _VECTOR(number), lambda context, builder, _, values: _as_vector(
        context, builder, values[0], number
    )


@_lowered
def total(typing: Any, vector: Any) -> Any:
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _llvm(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), values[0])

    return types.float32(_VECTOR), lowering


@_lowered
def largest(typing: Any, vector: Any) -> Any:
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _llvm(builder, "vector.reduce.fmax", ir.FloatType(), values[0])

    return types.float32(_VECTOR), lowering


@_lowered
def sqrt(typing: Any, vector: Any) -> Any:
    return _VECTOR(_VECTOR), lambda _, builder, signature, values: _llvm(builder, "sqrt", _FLOATS, values[0])


@_lowered
def is_positive(typing: Any, vector: Any) -> Any:
    """1 in the lanes that are above 0, and 0 in the others."""

    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros, ones = _FLOATS(None), _FLOATS([1.0] * LANES)
        return builder.select(builder.fcmp_unordered(">", values[0], zeros), ones, zeros)

    return _VECTOR(_VECTOR), lowering


@_lowered
def swapped_pairs(typing: Any, vector: Any) -> Any:
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.shuffle_vector(values[0], values[0], _INTEGERS([lane ^ 1 for lane in range(LANES)]))

    return _VECTOR(_VECTOR), lowering


@_lowered
def exp(typing: Any, vector: Any) -> Any:
    """To about one part in ten million. It is 0 below -80, and stays at its value for 80 above that."""

    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def constant(number: float) -> Any:
            return _FLOATS([number] * LANES)

        is_low, is_high = (
            builder.fcmp_ordered(sign, values[0], constant(limit)) for sign, limit in (("<", -80), (">", 80))
        )
        x = builder.select(is_low, constant(-80), builder.select(is_high, constant(80), values[0]))
        # e^x = 2^n e^rest, where the rest is small enough for a short Taylor series.
        n = _llvm(builder, "rint", _FLOATS, builder.fmul(x, constant(1 / math.log(2))))
        rest, series = _llvm(builder, "fmuladd", _FLOATS, n, constant(-math.log(2)), x), constant(1 / 720)
        for order in reversed(range(6)):
            series = _llvm(builder, "fmuladd", _FLOATS, series, rest, constant(1 / math.factorial(order)))
        exponent = builder.add(builder.fptosi(n, _INTEGERS), _INTEGERS([127] * LANES))
        power = builder.bitcast(builder.shl(exponent, _INTEGERS([23] * LANES)), _FLOATS)
        return builder.select(is_low, constant(0), builder.fmul(series, power))

    return _VECTOR(_VECTOR), lowering


@inlined
def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(0 - x))


@inlined
def tanh(x: Any) -> Any:
    return 2 / (1 + exp(-2 * x)) - 1
