"""The IR of the primitives in `jit/packets.py` that load and store packets."""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types

from voxelgym.jit import packets
from voxelgym.jit.frontend.context import signature
from voxelgym.jit.frontend.pointers import BYTE, INT32, INT64, intrinsic
from voxelgym.jit.frontend.vectors import (
    ELEMENTS,
    PacketType,
    Primitive,
    emit_any,
    emit_lane,
    kind_of,
    like,
    spread,
    suffix_of,
)


def _type_gather(_: Any, span: Any, words: Any) -> Any:
    return signature(like("Floats" if span.element is ctypes.c_float else "Ints", words), span, like("Ints", words))


def _emit_gather(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    (span, words), element = args, ELEMENTS[kind_of(sig.return_type) or ""]
    width = getattr(words.type, "count", 1)
    if context.dialect.checked:
        size = builder.mul(builder.extract_value(span, 1), INT64(ctypes.sizeof(sig.args[0].element)))
        count = builder.trunc(builder.lshr(size, INT64(2)), getattr(words.type, "element", words.type))
        beyond = builder.icmp_unsigned(">=", words, spread(builder, count, width))
        context.fail_if(builder, emit_any(context, builder, sig, [beyond]))
    start = builder.bitcast(builder.extract_value(span, 0), element.as_pointer())
    place = builder.gep(start, [words if width == 1 else INT32(0)], inbounds=True)
    if width == 1:
        value = builder.load(place)
        return value if isinstance(sig.return_type, PacketType) else emit_lane(context, builder, sig, [value])
    place.indices, place.type = [words], ir.VectorType(start.type, width)  # llvmlite has no vectors of pointers
    result = sig.return_type.stored
    every = ir.VectorType(ir.IntType(1), width)([1] * width)
    name = f"masked.gather.{suffix_of(sig.return_type)}.v{width}p0"
    return intrinsic(builder, name, result, place, INT32(4), every, result(None))


def _emit_gather_nearby(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """Load the run of words round one lane's. If it holds them all, permute it, and otherwise gather."""
    (span, words), width = args, getattr(args[1].type, "count", 1)
    if width == 1:
        return _emit_gather(context, builder, sig, args)
    size = builder.mul(builder.extract_value(span, 1), INT64(ctypes.sizeof(sig.args[0].element)))
    last = builder.sub(builder.trunc(builder.lshr(size, INT64(2)), INT32), INT32(width))
    first = builder.sub(builder.extract_element(words, INT32(width // 2)), INT32(width // 2))
    first = builder.select(builder.icmp_unsigned("<", first, last), first, last)
    offsets = builder.sub(words, spread(builder, first, width))
    outside = builder.icmp_unsigned(">=", offsets, spread(builder, INT32(width), width))
    with builder.if_else(emit_any(context, builder, sig, [outside]), likely=False) as (scattered, together):
        with scattered:
            gathered = _emit_gather(context, builder, sig, args), builder.block
        with together:
            stored = sig.return_type.stored
            start = builder.bitcast(builder.extract_value(span, 0), INT32.as_pointer())
            run = builder.load(builder.bitcast(builder.gep(start, [first]), stored.as_pointer()), align=4, typ=stored)
            values = stored(None)
            for lane in map(INT32, range(width)):  # LLVM makes one instruction of this
                value = builder.extract_element(run, builder.extract_element(offsets, lane))
                values = builder.insert_element(values, value, lane)
            permuted = values, builder.block
    result = builder.phi(stored)
    result.add_incoming(*gathered)
    result.add_incoming(*permuted)
    return result


def _run_of(context: Any, builder: Any, span: Any, start: Any, count: Any, element: Any = BYTE) -> Any:
    """Return a pointer to a run of a span's elements."""
    if context.dialect.checked:
        ends = start, builder.add(start, builder.sub(count, INT64(1)))
        context.fail_if(
            builder, builder.or_(*(builder.icmp_unsigned(">=", at, builder.extract_value(span, 1)) for at in ends))
        )
    return builder.gep(builder.bitcast(builder.extract_value(span, 0), element.as_pointer()), [start], inbounds=True)


def _emit_store_words(context: Any, builder: Any, sig: Any, args: Any) -> None:
    span, start, values = args
    place = _run_of(context, builder, span, start, INT64(sig.args[2].width), INT32)
    builder.store(values, builder.bitcast(place, values.type.as_pointer()), align=4)


def _emit_store_tile(context: Any, builder: Any, sig: Any, args: Any) -> None:
    (span, start, stride, colours), width = args, sig.args[3].width
    channels = builder.bitcast(colours, ir.VectorType(BYTE, 4 * width))
    for first in range(0, width, 4):
        order = [4 * lane + channel for lane in range(first, min(first + 4, width)) for channel in (2, 1, 0)]
        row = builder.shuffle_vector(channels, channels, ir.VectorType(INT32, len(order))(order))
        place = _run_of(context, builder, span, start, INT64(len(order)))
        builder.store(row, builder.bitcast(place, row.type.as_pointer()), align=1)
        start = builder.add(start, stride)


def _emit_load(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    width = sig.return_type.width
    row, place = (
        BYTE if width == 1 else ir.VectorType(BYTE, width),
        _run_of(context, builder, args[0], args[1], INT64(width)),
    )
    return builder.zext(
        builder.load(builder.bitcast(place, row.as_pointer()), align=1, typ=row), sig.return_type.stored
    )


MEMORY_PRIMITIVES: dict[Any, Primitive] = {
    packets.gather: (_type_gather, _emit_gather),
    packets.gather_nearby: (_type_gather, _emit_gather_nearby),
    packets.load_bytes: (
        lambda c, span, start: signature(PacketType("Ints", c.dialect.packet_width), span, types.int64),
        _emit_load,
    ),
    packets.store_words: (
        lambda _, span, start, values: signature(types.none, span, types.int64, values),
        _emit_store_words,
    ),
    packets.store_rgb_tile: (
        lambda _, span, start, stride, colours: signature(types.none, span, types.int64, types.int64, colours),
        _emit_store_tile,
    ),
}
