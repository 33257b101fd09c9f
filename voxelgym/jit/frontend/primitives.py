"""The IR of the primitives in `jit/language.py`: sharing out work, atomics, prefetches and copies of structs."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from voxelgym.jit import language
from voxelgym.jit.frontend.builtins import BUILTINS
from voxelgym.jit.frontend.context import Emitter, Typer, signature
from voxelgym.jit.frontend.pointers import INT32, INT64, StructType, intrinsic

_WARP = 32


def _register(builder: Any, name: str) -> Any:
    return builder.zext(intrinsic(builder, f"nvvm.read.ptx.sreg.{name}", INT32), INT64)


def _nested(builder: Any, outer: tuple[Any, Any], inner: tuple[Any, Any]) -> tuple[Any, Any]:
    return builder.add(builder.mul(outer[0], inner[1]), inner[0]), builder.mul(outer[1], inner[1])


def _lane_stride(builder: Any) -> tuple[Any, Any]:
    return _register(builder, "tid.x"), _register(builder, "ntid.x")


def _team_stride(builder: Any) -> tuple[Any, Any]:
    """A thread block is one large team, or one warp of small teams along its y axis."""
    blocks = _register(builder, "ctaid.x"), _register(builder, "nctaid.x")
    return _nested(builder, blocks, (_register(builder, "tid.y"), _register(builder, "ntid.y")))


def _thread_stride(builder: Any) -> tuple[Any, Any]:
    return _nested(builder, _team_stride(builder), _lane_stride(builder))


def _share(stride: Callable[[Any], tuple[Any, Any]]) -> tuple[Typer, Emitter]:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        start, step = stride(builder) if context.dialect.gpu else (INT64(0), INT64(1))
        make_range = context.get_function(range, signature(sig.return_type, *[types.int64] * 3))
        return make_range(builder, [start, args[0], step])

    return lambda *_: signature(types.range_state64_type, types.int64), emit


def _emit_team(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return _team_stride(builder)[0] if context.dialect.gpu else INT64(0)


def _emit_barrier(context: Any, builder: Any, sig: Any, args: Any) -> None:
    if context.dialect.gpu:
        size = _register(builder, "ntid.x")
        with builder.if_else(builder.icmp_unsigned(">", size, INT64(_WARP))) as (large, small):
            with large:
                intrinsic(builder, "nvvm.barrier0", ir.VoidType())
            with small:
                mask = builder.sub(builder.shl(INT64(1), size), INT64(1))
                mask = builder.shl(mask, builder.mul(size, _register(builder, "tid.y")))
                intrinsic(builder, "nvvm.bar.warp.sync", ir.VoidType(), builder.trunc(mask, INT32))


def _counter(builder: Any, span: Any) -> Any:
    return builder.bitcast(builder.extract_value(span, 0), INT32.as_pointer())


def _emit_atomic(operation: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        value, order = builder.trunc(args[1], INT32), "monotonic" if context.dialect.gpu else "acq_rel"
        return builder.sext(builder.atomic_rmw(operation, _counter(builder, args[0]), value, order), INT64)

    return emit


def _emit_peek(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.sext(builder.load_atomic(_counter(builder, args[0]), "acquire", 4, typ=INT32), INT64)


def _emit_call(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    function = builder.inttoptr(args[0], ir.FunctionType(INT32, [INT64] * 3).as_pointer())
    return builder.sext(builder.call(function, args[1:]), INT64)


def _fetch_line(builder: Any, start: Any, offset: Any) -> None:
    to_read_into_l2_as_data = INT32(0), INT32(2), INT32(1)
    intrinsic(builder, "prefetch.p0", ir.VoidType(), builder.gep(start, [offset]), *to_read_into_l2_as_data)


def _emit_prefetch(context: Any, builder: Any, sig: Any, args: Any) -> None:
    size = min(ctypes.sizeof(sig.args[0].cls), language.PREFETCHED_BYTES)
    for offset in range(0, size, language.CACHE_LINE):
        _fetch_line(builder, args[0], INT64(offset))


def _emit_prefetch_at(context: Any, builder: Any, sig: Any, args: Any) -> None:
    size = INT64(ctypes.sizeof(sig.args[0].element))
    _fetch_line(builder, builder.extract_value(args[0], 0), builder.mul(args[1], size))


def _emit_lowest_bit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return intrinsic(builder, "cttz.i64", INT64, args[0], ir.IntType(1)(1))


def _emit_index_in(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    start, element = (builder.ptrtoint(one, INT64) for one in (builder.extract_value(args[0], 0), args[1]))
    return builder.udiv(builder.sub(element, start), INT64(ctypes.sizeof(sig.args[1].cls)))


def _as_words(builder: Any, struct_type: StructType, pointer: Any) -> Any:
    word = ctypes.alignment(struct_type.cls)
    words = ir.ArrayType(ir.IntType(8 * word), ctypes.sizeof(struct_type.cls) // word)
    return builder.bitcast(pointer, words.as_pointer())


def _emit_copy(context: Any, builder: Any, sig: Any, args: Any) -> None:
    target, source = (_as_words(builder, sig.args[0], pointer) for pointer in args)
    with cgutils.for_range(builder, INT64(target.type.pointee.count)) as loop:
        word = builder.load(builder.gep(source, [INT64(0), loop.index]))
        builder.store(word, builder.gep(target, [INT64(0), loop.index]))


def _emit_clear(context: Any, builder: Any, sig: Any, args: Any) -> None:
    target = _as_words(builder, sig.args[0], args[0])
    with cgutils.for_range(builder, INT64(target.type.pointee.count)) as loop:
        builder.store(target.type.pointee.element(0), builder.gep(target, [INT64(0), loop.index]))


PRIMITIVES: dict[Any, tuple[Typer, Emitter]] = {
    language.threads: _share(_thread_stride),
    language.teams: _share(_team_stride),
    language.lanes: _share(_lane_stride),
    language.team: (lambda _: signature(types.int64), _emit_team),
    language.barrier: (lambda _: signature(types.none), _emit_barrier),
    language.claim: (lambda _, counter, count: signature(types.int64, counter, types.int64), _emit_atomic("add")),
    language.swap: (lambda _, counter, value: signature(types.int64, counter, types.int64), _emit_atomic("xchg")),
    language.peek: (lambda _, counter: signature(types.int64, counter), _emit_peek),
    language.call: (lambda *_: signature(*[types.int64] * 5), _emit_call),
    language.prefetch: (lambda _, target: signature(types.none, target), _emit_prefetch),
    language.prefetch_at: (lambda _, span, index: signature(types.none, span, types.int64), _emit_prefetch_at),
    language.require: (
        lambda *_: signature(types.none, types.boolean),
        lambda context, builder, _, args: context.fail_if(builder, builder.not_(args[0])),
    ),
    language.floor: BUILTINS[math.floor],
    language.lowest_bit: (lambda *_: signature(types.int64, types.int64), _emit_lowest_bit),
    language.index_in: (lambda _, pool, element: signature(types.int64, pool, element), _emit_index_in),
    language.copy: (lambda _, target, source: signature(types.none, target, target), _emit_copy),
    language.clear: (lambda _, target: signature(types.none, target), _emit_clear),
}
