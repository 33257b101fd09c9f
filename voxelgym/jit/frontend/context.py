"""numba's typing and lowering contexts, cut down to what a rule may use.

The stock contexts load all of NumPy's and Python's overloads, which takes a second and slows every look-up. These know
numbers, tuples, ranges, structs and packets. Each function that a rule calls is a `Callee`.
"""

import enum
import functools
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import base, callconv, typing
from numba.core.errors import TypingError
from numba.core.typing.templates import signature
from numba.cpython import builtins, iterators, numbers, rangeobj, tupleobj  # noqa: F401  # they register operators
from numba.extending import models, register_model

from voxelgym.jit.targets import Dialect

Typer = Callable[..., Any]  # from the typing context and the arguments' types to a signature, or None
Emitter = Callable[[Any, Any, Any, Any], Any]  # from the context, builder, signature and arguments to the result


class Callee(types.Callable, types.Dummy):
    """The numba type of a function that rules can call: a rule, a primitive or a builtin."""

    def __init__(self, name: str, typer: Typer, emit: Emitter) -> None:
        self.typer, self.emit = typer, emit
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.typer, self.emit

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        try:
            return self.typer(context, *args, **dict(keywords))
        except TypeError as error:
            raise TypingError(f"{self.name} cannot take these arguments in compiled code") from error

    def get_call_signatures(self) -> Any:
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        return self


register_model(Callee)(models.OpaqueModel)


@functools.cache
def _as_module(members: enum.EnumType) -> Any:
    """Make `Block.STONE` a plain int constant, since numba's enums are slow to compile."""
    module = ModuleType(members.__name__)
    vars(module).update({name: int(member) for name, member in members.__members__.items()})  # type: ignore[var-annotated]
    return types.Module(module)


def is_constant_index(container: Any, index: Any) -> bool:
    """Tell whether these are the types in an expression such as `place[0]`, of a tuple."""
    return isinstance(container, types.BaseTuple) and isinstance(index, types.IntegerLiteral)


class TypingContext(typing.BaseContext):
    """Resolves the types of a rule's calls and operators, and remembers each answer."""

    def __init__(self, dialect: Dialect, callee_of: Callable[[Any], Callee | None]) -> None:
        self.dialect, self._callee_of = dialect, callee_of
        self.is_opaque: Callable[[Any], bool] = lambda _: False  # whether a type's attributes are hidden
        self._signatures: dict[Any, Any] = {}
        super().__init__()

    def resolve_value_type(self, value: Any) -> Any:
        if isinstance(value, enum.EnumType):
            return _as_module(value)
        if isinstance(value, enum.IntEnum):
            return types.int64
        return (callable(value) and self._callee_of(value)) or super().resolve_value_type(value)

    def resolve_getattr(self, kind: Any, name: str) -> Any:
        return None if self.is_opaque(kind) else super().resolve_getattr(kind, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        if keywords:
            return super().resolve_function_type(function, args, keywords)
        if getattr(function, "typing_key", function) is operator.getitem and is_constant_index(*args):
            return signature(args[0][args[1].literal_value], *args)  # numba would compile an overload for each index
        if (key := (function, tuple(args))) not in self._signatures:
            self._signatures[key] = super().resolve_function_type(function, args, keywords)
        return self._signatures[key]


class CallingConvention(callconv.BaseCallConv):
    """A rule takes its arguments as they are, and returns (whether an index was out of bounds, its result).

    numba's own convention passes the result and an exception through memory, which triples the IR of a call.
    """

    def get_function_type(self, result: Any, args: Any) -> ir.FunctionType:
        outcome = ir.LiteralStructType([ir.IntType(1), self.context.data_model_manager[result].get_return_type()])
        return ir.FunctionType(outcome, [self.context.get_value_type(arg) for arg in args])

    def decorate_function(self, function: Any, *_: Any, **__: Any) -> None:
        pass

    def decode_arguments(self, builder: Any, args: Any, function: Any) -> Any:
        return function.args

    def init_call_helper(self, builder: Any) -> None:
        pass

    def return_value(self, builder: Any, value: Any) -> None:
        builder.ret(builder.insert_value(builder.function.return_value.type(None), value, 1))

    def return_user_exc(self, builder: Any, *_: Any, **__: Any) -> None:
        builder.ret(builder.insert_value(builder.function.return_value.type(None), ir.IntType(1)(1), 0))


class TargetContext(base.BaseContext):
    """Emits the IR of a rule's calls and operators, for one dialect."""

    def __init__(self, typing_context: TypingContext) -> None:
        self.dialect = typing_context.dialect
        self._implementations: dict[Any, Any] = {}
        super().__init__(typing_context, "cpu")
        self.call_conv = CallingConvention(self)
        self.error_model = callconv.create_error_model("numpy", self)  # division by zero raises nothing
        self.refresh()

    def codegen(self) -> None:
        pass

    def get_abi_sizeof(self, kind: Any) -> int:
        return 0  # numba asks only for debug information

    def is_true(self, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Float):
            return builder.fcmp_unordered("!=", value, value.type(0))
        return value if isinstance(kind, types.Boolean) else builder.icmp_unsigned("!=", value, value.type(0))

    def get_function(self, function: Any, sig: Any, _firstcall: bool = True) -> Any:
        if isinstance(function, Callee):
            return functools.partial(self._call, function, sig)
        if (key := (function, sig.args, sig.return_type)) not in self._implementations:
            self._implementations[key] = super().get_function(function, sig, _firstcall)
        return self._implementations[key]

    def _call(self, callee: Callee, sig: Any, builder: Any, args: Any, loc: Any = None) -> Any:
        result = callee.emit(self, builder, sig, args)
        return self.get_dummy_value() if result is None else result

    def fail_if(self, builder: Any, out_of_bounds: Any) -> None:
        """Emit a return from the rule, and so from the kernel, for the case that a condition holds."""
        with builder.if_then(out_of_bounds, likely=False):
            self.call_conv.return_user_exc(builder)
