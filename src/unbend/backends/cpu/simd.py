"""A Numba type for SIMD vectors of sixteen float32 lanes, with the arithmetic of a scalar.

LLVM vectorises plain loops only when they are simple, and ours gather, select and take powers.
So kernels work on sixteen rows side by side, one in each lane, through the same scalar formulas.
The vectors are portable IR, which LLVM lowers to AVX-512, AVX2 or NEON.

A value may be a stack of such vectors: sixteen points of a 2-D map have depth 2. Numbers, and
values of depth 1, broadcast against deeper ones.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
ALL_LANES = 2**WIDTH - 1
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)

stack, unstack = cgutils.pack_array, cgutils.unpack_tuple

Emitter = Callable[..., ir.Value]  # (builder, *vectors) -> vector


class Lanes(types.Type):
    def __init__(self, depth: int) -> None:
        self.depth = depth
        super().__init__(f"Lanes({depth})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(FLOATS, lanes.depth))


def shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, picks: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(picks))(list(picks)))


def splat(builder: ir.IRBuilder, scalar: ir.Value) -> ir.Value:
    empty = ir.VectorType(scalar.type, WIDTH)(ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return shuffle(builder, first, empty, [0] * WIDTH)


def _llvm(name: str) -> Emitter:
    def emit(builder: ir.IRBuilder, *vectors: ir.Value) -> ir.Value:
        kind = ir.FunctionType(FLOATS, [FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, vectors)

    return emit


def _choose(comparison: str) -> Emitter:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _is_less(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """1 or 0."""
    return builder.select(builder.fcmp_ordered("<", a, b), FLOATS(1.0), FLOATS(0.0))


def _polynomial(builder: ir.IRBuilder, x: ir.Value, coefficients: Sequence[float]) -> ir.Value:
    terms = [FLOATS([coefficient] * WIDTH) for coefficient in reversed(coefficients)]
    return reduce(lambda value, term: builder.fadd(builder.fmul(value, x), term), terms)


# Minimax fits on [0, 1], good to 2e-5: log2(1 + x), and 2**x.
_LOG2 = (0.0, 1.44196587, -0.70966508, 0.41760099, -0.19627404, 0.04638656)
_EXP2 = (1.0, 0.69304494, 0.24127975, 0.05224306, 0.01342647)
_MANTISSA_BITS = 23
_ONE_BITS = 127 << _MANTISSA_BITS
_LEAST_BITS = float(67 << _MANTISSA_BITS)  # those of 2**-60


def _log2(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """For x > 0; zero gives -127."""
    bits = builder.sub(builder.bitcast(x, INTEGERS), INTEGERS(_ONE_BITS))
    exponent = builder.sitofp(builder.ashr(bits, INTEGERS(_MANTISSA_BITS)), FLOATS)
    mantissa = builder.sitofp(builder.and_(bits, INTEGERS(2**_MANTISSA_BITS - 1)), FLOATS)
    per_unit = [c * 2.0 ** (-_MANTISSA_BITS * power) for power, c in enumerate(_LOG2)]
    return builder.fadd(exponent, _polynomial(builder, mantissa, per_unit))


def _exp2(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """For x < 128. Results stop at 2**-60, so that their products are never subnormal and slow."""
    x = _choose(">")(builder, x, FLOATS(-60.0))
    whole = _llvm("floor")(builder, x)
    fraction = builder.bitcast(_polynomial(builder, builder.fsub(x, whole), _EXP2), INTEGERS)
    exponent = builder.shl(builder.fptosi(whole, INTEGERS), INTEGERS(_MANTISSA_BITS))
    return builder.bitcast(builder.add(fraction, exponent), FLOATS)


def rough_power(x: Any, exponent: Any) -> Any:
    """In lanes it is within 10% for exponents up to 2, at a sixth of the work."""
    return x**exponent


def _rough_power(builder: ir.IRBuilder, x: ir.Value, exponent: ir.Value) -> ir.Value:
    """A float's bits, read as a whole number, are nearly its logarithm (Schraudolph, 1999)."""
    one = FLOATS(_ONE_BITS - 0.043 * 2**_MANTISSA_BITS)  # the offset centres the error
    log = builder.fsub(builder.sitofp(builder.bitcast(x, INTEGERS), FLOATS), one)
    bits = builder.fadd(builder.fmul(log, exponent), one)
    bits = _choose(">")(builder, bits, FLOATS(_LEAST_BITS))
    return builder.bitcast(builder.fptosi(bits, INTEGERS), FLOATS)


def _define(function: Callable[..., Any], arity: int, emit: Emitter) -> None:
    """Teach Numba to apply `function` lane by lane."""

    def result_type(*operands: types.Type) -> Lanes | None:
        depths = [operand.depth for operand in operands if isinstance(operand, Lanes)]
        return Lanes(max(depths)) if depths else None

    typers = {1: lambda x: result_type(x), 2: lambda x, y: result_type(x, y)}
    type_callable(function)(lambda context: typers[arity])

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        def vectors(value: ir.Value, kind: types.Type) -> list[ir.Value]:
            if isinstance(kind, Lanes):
                return unstack(builder, value) * (signature.return_type.depth // kind.depth)
            number = context.cast(builder, value, kind, types.float32)
            return [splat(builder, number)] * signature.return_type.depth

        operands = zip(*map(vectors, args, signature.args), strict=True)
        return stack(builder, [emit(builder, *layer) for layer in operands])

    mixed = [(Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)]
    for operand_types in mixed if arity == 2 else [(Lanes,)]:
        lower_builtin(function, *operand_types)(lower)


_OPERATIONS: list[tuple[Any, int, Emitter]] = [
    (operator.add, 2, ir.IRBuilder.fadd),
    (operator.iadd, 2, ir.IRBuilder.fadd),
    (operator.sub, 2, ir.IRBuilder.fsub),
    (operator.mul, 2, ir.IRBuilder.fmul),
    (operator.truediv, 2, ir.IRBuilder.fdiv),
    (operator.neg, 1, ir.IRBuilder.fneg),
    (operator.lt, 2, _is_less),
    (min, 2, _choose("<")),
    (max, 2, _choose(">")),
    (abs, 1, _llvm("fabs")),
    (math.sqrt, 1, _llvm("sqrt")),
    (math.copysign, 2, _llvm("copysign")),
    (math.log2, 1, _log2),
    (math.exp2, 1, _exp2),
    (rough_power, 2, _rough_power),
]
for _operation in _OPERATIONS:
    _define(*_operation)


@intrinsic
def zeros(typing: Any, depth: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return stack(builder, [FLOATS(0.0)] * len(depth))

    return Lanes(len(depth))(depth), emit


@intrinsic
def sum_depth(typing: Any, value: Any) -> Any:
    """Add up a stack, lane by lane."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return stack(builder, [reduce(builder.fadd, unstack(builder, args[0]))])

    return Lanes(1)(value), emit


@intrinsic
def lanes_at_most(typing: Any, value: Any, limit: Any) -> Any:
    """A bit for each lane of a single vector that is no greater than `limit`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        [vector] = unstack(builder, args[0])
        hits = builder.fcmp_ordered("<=", vector, splat(builder, args[1]))
        return builder.zext(builder.bitcast(hits, ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(value, types.float32), emit


@intrinsic
def first_lane(typing: Any, mask: Any) -> Any:
    """The lowest bit that is set in a non-zero mask."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), emit


def depth(count: int) -> tuple[int, ...]:
    """A depth as kernels take it: Numba knows a tuple's length while it compiles."""
    return (0,) * count


SINGLE = depth(1)

# A tile of running sums must stay in registers, or its kernel runs at half speed. AVX-512 has room
# for 32 values, AVX2 and NEON for 8. Numba keeps its cache apart by these same features.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
N_SUMS = 8 if "+avx512f" in _FEATURES else 3
TILE = depth(N_SUMS)
