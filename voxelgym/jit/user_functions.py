"""Prepares a user's plain Python function for the compiler, which `frontend/user_code.py` then lowers.

`freeze` copies the function and its helpers, with each global and closure variable that they read replaced by its value
at that moment. The copy's hash covers all of that, so the code in the cache is never stale, with or without a file.
"""

import builtins
import ctypes
import dis
import enum
import inspect
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from voxelgym.errors import is_sequence, scalar
from voxelgym.jit import portable_math
from voxelgym.jit.dependencies import Embedded, Function, digest
from voxelgym.jit.structs import array_at

MAX_TABLE = 1024  # numbers in one constant list, tuple or array
_BUILTINS = (range, len, min, max, abs, int, float, bool, round, enumerate, zip, math.floor, math.ceil, math.sqrt)
_CALLABLE = "compiled code can call only voxelgym.ext, math, simple builtins and your own functions"
_UNSUPPORTED = {  # what each kind of instruction stands for, by a part of its name
    "make a list": ("BUILD_LIST",),
    "make a dict or a set": ("BUILD_MAP", "BUILD_CONST_KEY_MAP", "BUILD_SET"),
    "take a slice: loop over the indices": ("BUILD_SLICE", "BINARY_SLICE", "STORE_SLICE"),
    "use text: write ids as Block.STONE, and infinity as math.inf": ("FORMAT_", "BUILD_STRING", "LOAD_TEXT"),
    "hold a function, lambda or comprehension: define helpers outside it": ("MAKE_FUNCTION",),
    "assign a global or an attribute: keep state with ext.set_state": ("STORE_GLOBAL", "STORE_ATTR"),
    "import: do that outside it": ("IMPORT_NAME",),
    "test for None: an entity that is missing is told by ext.exists": ("IF_NONE", "IF_NOT_NONE", "IS_NONE"),
    "raise, assert, try, yield or use with": ("RAISE_", "LOAD_ASSERTION", "PUSH_EXC", "YIELD_", "BEFORE_WITH"),
}


class CompileError(ValueError):
    """Code that cannot be compiled. The message names its file and line."""

    @classmethod
    def at(cls, file: str, line: int | None, name: str, cause: str) -> "CompileError":
        """Return the error for a line of the function `name`."""
        return cls(f"{file}, line {line}, in {name}: {cause}")


@dataclass(frozen=True)
class UserFunction(Embedded):
    """A frozen copy of a user's function. Called from a rule, it returns (whether it failed, its result as a float)."""

    digest: str
    function: FunctionType = field(compare=False)
    rules: tuple[Function, ...] = field(compare=False)  # those that it or its helpers call
    helpers: Mapping[Function, str] = field(compare=False)  # the hash of each copied function, its own among them
    has_result: bool
    origin: tuple[object, ...]  # where it was written, which errors tell but its code does not depend on

    def __call__(self, *args: Any) -> tuple[bool, float]:
        """Interpret the function, as under NUMBA_DISABLE_JIT. A failure then raises, with its traceback."""
        result = self.function(*args)
        return False, float(result) if self.has_result else 0.0


@dataclass(frozen=True)
class OutputRows(Embedded):
    """Called from a rule with a buffer's address and a row number, it zeroes that row and returns it as an array."""

    dtype: str
    shape: tuple[int, ...]

    @property
    def digest(self) -> str:  # type: ignore[override]
        return repr(self)

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def __call__(self, address: int, row: int) -> np.ndarray:
        ctypes.memset(address + row * self.row_bytes, 0, self.row_bytes)
        return array_at(address + row * self.row_bytes, np.dtype(self.dtype), math.prod(self.shape)).reshape(self.shape)


def _operation(instruction: dis.Instruction, before: dis.Instruction) -> str:
    """Return an instruction's name, or a name of our own for one that loads text or compares with None."""
    if instruction.opname == "LOAD_CONST" and isinstance(instruction.argval, str | bytes):
        return "LOAD_TEXT"
    is_none = instruction.opname == "IS_OP" and before.opname == "LOAD_CONST" and before.argval is None
    return "IS_NONE" if is_none else instruction.opname


def _reads(function: FunctionType) -> Iterator[tuple[int | None, list[str]]]:
    """Yield each read of a global or closure variable, as its line and its name followed by any attributes."""
    code, instructions = (
        function.__code__,
        [one for one in dis.get_instructions(function) if "EXTENDED" not in one.opname],
    )
    unpacks = any("LIST_TO_TUPLE" in one.opname + one.argrepr for one in instructions)  # as in f(*place, block)
    for place, instruction in enumerate(instructions):
        line = instruction.positions and instruction.positions.lineno
        operation = _operation(instruction, instructions[place - 1])
        for what, parts in _UNSUPPORTED.items():
            if any(part in operation for part in parts) and not (unpacks and operation == "BUILD_LIST"):
                raise CompileError.at(code.co_filename, line, function.__name__, f"Compiled code cannot {what}.")
        if instruction.opname == "LOAD_GLOBAL" or (
            instruction.opname == "LOAD_DEREF" and instruction.argval in code.co_freevars
        ):
            attributes = itertools.takewhile(
                lambda one: one.opname in ("LOAD_ATTR", "LOAD_METHOD"), instructions[place + 1 :]
            )
            yield line, [instruction.argval, *(one.argval for one in attributes)]


def _constant(value: Any) -> Any:
    """Return a number as Python's own, or a table of numbers as nested tuples. Raise TypeError for anything else."""
    value = sorted(value) if isinstance(value, set | frozenset) else scalar(value)
    if isinstance(value, bool | int | float):
        return value
    if not is_sequence(value):
        raise TypeError
    if not 0 < len(value) <= MAX_TABLE:
        raise ValueError(f"a constant table holds 1 to {MAX_TABLE:,} numbers")
    parts = tuple(map(_constant, value))
    return tuple(map(float, parts)) if {type(part) for part in parts} == {int, float} else parts


def _namespace(name: str) -> ModuleType:
    """Return an empty module. Its name is no real one's, which a pickle would import in its place."""
    return ModuleType(f"<{name}>")


class _Freezer:
    """Copies one function and its helpers."""

    def __init__(
        self, allowed: Collection[Function], refused: Mapping[Function, str], stand_ins: Mapping[Any, Any]
    ) -> None:
        self._allowed, self._refused, self._stand_ins = allowed, refused, stand_ins
        self._copies: dict[FunctionType, FunctionType | None] = {}  # None while it is being copied
        self.hashes: dict[Function, str] = {}
        self.rules: dict[Function, None] = {}

    def copy(self, function: FunctionType) -> FunctionType:
        if function in self._copies:
            if (copied := self._copies[function]) is None:
                raise ValueError("compiled code cannot be recursive")
            return copied
        self._copies[function] = None
        code, scope, described = function.__code__, _namespace("scope"), {}
        for line, names in _reads(function):
            try:
                described[".".join(names)] = self._bind(scope, self._look_up(function, names[0]), names)
            except CompileError:
                raise
            except (ValueError, AttributeError) as error:
                cause = f"Cannot use {'.'.join(names)}: {str(error).rstrip('.')}."
                raise CompileError.at(code.co_filename, line, function.__name__, cause) from None
        if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            cause = "Compiled code cannot take *args or **kwargs."
            raise CompileError.at(code.co_filename, code.co_firstlineno, function.__name__, cause)
        try:
            defaults = tuple(map(_constant, function.__defaults__ or ()))
            keywords = {name: _constant(value) for name, value in (function.__kwdefaults__ or {}).items()}
        except (TypeError, ValueError):
            cause = "A default must be a number or a tuple of numbers."
            raise CompileError.at(code.co_filename, code.co_firstlineno, function.__name__, cause) from None
        cells = tuple(CellType(vars(scope).get(name)) for name in code.co_freevars)
        constants = tuple(tuple(sorted(one, key=repr)) if type(one) is frozenset else one for one in code.co_consts)
        code = code.replace(co_consts=constants)  # so that `in {1, 2}` searches a tuple
        copied = self._copies[function] = FunctionType(code, dict(vars(scope)), function.__name__, defaults, cells)
        copied.__kwdefaults__ = keywords or None
        signature = code.co_varnames, code.co_freevars, code.co_argcount, defaults, keywords
        self.hashes[copied] = digest(code.co_code, constants, code.co_names, signature, described)
        return copied

    @staticmethod
    def _look_up(function: FunctionType, name: str) -> Any:
        if name in function.__code__.co_freevars and function.__closure__:
            return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        if name not in function.__globals__ and not hasattr(builtins, name):
            raise ValueError("it is not defined")
        return function.__globals__[name] if name in function.__globals__ else getattr(builtins, name)

    def _bind(self, scope: ModuleType, value: Any, names: list[str]) -> object:
        """Put the value at the end of a chain of attributes into modules of the same names, and describe it."""
        for name, attribute in itertools.pairwise(names):
            scope = vars(scope).setdefault(name, _namespace(name))
            if not isinstance(scope, ModuleType):
                raise ValueError(f"{name} is also used as a table, so read its attribute outside the function")
            owner = self._stand_ins.get(value, value) if isinstance(value, enum.EnumType) else value
            if isinstance(owner, enum.EnumType) and attribute not in owner.__members__:
                raise ValueError(f"this env has no such {owner.__name__.lower()}")
            value = getattr(owner, attribute)
        frozen = self._value(value)
        setattr(scope, names[-1], frozen)
        return self.hashes.get(frozen, frozen.__name__) if callable(frozen) else frozen

    def _in_this_env(self, value: Any) -> Any:
        """Replace a member of an enum, alone or in a list or tuple, by the one of its name in the enum's stand-in."""
        if type(value) in (list, tuple):
            return list(map(self._in_this_env, value))
        if (owner := self._stand_ins.get(type(value))) is None:
            return value
        if value.name not in owner.__members__:
            raise ValueError(f"this env has no {owner.__name__.lower()} {value.name.lower()}")
        return owner[value.name]

    def _value(self, value: Any) -> Any:
        if not callable(value):
            try:
                return _constant(self._in_this_env(value))
            except TypeError:
                raise ValueError(f"it is a {type(value).__name__}, and not a number or a table of numbers") from None
        value = getattr(value, "py_func", value)  # a function under numba's decorator, or under one of ours
        if any(value is one for one in _BUILTINS):
            return value
        if not isinstance(value, FunctionType | BuiltinFunctionType):
            raise ValueError(_CALLABLE)
        if value in self._refused:
            raise ValueError(self._refused[value])
        if value in self._allowed:
            return self.rules.setdefault(value) or value
        value = portable_math.STAND_INS.get(value, value)
        if not isinstance(value, FunctionType) or (value.__module__ or "").partition(".")[0] in ("numpy", "torch"):
            raise ValueError(_CALLABLE)
        return self.copy(value)


def freeze(
    function: Callable[..., Any],
    has_result: bool,
    allowed: Collection[Function],
    refused: Mapping[Function, str],
    stand_ins: Mapping[Any, Any],
) -> UserFunction:
    """Copy a function and its helpers as they now stand.

    Args:
        function: A plain Python function.
        has_result: Whether it must return a number.
        allowed: The rules that it may call.
        refused: Those that it may not, each with the reason.
        stand_ins: For an enum, another whose members are read in its place.

    Raises:
        CompileError: If it reads or does something that compiled code cannot.
    """
    freezer = _Freezer(allowed, refused, stand_ins)
    copied = freezer.copy(function)  # type: ignore[arg-type]
    origin = tuple((one.__code__.co_filename, *one.__code__.co_lines()) for one in freezer.hashes)
    return UserFunction(freezer.hashes[copied], copied, tuple(freezer.rules), freezer.hashes, has_result, origin)
