"""Lowers users' functions: with no annotations, with every index checked, and with no way into a struct.

Each function is lowered for the types of each call, as a rule over packets is. Nothing that it does is undefined to
LLVM, since the optimiser may remove an index check that follows from an undefined value.
"""

import ctypes
import dataclasses
import functools
import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.cpython import numbers
from numba.extending import lower_builtin, models, register_model, type_callable

from voxelgym.jit import portable_math
from voxelgym.jit.dependencies import Function, digest
from voxelgym.jit.frontend.builtins import BUILTINS
from voxelgym.jit.frontend.context import Callee, Emitter, Typer, signature
from voxelgym.jit.frontend.pointers import INT64, StructType, load_value, pointer_to, store_value, value_type
from voxelgym.jit.frontend.rules import RuleFrontend
from voxelgym.jit.frontend.unassigned import CheckedLower
from voxelgym.jit.targets import Dialect
from voxelgym.jit.user_functions import OutputRows, UserFunction, freeze

_NUMBERS = (types.Boolean, types.Integer, types.Float)
_LARGEST = 2.0**62  # a float is held within this before it becomes an int


class OutputType(types.Type):
    """A pointer to an array whose dtype and shape are known when it is compiled."""

    def __init__(self, rows: OutputRows) -> None:
        self.rows, self.element = rows, np.ctypeslib.as_ctypes_type(np.dtype(rows.dtype))
        super().__init__(f"array({rows.dtype}, {rows.shape})")


register_model(OutputType)(models.OpaqueModel)


def _index_type(array: Any, index: Any) -> Any:
    """Return the type to which an index is cast, or None if `array` is no output."""
    if not isinstance(array, OutputType):
        return None
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    if len(parts) > len(array.rows.shape) or not all(isinstance(part, types.Integer | types.Boolean) for part in parts):
        raise TypingError(f"An {array} takes up to {len(array.rows.shape)} ints as its index, not {index}")
    return types.UniTuple(types.int64, len(parts)) if isinstance(index, types.BaseTuple) else types.int64


def _part_type(array: OutputType, index: Any) -> Any:
    rest = array.rows.shape[len(index) if isinstance(index, types.BaseTuple) else 1 :]
    return OutputType(dataclasses.replace(array.rows, shape=rest)) if rest else value_type(array.element)


@type_callable(operator.getitem)
def _type_getitem(_: Any) -> Any:
    def typer(array: Any, index: Any) -> Any:
        if isinstance(array, types.BaseTuple) and isinstance(index, types.BaseTuple):
            raise TypingError("A table takes one index at a time, as in table[i][j]")
        wanted = _index_type(array, index)
        return signature(_part_type(array, wanted), array, wanted) if wanted else None

    return typer


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    def typer(array: Any, index: Any, value: Any) -> Any:
        if not (wanted := _index_type(array, index)):
            return None
        if isinstance(_part_type(array, wanted), OutputType) or not isinstance(value, _NUMBERS):
            raise TypingError(f"An {array} is set one number at a time, with an index for each axis")
        return signature(types.none, array, wanted, types.unliteral(value))

    return typer


@type_callable(len)
def _type_len(_: Any) -> Any:
    return lambda array: types.int64 if isinstance(array, OutputType) else None


def _part_pointer(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    array, pointer = sig.args[0], args[0]
    context.fail_if(builder, cgutils.is_null(builder, pointer))
    indices = cgutils.unpack_tuple(builder, args[1]) if isinstance(sig.args[1], types.BaseTuple) else args[1:2]
    for axis, index in enumerate(indices):
        length = INT64(array.rows.shape[axis])
        index = builder.select(builder.icmp_signed("<", index, INT64(0)), builder.add(index, length), index)
        context.fail_if(builder, builder.icmp_unsigned(">=", index, length))
        stride = math.prod(array.rows.shape[axis + 1 :]) * ctypes.sizeof(array.element)
        pointer = builder.gep(pointer, [builder.mul(index, INT64(stride))])
    return pointer


@lower_builtin(operator.getitem, OutputType, types.Any)
def _getitem(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    pointer = _part_pointer(context, builder, sig, args)
    is_number = not isinstance(sig.return_type, OutputType)
    return load_value(context, builder, pointer, sig.args[0].element, "output", False) if is_number else pointer


@lower_builtin(operator.setitem, OutputType, types.Any, types.Any)
def _setitem(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    element, value = sig.args[0].element, args[2]
    if isinstance(sig.args[2], types.Float) and value_type(element) == types.int64:
        value = _bounded(builder, value)
    value, pointer = (
        context.cast(builder, value, sig.args[2], value_type(element)),
        _part_pointer(context, builder, sig, args),
    )
    store_value(context, builder, pointer, element, "output", value, value_type(element))
    return context.get_dummy_value()


@lower_builtin(len, OutputType)
def _len(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return INT64(sig.args[0].rows.shape[0])


def _bounded(builder: Any, value: Any) -> Any:
    """Hold a float within what an int can hold, with 0 for NaN."""
    for sign, limit in ((">", _LARGEST), ("<", -_LARGEST)):
        value = builder.select(builder.fcmp_ordered(sign, value, value.type(limit)), value.type(limit), value)
    return builder.select(builder.fcmp_unordered("uno", value, value), value.type(0), value)


def _on_bounded_floats(typer: Typer, emit: Emitter) -> tuple[Typer, Emitter]:
    def bounded(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return emit(
            context, builder, sig, [_bounded(builder, args[0])] if isinstance(sig.args[0], types.Float) else args
        )

    return typer, bounded


def _shift(is_left: bool) -> tuple[Typer, Emitter]:
    def typer(_: Any, *given: Any) -> Any:
        if all(isinstance(one, types.Integer | types.Boolean) for one in given):
            return signature(*[types.int64] * 3)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        within = builder.icmp_unsigned("<", args[1], INT64(64))
        count = builder.select(within, args[1], INT64(63))
        return (
            builder.select(within, builder.shl(args[0], count), INT64(0)) if is_left else builder.ashr(args[0], count)
        )

    return typer, emit


def _type_contains(_: Any, table: Any, value: Any) -> Any:
    if not (isinstance(table, types.BaseTuple) and all(isinstance(one, _NUMBERS) for one in (*table, value))):
        raise TypingError("`in` takes a number, and a tuple or a table of numbers")
    return signature(types.boolean, types.unliteral(table), types.unliteral(value))


def _emit_contains(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    table, value = sig.args
    common = types.float64 if any(isinstance(one, types.Float) for one in (*table, value)) else types.int64
    equal = context.get_function(operator.eq, signature(types.boolean, common, common))
    wanted, found = context.cast(builder, args[1], value, common), cgutils.false_bit
    for item, kind in zip(cgutils.unpack_tuple(builder, args[0]), table, strict=True):
        found = builder.or_(found, equal(builder, (context.cast(builder, item, kind, common), wanted)))
    return found


def _type_range(_: Any, *given: Any) -> Any:
    if not 1 <= len(given) <= 3 or not all(isinstance(one, types.Integer | types.Boolean) for one in given):
        raise TypingError("range takes 1 to 3 ints. Put int() round a float")
    return signature(types.range_state64_type, *[types.int64] * len(given))


_PRIMITIVES: dict[Any, tuple[Typer, Emitter]] = {
    range: (_type_range, lambda context, builder, sig, args: context.get_function(range, sig)(builder, args)),
    operator.contains: (_type_contains, _emit_contains),
    **{function: _on_bounded_floats(*BUILTINS[function]) for function in (int, round, math.floor, math.ceil)},
    **dict.fromkeys((operator.lshift, operator.ilshift), _shift(True)),
    **dict.fromkeys((operator.rshift, operator.irshift), _shift(False)),
}
# Each operator whose float form would call a library, with what stands in for it on ints and on floats.
_OPERATORS: dict[Any, tuple[Any, Function]] = {
    **dict.fromkeys((operator.pow, operator.ipow), (portable_math.integer_power, portable_math.float_power)),
    **dict.fromkeys((operator.mod, operator.imod), (numbers.int_rem_impl, portable_math.float_remainder)),
    **dict.fromkeys((operator.floordiv, operator.ifloordiv), (numbers.int_floordiv_impl, portable_math.float_quotient)),
}


class UserFrontend(RuleFrontend):
    """Lowers users' functions to one dialect of IR."""

    _lowering = CheckedLower

    def __init__(self, dialect: Dialect) -> None:
        self._hashes: dict[Function, str] = {}  # of the users' functions that it knows
        super().__init__(dataclasses.replace(dialect, checked=True))
        self._typing.is_opaque = lambda kind: isinstance(kind, StructType)

    def entry(self, user: UserFunction) -> tuple[Typer, Emitter]:
        """Return how a rule calls a user's function, and gets (whether it failed, its result as a float)."""
        self._hashes |= user.helpers
        function, outcome_type = user.function, types.Tuple([types.boolean, types.float64])

        def typer(_: Any, *given: Any) -> Any:
            result = self._type_call(function, _, *given).return_type
            if user.has_result and not isinstance(result, _NUMBERS):
                raise self.error_in(function, "It must return a number, on every path.")
            if not user.has_result and result != types.none:
                raise self.error_in(function, "It must return nothing. A sensor writes into its last argument.")
            return signature(outcome_type, *map(types.unliteral, given))

        def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            inner = self._type_call(function, None, *sig.args)
            defaults = (
                (function.__defaults__ or ())[len(args) - len(inner.args) :] if len(inner.args) > len(args) else ()
            )
            more = [
                context.get_constant_generic(builder, *pair)
                for pair in zip(inner.args[len(args) :], defaults, strict=True)
            ]
            failed, result = self._call(function, context, builder, inner, [*args, *more])
            number = (
                context.cast(builder, result, inner.return_type, types.float64)
                if user.has_result
                else ir.DoubleType()(0)
            )
            return context.make_tuple(builder, outcome_type, [failed, number])

        return typer, emit

    def _new_callee(self, function: Any) -> Callee | None:
        if function in _PRIMITIVES:
            return Callee(function.__name__, *_PRIMITIVES[function])
        if function in _OPERATORS:
            return Callee(function.__name__, *self._operator(*_OPERATORS[function]))
        return self._callee_of_function(function) if function in self._hashes else super()._new_callee(function)

    def _operator(self, on_ints: Any, on_floats: Function) -> tuple[Typer, Emitter]:
        def typer(_: Any, *given: Any) -> Any:
            if all(isinstance(one, _NUMBERS) for one in given):
                if on_ints is portable_math.integer_power and getattr(given[1], "literal_value", 0) < 0:
                    return signature(*[types.float64] * 3)
                return signature(
                    *[types.float64 if any(isinstance(one, types.Float) for one in given) else types.int64] * 3
                )

        def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            chosen = on_floats if sig.return_type == types.float64 else on_ints
            if sig.return_type == types.int64:  # a negative power or a division by 0 has no int for a result
                sign = "<" if chosen is portable_math.integer_power else "=="
                context.fail_if(builder, builder.icmp_signed(sign, args[1], INT64(0)))
            if chosen.__module__ != portable_math.__name__:
                return chosen(context, builder, sig, args)
            frozen = _frozen(chosen)
            self._hashes |= frozen.helpers
            return self._emit_call(frozen.function, context, builder, sig, args)

        return typer, emit

    def _declared_types(self, function: Function) -> list[Any]:
        if function not in self._hashes:
            return super()._declared_types(function)
        return [None] * (function.__code__.co_argcount + function.__code__.co_kwonlyargcount + 1)

    def _symbol(self, function: Function, args: tuple[Any, ...]) -> str:
        if function not in self._hashes:
            return super()._symbol(function, args)
        return f"user_{digest(self._hashes[function], list(map(str, args)))}"

    def _emit_call(self, function: Function, context: Any, builder: Any, sig: Any, args: Any) -> Any:
        for kind, value in zip(sig.args, args, strict=True) if function not in self._hashes else ():
            world = builder.extract_value(value, 0) if isinstance(kind, types.BaseTuple) else value
            if isinstance(world.type, ir.PointerType):
                context.fail_if(builder, cgutils.is_null(builder, world))  # a variable that was never assigned
        return super()._emit_call(function, context, builder, sig, args)

    def _text_of(self, function: Any) -> str:
        function.attributes.discard("alwaysinline")  # a tree of helpers could grow without bound
        return str(function).replace(" nsw ", " ")  # ints wrap round


@functools.cache
def _frozen(function: Function) -> UserFunction:
    return freeze(function, True, (), {}, {})


def output_rows(rows: OutputRows) -> tuple[Typer, Emitter]:
    """Return how a rule makes an array from a buffer's address and a row number."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        start = pointer_to(builder, builder.add(args[0], builder.mul(args[1], INT64(rows.row_bytes))))
        element = sig.return_type.element
        with cgutils.for_range(builder, INT64(math.prod(rows.shape))) as loop:
            place = builder.gep(start, [builder.mul(loop.index, INT64(ctypes.sizeof(element)))])
            store_value(context, builder, place, element, "output", ir.IntType(1)(0), types.boolean)
        return start

    return lambda *_: signature(OutputType(rows), types.int64, types.int64), emit
