"""Four floats at a time, for compiled code.

The solvers' inner loops are a few dozen floats long, too short for the compiler's own vectoriser to pay.
`Lanes` add, subtract, multiply and divide with each other and with numbers. Offsets count floats from the
start of a C-contiguous array, and are not checked.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as typed_intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Callable[..., Any] = typed_intrinsic  # Its stubs keep the first argument, which callers omit.

WIDTH = 4
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_FUSE = ("contract",)


class Lanes(types.Type):
    pass


_LANES = Lanes("Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _FLOATS)


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def _constant(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * WIDTH)


def _shuffled(builder: Any, value: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order))


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _FLOATS:
        return value
    return _shuffled(builder, builder.insert_element(_constant(0.0), value, ir.IntType(32)(0)), [0] * WIDTH)


def _address(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _FLOATS.as_pointer())


def _unary(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v4f64"), [value])


def _multiply_add(builder: Any, first: Any, second: Any, third: Any) -> Any:
    return builder.fadd(builder.fmul(first, second, flags=_FUSE), third, flags=_FUSE)


def _polynomial(builder: Any, value: Any, coefficients: Sequence[float]) -> Any:
    result = _constant(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        result = _multiply_add(builder, result, value, _constant(coefficient))
    return result


def _define(operation: Callable[..., Any], instruction: str) -> None:
    operands = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]

    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        return getattr(builder, instruction)(*(_spread(builder, value) for value in arguments), flags=_FUSE)

    type_callable(operation)(lambda context: lambda a, b: _LANES if (a, b) in operands else None)
    for pair in operands:
        lower_builtin(operation, *pair)(lower)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    return _LANES(types.float64), lambda context, builder, _, arguments: _spread(builder, arguments[0])


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return (_LANES(array, types.int64), lower) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return (types.void(array, types.int64, _LANES), lower) if array.layout == "C" else None


@intrinsic
def swapped(typing: Any, value: Any) -> Any:
    """Each lane trades places with its neighbour."""
    return _LANES(_LANES), lambda context, builder, _, arguments: _shuffled(
        builder, arguments[0], [1, 0, 3, 2]
    )


@intrinsic
def total(typing: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        halves = builder.fadd(arguments[0], _shuffled(builder, arguments[0], [2, 3, 0, 1]))
        whole = builder.fadd(halves, _shuffled(builder, halves, [1, 0, 3, 2]))
        return builder.extract_element(whole, ir.IntType(32)(0))

    return types.float64(_LANES), lower


@intrinsic
def exp(typing: Any, value: Any) -> Any:
    """For arguments between -700 and 700."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        twos = _unary(builder, "rint", builder.fmul(arguments[0], _constant(1 / math.log(2))))
        rest = _multiply_add(builder, twos, _constant(-math.log(2)), arguments[0])
        series = _polynomial(builder, rest, [1 / math.factorial(power) for power in range(13)])
        # Adding 1.5 * 2^52 leaves the integer in the low bits, from where it shifts into the exponent.
        low_bits = builder.bitcast(builder.fadd(twos, _constant(1.5 * 2**52)), _BITS)
        exponent = builder.shl(low_bits, ir.Constant(_BITS, [52] * WIDTH))
        return builder.bitcast(builder.add(builder.bitcast(series, _BITS), exponent), _FLOATS)

    return _LANES(_LANES), lower


@intrinsic
def cos_of_turns(typing: Any, value: Any) -> Any:
    """cos(2 pi value)."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
        fraction = _unary(builder, "fabs", builder.fsub(arguments[0], _unary(builder, "rint", arguments[0])))
        turns = builder.fsub(_constant(0.25), fraction)
        sine = [(-1) ** k * math.tau ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10)]
        return builder.fmul(turns, _polynomial(builder, builder.fmul(turns, turns), sine))

    return _LANES(_LANES), lower
