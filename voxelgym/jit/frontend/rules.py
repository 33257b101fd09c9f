"""Runs numba's bytecode analysis, type inference and lowering on one rule.

A rule's annotations are its signature, so a caller needs nothing else of it, and rules can be lowered in any order and
in any process. A rule over packets is the exception: it is lowered with each caller, for the types that it is given.
"""

import functools
import inspect
import re
from typing import Annotated, Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import bytecode, errors, funcdesc, interpreter, lowering, postproc, ssa, typed_passes

from voxelgym.jit import language, packets
from voxelgym.jit.dependencies import Function, symbol_of
from voxelgym.jit.frontend.builtins import BUILTINS
from voxelgym.jit.frontend.context import Callee, TargetContext, TypingContext, is_constant_index, signature
from voxelgym.jit.frontend.pointers import SpanType, StructType, check_cast
from voxelgym.jit.frontend.primitives import PRIMITIVES
from voxelgym.jit.frontend.vector_memory import MEMORY_PRIMITIVES
from voxelgym.jit.frontend.vectors import PACKET_PRIMITIVES
from voxelgym.jit.optional_rules import in_full_build
from voxelgym.jit.structs import Pool, element_of
from voxelgym.jit.targets import Definitions, Dialect
from voxelgym.jit.user_functions import CompileError

_PLAIN_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
_PRIMITIVES = BUILTINS | PRIMITIVES | PACKET_PRIMITIVES | MEMORY_PRIMITIVES


def _numba_type(annotation: Any) -> Any:
    """Return an annotation's numba type, or None for one that holds a packet, whose type follows from each call."""
    if annotation == packets.Ints:
        return None
    if get_origin(annotation) is Annotated:
        return _numba_type(get_args(annotation)[0])
    if get_origin(annotation) is tuple:
        parts = [_numba_type(part) for part in get_args(annotation)]
        return None if None in parts else types.Tuple(parts)
    if get_origin(annotation) is Pool:
        return SpanType(element_of(annotation), False)
    return _PLAIN_TYPES[annotation] if annotation in _PLAIN_TYPES else StructType(annotation)


@functools.cache
def _annotated_types(rule: Function) -> list[Any]:
    """Return the types of a rule's parameters in order, and then that of its result."""
    return [_numba_type(annotation) for annotation in inspect.get_annotations(rule, eval_str=True).values()]


class _InlineMetadata(str):
    def get_reference(self) -> str:
        return self


class _Module(ir.Module):
    """Stands in for numba's code library. Its functions refer to no numbered metadata, so their texts can be joined."""

    def __init__(self) -> None:
        super().__init__()
        self.included: Definitions = {}  # of the rules over packets that it calls

    def add_metadata(self, operands: Any) -> _InlineMetadata:
        parts = (f'!"{part}"' if type(part) is str else str(part) for part in operands)
        return _InlineMetadata(f"!{{{', '.join(parts)}}}")

    def create_ir_module(self, name: str) -> "_Module":
        return self

    def add_ir_module(self, module: ir.Module) -> None:
        pass

    def add_linking_library(self, library: Any) -> None:
        pass


class Lower(lowering.Lower):
    """numba's lowering of a typed function, with no Python environment."""

    def emit_environment_object(self) -> None:
        pass

    def lower_block(self, block: Any) -> None:
        try:
            super().lower_block(block)
        except (AttributeError, NotImplementedError) as error:  # such as for a list, which these contexts lack
            raise errors.TypingError(f"A rule cannot do this ({error}).", loc=self.loc) from error

    def lower_binop(self, result: Any, expression: Any, operator: Any) -> Any:
        """Emit an operator with the signature that type inference found. numba would resolve it four more times."""
        context, builder, sig = self.context, self.builder, self.fndesc.calltypes[expression]
        sides = zip((expression.lhs.name, expression.rhs.name), sig.args, strict=True)
        args = [context.cast(builder, self.loadvar(name), self.typeof(name), wanted) for name, wanted in sides]
        function = context.typing_context.resolve_value_type(operator)
        emit = context.get_function(function, context.typing_context.resolve_function_type(function, sig.args, {}))
        return context.cast(builder, emit(builder, args), sig.return_type, result)

    def lower_getitem(self, result: Any, expression: Any, value: Any, index: Any, sig: Any) -> Any:
        if not is_constant_index(*sig.args):
            return super().lower_getitem(result, expression, value, index, sig)
        item = self.builder.extract_value(self.loadvar(value.name), sig.args[1].literal_value % len(sig.args[0]))
        return self.context.cast(self.builder, item, sig.return_type, result)


class RuleFrontend:
    """Lowers rules to one dialect of IR."""

    _lowering: type[Lower] = Lower

    def __init__(self, dialect: Dialect) -> None:
        self._callees: dict[Any, Callee | None] = {}
        self._specialised: dict[tuple[Function, Any], tuple[Any, Definitions]] = {}
        self._typing = TypingContext(dialect, self._callee_of)
        self._target = TargetContext(self._typing)

    def lower_rule(self, rule: Function) -> Definitions:
        """Return the IR of a rule whose annotations give all of its types."""
        return self._lower(rule, tuple(self._declared_types(rule)[:-1]))[1]

    def lower_stub(self, rule: Function) -> Definitions:
        """Return IR that has a rule's name and signature, and tells the optimiser that no call of it is reached.

        That of `in_full_build` returns False, since NVVM does not remove a branch for leading to unreachable code.
        """
        *parameters, result = self._declared_types(rule)
        stub = ir.Function(_Module(), self._target.call_conv.get_function_type(result, parameters), symbol_of(rule))
        stub.linkage = "internal"
        stub.attributes.add("alwaysinline")
        builder = ir.IRBuilder(stub.append_basic_block())
        if rule is in_full_build:
            builder.ret(stub.return_value.type(None))
        else:
            builder.unreachable()
        return {stub.name: self._text_of(stub)}

    def _callee_of(self, function: Any) -> Callee | None:
        if function not in self._callees:
            self._callees[function] = self._new_callee(function)
        return self._callees[function]

    def _new_callee(self, function: Any) -> Callee | None:
        if function in _PRIMITIVES:
            return Callee(function.__name__, *_PRIMITIVES[function])
        return self._callee_of_function(function) if function in language.RULES else None

    def _callee_of_function(self, function: Function) -> Callee:
        typer, emit = (functools.partial(method, function) for method in (self._type_call, self._emit_call))
        return Callee(function.__name__, typer, emit)

    def _declared_types(self, function: Function) -> list[Any]:
        return _annotated_types(function)

    def _symbol(self, function: Function, args: tuple[Any, ...]) -> str:
        return symbol_of(function, *(map(str, args) if None in self._declared_types(function) else ()))

    def _type_call(self, function: Function, _: Any, /, *given: Any, **named: Any) -> Any:
        *parameters, result = self._declared_types(function)
        python_signature = _signature_of(function)
        try:
            bound = python_signature.bind(*given, **named).arguments
        except TypeError as error:
            raise errors.TypingError(f"{function.__name__}(): {error}") from None
        found = [
            bound[name] if name in bound else self._typing.resolve_value_type(parameter.default)
            for name, parameter in python_signature.parameters.items()
        ]
        args = tuple(want or types.unliteral(have) for have, want in zip(found, parameters, strict=True))
        for have, want, name in zip(found, args, python_signature.parameters, strict=True):
            check_cast(have, want, f"{function.__name__}'s {name}")
            if not self._typing.can_convert(types.unliteral(have), want):
                label = getattr(function.__annotations__.get(name), "__metadata__", [want])[
                    0
                ]  # as in Annotated[T, "A"]
                raise errors.TypingError(f"{function.__name__}'s {name} takes {label}, not {types.unliteral(have)}")
        return signature(result or self._specialise(function, args)[0], *args).replace(pysig=python_signature)

    def _emit_call(self, function: Function, context: Any, builder: Any, sig: Any, args: Any) -> Any:
        failed, result = self._call(function, context, builder, sig, args)
        if context.dialect.checked:
            context.fail_if(builder, failed)
        return result

    def _call(self, function: Function, context: Any, builder: Any, sig: Any, args: Any) -> tuple[Any, Any]:
        """Emit a call, and return whether it failed and its result."""
        module, name = builder.module, self._symbol(function, sig.args)
        if None in self._declared_types(function):
            module.included |= self._specialise(function, sig.args)[1]
        kind = context.call_conv.get_function_type(sig.return_type, sig.args)
        outcome = builder.call(module.globals.get(name) or ir.Function(module, kind, name), args)
        result = context.get_returned_value(builder, sig.return_type, builder.extract_value(outcome, 1))
        return builder.extract_value(outcome, 0), result

    def _specialise(self, function: Function, args: tuple[Any, ...]) -> tuple[Any, Definitions]:
        if (function, args) not in self._specialised:
            self._specialised[function, args] = self._lower(function, args)
        return self._specialised[function, args]

    def _lower(self, function: Function, args: tuple[Any, ...]) -> tuple[Any, Definitions]:
        """Return a function's result type and its IR, for these types of arguments."""
        declared, name, module = self._declared_types(function), self._symbol(function, args), _Module()
        try:
            identity = bytecode.FunctionIdentity.from_function(function)
            code = interpreter.Interpreter(identity).interpret(bytecode.ByteCode(identity))
            postproc.PostProcessor(code).run()
            code = ssa.reconstruct_ssa(code)
            found = typed_passes.type_inference_stage(self._typing, self._target, code, args, declared[-1])
            code, result = typed_passes.PreLowerStripPhis()._strip_phi_nodes(code), found.return_type
            if isinstance(result, types.Optional):
                raise self.error_in(function, "It must return a value on every path, or on none.")
            description = funcdesc.PythonFunctionDescriptor.from_specialized_function(
                code, found.typemap, result, found.calltypes, lambda *_, **__: name, False, False, ()
            )
            with self._target.push_code_library(module):
                self._lowering(self._target, module, description, code).lower()
        except CompileError:
            raise
        except Exception as error:
            raise _explained(function, error) from None
        lowered = module.get_global(name)
        lowered.linkage = "internal"
        if function in language.NEVER_INLINED:
            lowered.attributes.add("noinline")
        elif function in language.ALWAYS_INLINED or None in declared:
            lowered.attributes.add("alwaysinline")  # a call would put packets in memory
        own = (value for value in module.global_values if value.name.startswith("llvm.") or not value.is_declaration)
        return result, module.included | {value.name: self._text_of(value) for value in own}

    def _text_of(self, function: Any) -> str:
        return str(function)

    @staticmethod
    def error_in(function: Function, cause: str) -> CompileError:
        """Return an error that points at a function's first line."""
        return CompileError.at(
            function.__code__.co_filename, function.__code__.co_firstlineno, function.__name__, cause
        )


@functools.cache
def _signature_of(function: Function) -> inspect.Signature:
    """Return a function's signature with no keyword-only parameter, which numba would bind by position."""
    parameters = inspect.signature(function).parameters.values()
    plain = [one.replace(kind=one.POSITIONAL_OR_KEYWORD) for one in parameters]
    return inspect.Signature(plain, __validate_parameters__=False)


def _explained(function: Function, error: Exception) -> CompileError:
    """Put numba's report of an error in one line."""
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    where = getattr(error, "loc", None)
    places = [(where.filename, where.line)] if where else re.findall(r"During: .* at (.+) \((\d+)\)", report)
    file, line = places[0] if places else (function.__code__.co_filename, function.__code__.co_firstlineno)
    own = re.search(r"TypingError: (.+)", report)  # from a typer of ours, inside numba's list of candidates
    cause = own[1] if own else re.split(r"\n\s*(?:File \"|During: |There are |Known sig)", report)[0]
    return CompileError.at(file, line, function.__name__, " ".join(cause.split()))
