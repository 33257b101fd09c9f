"""Turns rules into LLVM IR with numba, for either target: one signature each, and each rule once per process."""

import ctypes
import enum
import functools
import inspect
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

from voxelgym.jit import language, packets, vectors
from voxelgym.jit.pointers import INT32, INT64, SpanType, StructType, check_cast, on_gpu, pointer_to
from voxelgym.jit.structs import Pool, element_of

Function = Callable[..., Any]
_PLAIN_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
_WARP = 32
_declared: set[Function] = set()


class Target:
    """Lowers rules for one kind of processor."""

    active: "Target"

    def __init__(self, lower: Callable[[Function, Any], Any], packet_width: int) -> None:
        self._lower, self.packet_width = lower, packet_width
        self._results: dict[tuple[Function, Any], Any] = {}

    def lower_kernel(self, kernel: Function) -> Any:
        """numba's compile result for a function that takes the address of the kernel's struct and calls it."""
        Target.active = self
        for function in language.RULES:
            if function not in _declared:
                _declare_rule(function)
        argument, _ = _declared_types(kernel).values()
        as_struct = _struct_at(argument)

        def entry(address: int) -> None:
            kernel(as_struct(address))

        return self._lower(entry, signature(types.none, types.int64))

    def lower_rule(self, function: Function, args: tuple[Any, ...]) -> Any:
        if (function, args) not in self._results:
            wanted = signature(_declared_types(function)["return"], *args)
            result = self._results[function, args] = self._lower(_with_plain_enums(function), wanted)
            attributes = result.library.get_function(result.fndesc.mangled_name).attributes
            if function in language.NEVER_INLINED:
                attributes.add("noinline")
            elif function in language.ALWAYS_INLINED or None in _declared_types(function).values():
                attributes.add("alwaysinline")  # a call would put packets in memory
        return self._results[function, args]


def _numba_type(annotation: Any) -> Any:
    """None for one that holds a packet, whose type follows from each call."""
    if get_origin(annotation) is tuple:
        parts = [_numba_type(part) for part in get_args(annotation)]
        return None if None in parts else types.Tuple(parts)
    if get_origin(annotation) is Pool:
        return SpanType(element_of(annotation), False)
    if annotation == packets.Ints:
        return None
    return _PLAIN_TYPES[annotation] if annotation in _PLAIN_TYPES else StructType(annotation)


@functools.cache
def _declared_types(function: Function) -> dict[str, Any]:
    """Of its parameters in order, and then of its result."""
    return {name: _numba_type(annotation) for name, annotation in inspect.get_annotations(function).items()}


def _with_plain_enums(function: Any) -> Function:
    """A twin of the function to which `Block.STONE` is a plain int constant, as numba's enums are slow to compile."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(scope.get(name), enum.EnumType):
            members = scope[name].__members__
            scope[name] = ModuleType(name)
            vars(scope[name]).update({key: int(member) for key, member in members.items()})
    return FunctionType(function.__code__, scope, function.__name__)


def _declare(function: Function, typer: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Makes `function` callable from rules. `emit` returns None where the function has no result."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: Any, keywords: Any) -> Any:
            return None if keywords else typer(*args)

    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        result = emit(context, builder, sig, args)
        return context.get_dummy_value() if result is None else result

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(lower)
    _declared.add(function)


def _declare_rule(function: Function) -> None:
    *parameters, returned = _declared_types(function).values()

    def typer(*given: Any) -> Any:
        args = tuple(want or types.unliteral(have) for have, want in zip(given, parameters, strict=True))
        for have, want in zip(given, args, strict=True):
            check_cast(have, want, function.__name__)
        return signature(returned or Target.active.lower_rule(function, args).signature.return_type, *args)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        result = Target.active.lower_rule(function, sig.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, sig, args)

    _declare(function, typer, emit)


def _struct_at(struct_type: StructType) -> Function:
    def as_struct(address: int) -> Any: ...

    _declare(as_struct, lambda _: signature(struct_type, types.int64), lambda c, b, _, args: pointer_to(b, args[0]))
    return as_struct


def _call_nvvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.nvvm.{name}"), args)


def _register(builder: Any, name: str) -> Any:
    return builder.zext(_call_nvvm(builder, f"read.ptx.sreg.{name}", INT32), INT64)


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


def _declare_share(function: Function, stride: Callable[[Any], tuple[Any, Any]]) -> None:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        start, step = stride(builder) if on_gpu(context) else (INT64(0), INT64(1))
        make_range = context.get_function(range, signature(sig.return_type, *[types.int64] * 3))
        return make_range(builder, [start, args[0], step])

    _declare(function, lambda _: signature(types.range_state64_type, types.int64), emit)


def _emit_team(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return _team_stride(builder)[0] if on_gpu(context) else INT64(0)


def _emit_barrier(context: Any, builder: Any, sig: Any, args: Any) -> None:
    if on_gpu(context):
        size = _register(builder, "ntid.x")
        with builder.if_else(builder.icmp_unsigned(">", size, INT64(_WARP))) as (large, small):
            with large:
                _call_nvvm(builder, "barrier0", ir.VoidType())
            with small:
                mask = builder.sub(builder.shl(INT64(1), size), INT64(1))
                mask = builder.shl(mask, builder.mul(size, _register(builder, "tid.y")))
                _call_nvvm(builder, "bar.warp.sync", ir.VoidType(), builder.trunc(mask, INT32))


def _counter(builder: Any, span: Any) -> Any:
    return builder.bitcast(builder.extract_value(span, 0), INT32.as_pointer())


def _emit_atomic(operation: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        value, order = builder.trunc(args[1], INT32), "monotonic" if on_gpu(context) else "acq_rel"
        return builder.sext(builder.atomic_rmw(operation, _counter(builder, args[0]), value, order), INT64)

    return emit


def _emit_peek(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.sext(builder.load_atomic(_counter(builder, args[0]), "acquire", 4, typ=INT32), INT64)


def _emit_call(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    function = builder.inttoptr(args[0], ir.FunctionType(INT32, [INT64] * 3).as_pointer())
    return builder.sext(builder.call(function, args[1:]), INT64)


def _fetch_line(builder: Any, start: Any, offset: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [start.type, INT32, INT32, INT32])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(fetch, [builder.gep(start, [offset]), INT32(0), INT32(2), INT32(1)])  # to read, into L2, as data


def _emit_prefetch(context: Any, builder: Any, sig: Any, args: Any) -> None:
    size = min(ctypes.sizeof(sig.args[0].cls), language.PREFETCHED_BYTES)
    for offset in range(0, size, language.CACHE_LINE):
        _fetch_line(builder, args[0], INT64(offset))


def _emit_prefetch_at(context: Any, builder: Any, sig: Any, args: Any) -> None:
    size = INT64(ctypes.sizeof(sig.args[0].element))
    _fetch_line(builder, builder.extract_value(args[0], 0), builder.mul(args[1], size))


def _emit_floor(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    if on_gpu(context):
        return _call_nvvm(builder, "d2ll.rm", INT64, *args)
    return builder.fptosi(builder.call(builder.module.declare_intrinsic("llvm.floor", [args[0].type]), args), INT64)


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


_declare_share(language.threads, _thread_stride)
_declare_share(language.teams, _team_stride)
_declare_share(language.lanes, _lane_stride)
_declare(language.team, lambda: signature(types.int64), _emit_team)
_declare(language.barrier, lambda: signature(types.none), _emit_barrier)
_declare(language.claim, lambda counter, _: signature(types.int64, counter, types.int64), _emit_atomic("add"))
_declare(language.swap, lambda counter, _: signature(types.int64, counter, types.int64), _emit_atomic("xchg"))
_declare(language.peek, lambda counter: signature(types.int64, counter), _emit_peek)
_declare(language.call, lambda *_: signature(*[types.int64] * 5), _emit_call)
_declare(language.prefetch, lambda target: signature(types.none, target), _emit_prefetch)
_declare(language.prefetch_at, lambda span, _: signature(types.none, span, types.int64), _emit_prefetch_at)
_declare(language.floor, lambda _: signature(types.int64, types.float64), _emit_floor)
_declare(language.copy, lambda target, _: signature(types.none, target, target), _emit_copy)
_declare(language.clear, lambda target: signature(types.none, target), _emit_clear)
for _primitive, _parts in vectors.primitives(lambda: Target.active.packet_width).items():
    _declare(_primitive, *_parts)
