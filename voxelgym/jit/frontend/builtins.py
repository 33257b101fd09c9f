"""The builtins and `math` functions that rules may call, with the same result on every processor.

numba's own are overloads, which it would compile again in each process, and for the host only.
"""

import functools
import math
import operator
from typing import Any

from numba import types
from numba.extending import lower_builtin

from voxelgym.jit.frontend.context import Emitter, Typer, signature
from voxelgym.jit.frontend.pointers import INT64, intrinsic
from voxelgym.jit.frontend.vectors import PacketType, emit_root, magnitude

_NUMBERS = (types.Boolean, types.Integer, types.Float)


def _conversion(result: Any) -> tuple[Typer, Emitter]:
    def typer(_: Any, value: Any) -> Any:
        return signature(result, types.unliteral(value)) if isinstance(value, _NUMBERS) else None

    return typer, lambda context, builder, sig, args: context.cast(builder, args[0], sig.args[0], result)


def _extreme(beats: Any) -> tuple[Typer, Emitter]:
    def typer(context: Any, *values: Any) -> Any:
        if len(values) > 1 and all(isinstance(value, _NUMBERS) for value in values):
            return signature(*[context.unify_types(*map(types.unliteral, values))] * (1 + len(values)))

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        compare = context.get_function(beats, signature(types.boolean, *sig.args[:2]))
        return functools.reduce(lambda best, value: builder.select(compare(builder, (value, best)), value, best), args)

    return typer, emit


def _type_abs(_: Any, value: Any) -> Any:
    if isinstance(value, PacketType | types.Integer | types.Float):
        return signature(types.unliteral(value), types.unliteral(value))


def _emit_abs(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    (value,) = args
    if isinstance(sig.return_type, PacketType):
        return magnitude(builder, value)
    if isinstance(sig.return_type, types.Float):
        return intrinsic(builder, "nvvm.fabs.d" if context.dialect.gpu else "fabs.f64", value.type, value)
    return builder.select(builder.icmp_signed("<", value, value.type(0)), builder.neg(value), value)


def rounding(on_cpu: str, on_gpu: str) -> tuple[Typer, Emitter]:
    """Return the typer and emitter of a rounding from float to int, given its intrinsic on each processor."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        if context.dialect.gpu:
            return intrinsic(builder, f"nvvm.d2ll.{on_gpu}", INT64, *args)
        return builder.fptosi(intrinsic(builder, f"{on_cpu}.f64", args[0].type, *args), INT64)

    return lambda _, value: signature(types.int64, types.float64), emit


@lower_builtin(operator.contains, types.UniTuple, types.Integer)
def _contains(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    equal = context.get_function(operator.eq, signature(types.boolean, types.int64, types.int64))
    wanted = context.cast(builder, args[1], sig.args[1], types.int64)
    items = (builder.extract_value(args[0], place) for place in range(len(sig.args[0])))
    return functools.reduce(builder.or_, (equal(builder, (item, wanted)) for item in items))


BUILTINS: dict[Any, tuple[Typer, Emitter]] = {
    bool: _conversion(types.boolean),
    int: _conversion(types.int64),
    float: _conversion(types.float64),
    min: _extreme(operator.lt),
    max: _extreme(operator.gt),
    abs: (_type_abs, _emit_abs),
    round: rounding("rint", "rn"),
    math.floor: rounding("floor", "rm"),
    math.ceil: rounding("ceil", "rp"),
    math.sqrt: (lambda _, value: signature(types.float64, types.float64), emit_root),
}
