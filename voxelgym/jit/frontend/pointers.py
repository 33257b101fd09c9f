"""Teaches numba to read and write structs through bare pointers."""

import ctypes
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate, infer_getattr, signature
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from voxelgym.jit.structs import Field, Struct

BYTE, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_FLOATS = {ctypes.c_float: ir.FloatType(), ctypes.c_double: ir.DoubleType()}
_SIGNED = (ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64)


class StructType(types.Type):
    def __init__(self, cls: type[Struct]) -> None:
        self.cls = cls
        super().__init__(cls.__name__)

    @property
    def key(self) -> Any:
        return self.cls


class SpanType(types.Type):
    """An Array or a Pool: a pointer and a length."""

    def __init__(self, element: Any, read_only: bool) -> None:
        self.element, self.read_only = element, read_only
        super().__init__(f"{'Table' if read_only else 'Span'}[{element.__name__}]")

    @property
    def key(self) -> Any:
        return self.element, self.read_only


register_model(StructType)(models.OpaqueModel)


@register_model(SpanType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: SpanType) -> None:
        super().__init__(manager, span, [("start", types.voidptr), ("length", types.int64)])


def intrinsic(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Emit a call of the LLVM intrinsic `llvm.<name>`, which returns the type `result`."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


def pointer_to(builder: Any, address: Any) -> Any:
    """A generic pointer. Casting it from CUDA's global address space would be faster, and hangs NVVM 13.0."""
    return builder.inttoptr(address, BYTE.as_pointer())


def value_type(element: Any) -> Any:
    """Return the numba type that a stored ctypes type or struct has once it is read."""
    if issubclass(element, Struct):
        return StructType(element)
    return types.boolean if element is ctypes.c_bool else types.float64 if element in _FLOATS else types.int64


def _field_type(owner: type[Struct], field: Field) -> Any:
    if field.kind in ("value", "ref"):
        return value_type(field.element)
    return SpanType(field.element, owner.read_only and field.kind == "array")


def _stored_type(element: Any) -> Any:
    return _FLOATS.get(element) or ir.IntType(8 * ctypes.sizeof(element))


def _separate(context: Any, access: Any, name: str) -> None:
    """Tells LLVM that accesses under different names never overlap."""
    if not context.dialect.gpu:
        add = access.module.add_metadata
        node = add([name, add(["voxelgym"]), INT64(0)])
        access.set_metadata("tbaa", add([node, node, INT64(0)]))


def load_value(context: Any, builder: Any, pointer: Any, element: Any, name: str, read_only: bool) -> Any:
    """Emit a load, widened to 64 bits. Accesses under different names are taken never to overlap."""
    if issubclass(element, Struct):
        return pointer
    value = builder.load(builder.bitcast(pointer, _stored_type(element).as_pointer()))
    _separate(context, value, name)
    if read_only:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    if element is ctypes.c_bool:
        return builder.icmp_unsigned("!=", value, BYTE(0))
    if element in _FLOATS:
        return builder.fpext(value, ir.DoubleType())
    return builder.sext(value, INT64) if element in _SIGNED else builder.zext(value, INT64)


def store_value(context: Any, builder: Any, pointer: Any, element: Any, name: str, value: Any, given: Any) -> None:
    """Emit a store of a value of the numba type `given`, narrowed to `element`."""
    wanted, stored = value_type(element), _stored_type(element)
    check_cast(given, wanted, name)
    value = context.cast(builder, value, given, wanted)
    narrow = builder.zext if element is ctypes.c_bool else builder.fptrunc if element in _FLOATS else builder.trunc
    _separate(context, builder.store(narrow(value, stored), builder.bitcast(pointer, stored.as_pointer())), name)


def check_cast(given: Any, wanted: Any, where: str) -> None:
    """Refuses what numba would round silently and Python would not."""
    if isinstance(given, types.Float) and not isinstance(wanted, types.Float):
        raise TypingError(f"{where} takes {wanted}, not a float")


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        field = owner.cls.layout.get(name)
        return field and _field_type(owner.cls, field)


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, owner: StructType, base: Any, name: str) -> Any:
    field = owner.cls.layout[name]
    pointer = builder.gep(base, [INT64(field.offset)], inbounds=True)
    if field.kind == "value":
        return load_value(context, builder, pointer, field.element, f"{owner}.{name}", owner.cls.read_only)

    def link(word: int) -> Any:
        return load_value(context, builder, builder.gep(pointer, [INT64(8 * word)]), ctypes.c_int64, "link", True)

    if field.kind == "ref":
        return pointer_to(builder, link(0))
    parts = [pointer, INT64(field.length)] if field.kind == "array" else [pointer_to(builder, link(0)), link(1)]
    return cgutils.make_anonymous_struct(builder, parts)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    owner, given = sig.args
    field = owner.cls.layout[name]
    pointer = builder.gep(args[0], [INT64(field.offset)], inbounds=True)
    if field.kind == "ref":
        store_value(context, builder, pointer, ctypes.c_int64, "link", builder.ptrtoint(args[1], INT64), types.int64)
    elif owner.cls.read_only or field.kind != "value" or issubclass(field.element, Struct):
        raise TypingError(f"a rule cannot assign {owner}.{name}")
    else:
        store_value(context, builder, pointer, field.element, f"{owner}.{name}", args[1], given)


def _element_pointer(context: Any, builder: Any, span_type: SpanType, span: Any, index: Any) -> Any:
    if context.dialect.checked:
        context.fail_if(builder, builder.icmp_unsigned(">=", index, builder.extract_value(span, 1)))
    offset = builder.mul(index, INT64(ctypes.sizeof(span_type.element)))
    return builder.gep(builder.extract_value(span, 0), [offset], inbounds=True)


@type_callable(operator.getitem)
def _type_getitem(_: Any) -> Any:
    def typer(span: Any, index: Any) -> Any:
        if isinstance(span, SpanType) and isinstance(index, types.Integer):
            return signature(value_type(span.element), span, types.int64)

    return typer


@type_callable(operator.setitem)
def _type_setitem(_: Any) -> Any:
    def typer(span: Any, index: Any, value: Any) -> Any:
        if isinstance(span, SpanType) and isinstance(index, types.Integer) and not span.read_only:
            return signature(types.none, span, types.int64, types.unliteral(value))

    return typer


@type_callable(len)
def _type_len(_: Any) -> Any:
    return lambda span: types.int64 if isinstance(span, SpanType) else None


@lower_builtin(operator.getitem, SpanType, types.int64)
def _getitem(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    span = sig.args[0]
    pointer = _element_pointer(context, builder, span, *args)
    return load_value(context, builder, pointer, span.element, span.element.__name__, span.read_only)


@lower_builtin(operator.setitem, SpanType, types.int64, types.Any)
def _setitem(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    span = sig.args[0]
    pointer = _element_pointer(context, builder, span, *args[:2])
    store_value(context, builder, pointer, span.element, span.element.__name__, args[2], sig.args[2])
    return context.get_dummy_value()


@lower_builtin(len, SpanType)
def _len(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.extract_value(args[0], 1)
