"""Teaches numba the packets of packets.py, as LLVM vectors."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, lower_cast, models, register_model

from voxelgym.jit import packets
from voxelgym.jit.frontend.context import Emitter, Typer
from voxelgym.jit.frontend.pointers import INT32, INT64, intrinsic

ELEMENTS = {"Flags": ir.IntType(1), "Ints": INT32, "Floats": ir.FloatType()}
_PLAIN = {"Flags": types.boolean, "Ints": types.int64, "Floats": types.float64}
Primitive = tuple[Typer, Emitter]


class PacketType(types.Type):
    def __init__(self, kind: str, width: int) -> None:
        self.kind, self.width, self.element = kind, width, ELEMENTS[kind]
        self.stored = self.element if width == 1 else ir.VectorType(self.element, width)
        super().__init__(f"{kind}x{width}")

    def unify(self, context: Any, other: Any) -> Any:
        return self if kind_of(other) == self.kind else None


@register_model(PacketType)
class _PacketModel(models.PrimitiveModel):
    def __init__(self, manager: Any, packet: PacketType) -> None:
        super().__init__(manager, packet, packet.stored)


def kind_of(given: Any) -> str | None:
    """Return "Flags", "Ints" or "Floats" for the type of a packet or a plain number."""
    if isinstance(given, PacketType):
        return given.kind
    families = {types.Boolean: "Flags", types.Integer: "Ints", types.Float: "Floats"}
    return next((kind for family, kind in families.items() if isinstance(given, family)), None)


def like(kind: Any, *given: Any) -> Any:
    """A packet if any of them is one, and otherwise a plain number."""
    widths = [one.width for one in given if isinstance(one, PacketType)]
    return PacketType(kind, widths[0]) if widths else _PLAIN[kind]


def _common(*given: Any) -> Any:
    if len(kinds := {kind_of(one) for one in given}) > 1:
        raise TypingError(f"{' and '.join(map(str, given))} do not mix")
    return like(*kinds, *given)


def spread(builder: Any, value: Any, width: int) -> Any:
    """Emit a packet with the same value in every lane."""
    if width == 1:
        return value
    first = builder.insert_element(ir.VectorType(value.type, width)(ir.Undefined), value, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, width)([0] * width))


@lower_cast(types.Number, PacketType)
@lower_cast(types.Boolean, PacketType)
def _to_packet(context: Any, builder: Any, given: Any, packet: PacketType, value: Any) -> Any:
    narrow = {"Flags": types.boolean, "Ints": types.int32, "Floats": types.float32}[packet.kind]
    return spread(builder, context.cast(builder, value, given, narrow), packet.width)


def suffix_of(packet: PacketType) -> str:
    """Return a packet's type as the names of LLVM's intrinsics spell it."""
    return f"v{packet.width}" * (packet.width > 1) + ("f32" if packet.kind == "Floats" else "i32")


def _operator(function: Any, count: int, compares: bool, for_ints: Any, for_floats: Any = None) -> None:
    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, given: Any, keywords: Any) -> Any:
            if any(isinstance(one, PacketType) for one in given):
                packet = _common(*given)
                return signature(like("Flags", packet) if compares else packet, *[packet] * count)

    @lower_builtin(function, *[PacketType] * count)
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return (for_floats if sig.args[0].kind == "Floats" else for_ints)(builder, *args)


def magnitude(builder: Any, value: Any) -> Any:
    """Emit the absolute value of a packet of floats, by clearing the sign bits: NVVM has no llvm.fabs."""
    unsigned = spread(builder, INT32(2**31 - 1), getattr(value.type, "count", 1))
    return builder.bitcast(builder.and_(builder.bitcast(value, unsigned.type), unsigned), value.type)


_B = ir.IRBuilder
for _function, *_emitters in (
    (operator.add, _B.add, _B.fadd),
    (operator.sub, _B.sub, _B.fsub),
    (operator.mul, _B.mul, _B.fmul),
    (operator.truediv, None, _B.fdiv),
    (operator.and_, _B.and_),
    (operator.or_, _B.or_),
    (operator.xor, _B.xor),
    (operator.lshift, _B.shl),
    (operator.rshift, _B.ashr),
):
    _operator(_function, 2, False, *_emitters)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _compare = (lambda b, x, y, s=_sign: b.icmp_signed(s, x, y)), (lambda b, x, y, s=_sign: b.fcmp_ordered(s, x, y))
    _operator(getattr(operator, _name), 2, True, *_compare)
_operator(operator.invert, 1, False, _B.not_)


def _type_where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    result = like(kind_of(_common(chosen, otherwise)), flags, chosen, otherwise)
    return signature(result, like("Flags", result), result, result)


def _extreme(sign: str) -> Primitive:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        compare = builder.fcmp_ordered if kind_of(sig.return_type) == "Floats" else builder.icmp_signed
        return builder.select(compare(sign, *args), *args)

    return (lambda _, first, second: signature(*[_common(first, second)] * 3)), emit


def _conversion(given: str, wanted: str, convert: Any) -> Primitive:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return convert(builder, args[0], context.get_value_type(sig.return_type))

    return (lambda _, value: signature(like(wanted, value), _common(value, _PLAIN[given]))), emit


def emit_root(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    suffix = suffix_of(sig.args[0]) if isinstance(sig.args[0], PacketType) else "f64"
    name = f"nvvm.sqrt.rn.{'d' if suffix == 'f64' else 'f'}" if context.dialect.gpu else f"sqrt.{suffix}"
    return intrinsic(builder, name, args[0].type, args[0])


def _bits(builder: Any, flags: Any) -> Any:
    """One for each lane."""
    return builder.bitcast(flags, ir.IntType(flags.type.count)) if isinstance(flags.type, ir.VectorType) else flags


def emit_any(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """Emit `any_of`."""
    bits = _bits(builder, args[0])
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _emit_first(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    bits = _bits(builder, args[0])
    return INT64(0) if bits.type.width == 1 else builder.cttz(builder.zext(bits, INT64), ir.IntType(1)(0))


def emit_lane(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """Emit `lane_of`."""
    value = builder.extract_element(*args) if isinstance(args[0].type, ir.VectorType) else args[0]
    widen = {"Ints": builder.sext, "Floats": builder.fpext}.get(kind_of(sig.return_type) or "")
    return widen(value, context.get_value_type(sig.return_type)) if widen else value


def _emit_highest_bit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    zeros = intrinsic(builder, f"ctlz.{suffix_of(sig.return_type)}", args[0].type, args[0], ir.IntType(1)(0))
    return builder.sub(spread(builder, INT32(31), sig.return_type.width), zeros)


def _emit_lane_numbers(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return sig.return_type.stored(list(range(sig.return_type.width)) if sig.return_type.width > 1 else 0)


PACKET_PRIMITIVES: dict[Any, Primitive] = {
    packets.packet_width: (lambda _: signature(types.int64), lambda context, *_: INT64(context.dialect.packet_width)),
    packets.lane_numbers: (lambda c: signature(PacketType("Ints", c.dialect.packet_width)), _emit_lane_numbers),
    packets.where: (_type_where, lambda c, builder, _, args: builder.select(*args)),
    packets.minimum: _extreme("<"),
    packets.maximum: _extreme(">"),
    packets.root: (lambda _, values: signature(*[like("Floats", values)] * 2), emit_root),
    packets.as_floats: _conversion("Ints", "Floats", _B.sitofp),
    packets.as_ints: _conversion("Floats", "Ints", _B.fptosi),
    packets.any_of: (lambda _, flags: signature(types.boolean, like("Flags", flags)), emit_any),
    packets.first_of: (lambda _, flags: signature(types.int64, flags), _emit_first),
    packets.lane_of: (
        lambda _, values, lane: signature(_PLAIN[kind_of(values) or ""], _common(values), types.int64),
        emit_lane,
    ),
    packets.highest_bit: (lambda _, values: signature(values, values), _emit_highest_bit),
}
