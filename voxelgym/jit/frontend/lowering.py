"""Runs numba's bytecode analysis, type inference and lowering on one rule.

A rule's annotations are its signature, so a caller needs nothing else of it, and rules can be lowered in any order and
in any process. A rule over packets is the exception: it is lowered with each caller, for the types that it is given.
"""

import functools
import inspect
import re
from types import FunctionType
from typing import Any, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import bytecode, compiler, errors, funcdesc, interpreter, lowering, postproc, ssa, typed_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.targetconfig import ConfigStack

from voxelgym.jit import language, packets
from voxelgym.jit.dependencies import Function, symbol_of
from voxelgym.jit.frontend.builtins import BUILTINS
from voxelgym.jit.frontend.context import Callee, TargetContext, TypingContext, is_constant_index, signature
from voxelgym.jit.frontend.pointers import SpanType, StructType, check_cast
from voxelgym.jit.frontend.primitives import PRIMITIVES
from voxelgym.jit.frontend.vectors import PACKET_PRIMITIVES
from voxelgym.jit.structs import Pool, element_of
from voxelgym.jit.targets import Definitions, Dialect

_PLAIN_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
_PRIMITIVES = BUILTINS | PRIMITIVES | PACKET_PRIMITIVES


def _numba_type(annotation: Any) -> Any:
    """Return an annotation's numba type, or None for one that holds a packet, whose type follows from each call."""
    if get_origin(annotation) is tuple:
        parts = [_numba_type(part) for part in get_args(annotation)]
        return None if None in parts else types.Tuple(parts)
    if get_origin(annotation) is Pool:
        return SpanType(element_of(annotation), False)
    if annotation == packets.Ints:
        return None
    return _PLAIN_TYPES[annotation] if annotation in _PLAIN_TYPES else StructType(annotation)


@functools.cache
def _declared_types(rule: Function) -> list[Any]:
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


class _Lower(lowering.Lower):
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


class _Frontend:
    """Lowers rules to one dialect of IR."""

    def __init__(self, dialect: Dialect) -> None:
        self._callees: dict[Any, Callee] = {}
        self._specialised: dict[tuple[Function, Any], tuple[Any, Definitions]] = {}
        self._typing = TypingContext(dialect, self._callee_of)
        self._target = TargetContext(self._typing)

    def _callee_of(self, function: Any) -> Callee | None:
        if function not in self._callees:
            if function in _PRIMITIVES:
                self._callees[function] = Callee(function.__name__, *_PRIMITIVES[function])
            elif function in language.RULES:
                typer, emit = (functools.partial(method, function) for method in (self._type_call, self._emit_call))
                self._callees[function] = Callee(function.__name__, typer, emit)
        return self._callees.get(function)

    def _type_call(self, rule: Function, _: Any, *given: Any) -> Any:
        *parameters, result = _declared_types(rule)
        if len(given) != len(parameters):
            raise errors.TypingError(f"{rule.__name__} takes {len(parameters)} arguments, not {len(given)}")
        args = tuple(want or types.unliteral(have) for have, want in zip(given, parameters, strict=True))
        for have, want in zip(given, args, strict=True):
            check_cast(have, want, rule.__name__)
        return signature(result or self._specialise(rule, args)[0], *args)

    def _emit_call(self, rule: Function, context: Any, builder: Any, sig: Any, args: Any) -> Any:
        module, name = builder.module, _name_of(rule, sig.args)
        if None in _declared_types(rule):
            module.included |= self._specialise(rule, sig.args)[1]
        kind = context.call_conv.get_function_type(sig.return_type, sig.args)
        outcome = builder.call(module.globals.get(name) or ir.Function(module, kind, name), args)
        if context.dialect.checked:
            context.fail_if(builder, builder.extract_value(outcome, 0))
        return context.get_returned_value(builder, sig.return_type, builder.extract_value(outcome, 1))

    def _specialise(self, rule: Function, args: tuple[Any, ...]) -> tuple[Any, Definitions]:
        if (rule, args) not in self._specialised:
            self._specialised[rule, args] = self.lower(rule, args)
        return self._specialised[rule, args]

    def lower(self, rule: Function, args: tuple[Any, ...]) -> tuple[Any, Definitions]:
        """Return a rule's result type and its IR, for these types of arguments."""
        identity = bytecode.FunctionIdentity.from_function(rule)
        code = interpreter.Interpreter(identity).interpret(bytecode.ByteCode(identity))
        postproc.PostProcessor(code).run()
        code = ssa.reconstruct_ssa(code)
        found = typed_passes.type_inference_stage(self._typing, self._target, code, args, _declared_types(rule)[-1])
        code = typed_passes.PreLowerStripPhis()._strip_phi_nodes(code)
        name, module = _name_of(rule, args), _Module()
        description = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            code, found.typemap, found.return_type, found.calltypes, lambda *_, **__: name, False, False, ()
        )
        with self._target.push_code_library(module):
            _Lower(self._target, module, description, code).lower()
        function = module.get_global(name)
        function.linkage = "internal"
        if rule in language.NEVER_INLINED:
            function.attributes.add("noinline")
        elif rule in language.ALWAYS_INLINED or None in _declared_types(rule):
            function.attributes.add("alwaysinline")  # a call would put packets in memory
        own = (value for value in module.global_values if value.name.startswith("llvm.") or not value.is_declaration)
        return found.return_type, module.included | {value.name: str(value) for value in own}


def _name_of(rule: Function, args: tuple[Any, ...]) -> str:
    return symbol_of(rule, *(map(str, args) if None in _declared_types(rule) else ()))


class CompileError(RuntimeError):
    """A rule that is outside the language of rules. It names the file and the line."""


def _explained(rule: Function, error: Exception) -> CompileError:
    """Put numba's report of an error in one line."""
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    where = getattr(error, "loc", None)
    places = [(where.filename, where.line)] if where else re.findall(r"During: .* at (.+) \((\d+)\)", report)
    file, line = places[0] if places else (rule.__code__.co_filename, rule.__code__.co_firstlineno)
    cause = " ".join(re.split(r"\n\s*(?:File \"|During: |There are )", report)[0].split())
    return CompileError(f"{file}, line {line}, in {rule.__name__}: {cause}")


_frontend = functools.cache(_Frontend)


@global_compiler_lock
def lower_rule(rule: FunctionType, dialect: Dialect) -> Definitions:
    """Translate a rule that takes no packets to LLVM IR, together with the rules over packets that it calls."""
    with ConfigStack().enter(compiler.Flags()):
        try:
            return _frontend(dialect).lower(rule, tuple(_declared_types(rule)[:-1]))[1]
        except Exception as error:
            raise _explained(rule, error) from error
