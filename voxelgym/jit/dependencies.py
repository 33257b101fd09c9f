"""Finds the rules that a kernel reaches, and hashes everything that their code depends on.

The hashes are of the functions as they stand in memory: their bytecode, the values of the globals that they name, and
the layouts of their structs. So an edit changes the hashes of just the kernels that reach it, and an edit to a comment
or to a docstring changes none.
"""

import builtins
import ctypes
import enum
import functools
import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, get_args, get_origin

import numpy as np

from voxelgym.jit import language, packets
from voxelgym.jit.optional_rules import OPTIONAL
from voxelgym.jit.structs import Struct

Function = Callable[..., Any]
_CODE_GENERATORS = (
    "cpu",
    "cuda",
    "language",
    "packets",
    "portable_math",
    "structs",
    "targets",
)  # modules, beside those of frontend/


class Embedded:
    """A callable that is no rule, and is compiled into each rule that calls it, as a user's function is."""

    digest: str  # of all that its code depends on
    rules: tuple[Function, ...]  # that it calls, if any


def digest(*parts: object) -> str:
    """Hash values by their `repr`, to 32 hexadecimal digits."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def symbol_of(rule: Function, *argument_types: str) -> str:
    """Return a rule's name in IR. The types tell apart the versions of a rule over packets."""
    name = re.sub(r"\W", "_", rule.__name__, flags=re.ASCII)
    return f"{name}_{digest(rule.__module__, rule.__qualname__, argument_types)[:8]}"


@functools.cache
def _describe_type(annotation: Any) -> str:
    """Describe a type's memory layout, in the same words on every system."""
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        fields = [
            (name, f.kind, _describe_type(f.element), f.offset, f.length) for name, f in annotation.layout.items()
        ]
        return digest(annotation.__name__, annotation.read_only, ctypes.sizeof(annotation), fields)
    if isinstance(annotation, type) and issubclass(annotation, ctypes._SimpleCData):
        return f"{annotation(-1).value}:{ctypes.sizeof(annotation)}"  # -1 tells floats, bools and signs apart
    if origin := get_origin(annotation):
        return f"{origin.__name__}[{','.join(map(_describe_type, get_args(annotation)))}]"
    return getattr(annotation, "__name__", str(annotation))


@functools.cache
def _signature(rule: Function) -> tuple[str, ...]:
    return tuple(map(_describe_type, inspect.get_annotations(rule, eval_str=True).values()))


def takes_packets(rule: Function) -> bool:
    """Tell whether a rule is compiled for the types of each call, and so with its callers."""
    return any(_describe_type(packets.Ints) in annotation for annotation in _signature(rule))


def _named_values(rule: Function) -> Iterator[tuple[str, Any]]:
    """Yield the globals that a rule may name, and the members of modules and enums among them that it may name."""
    names, scope = rule.__code__.co_names, rule.__globals__
    cells = [cell.cell_contents for cell in rule.__closure__ or ()]
    found = [*zip(rule.__code__.co_freevars, cells, strict=True)]
    found += [(name, scope[name]) for name in names if name in scope]
    for name, value in found:
        if isinstance(value, enum.EnumType | ModuleType):
            members = value.__members__ if isinstance(value, enum.EnumType) else vars(value)
            found += [(f"{name}.{one}", members[one]) for one in names if one in members and name.count(".") < 3]
        else:
            yield name, value


def _describe_value(value: Any) -> object:
    if isinstance(value, tuple):
        return tuple(map(_describe_value, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.dtype.name, value.tolist()
    if isinstance(value, Embedded):
        return value.digest
    if callable(value):
        return getattr(value, "__module__", builtins.__name__), getattr(value, "__qualname__", type(value).__name__)
    return int(value) if isinstance(value, enum.IntEnum) else value if isinstance(value, int | float) else type(value)


@functools.cache
def _interface(rule: Function) -> object:
    """Describe all of a rule that its callers' code depends on: its parameters' names, types and defaults."""
    defaults = rule.__defaults__ or (), tuple((rule.__kwdefaults__ or {}).values())
    return _signature(rule), list(rule.__annotations__), _describe_value(defaults)


@dataclass(frozen=True)
class _Rule:
    callees: tuple[Function, ...]
    surroundings: str  # a hash of all but its code: its signature, and the constants and signatures that it names
    code: str  # a hash of its bytecode


@functools.cache
def _inspect(rule: Function) -> _Rule:
    code, named = rule.__code__, sorted(_named_values(rule), key=lambda pair: pair[0])
    called = [
        one for _, value in named for one in (getattr(value, "rules", ()) if isinstance(value, Embedded) else [value])
    ]
    callees = tuple(dict.fromkeys(one for one in called if callable(one) and one in language.RULES))
    inlining = rule in language.NEVER_INLINED, rule in language.ALWAYS_INLINED
    values = [(name, _describe_value(value)) for name, value in named]
    surroundings = digest(symbol_of(rule), _interface(rule), inlining, values, list(map(_interface, callees)))
    constants = ["" if isinstance(constant, str) else constant for constant in code.co_consts]
    return _Rule(callees, surroundings, digest(code.co_code, constants, code.co_names, sys.version_info[:2]))


def reached(rule: Function, through: Callable[[Function], bool] = lambda _: True) -> list[Function]:
    """Return a rule and all that it calls, however indirectly, following only the callees that `through` accepts."""
    found = {rule: None}
    waiting = [rule]
    while waiting:
        new = [callee for callee in _inspect(waiting.pop()).callees if callee not in found and through(callee)]
        found |= dict.fromkeys(new)
        waiting += new
    return list(found)


@functools.cache
def rules_in(kernel: Function, lean: bool) -> list[Function]:
    """Return the rules that a kernel's full or lean build holds: see optional_rules.py."""
    return reached(kernel, lambda rule: not (lean and rule in OPTIONAL))


@functools.cache
def stubs_in(kernel: Function) -> list[Function]:
    """Return the optional rules that a kernel's lean build calls."""
    callees = (callee for rule in rules_in(kernel, True) for callee in _inspect(rule).callees)
    return [callee for callee in dict.fromkeys(callees) if callee in OPTIONAL]


def _hash_of(rules: list[Function]) -> str:
    return digest([(one.surroundings, one.code) for one in map(_inspect, rules)], compiler_hash())


@functools.cache
def rule_hash(rule: Function) -> str:
    """Hash what one rule's IR depends on."""
    return _hash_of(reached(rule, takes_packets))


@functools.cache
def kernel_hash(kernel: Function, lean: bool = False) -> str:
    """Hash what a kernel's machine code depends on, beside the target and the tools."""
    return _hash_of(rules_in(kernel, lean))


@functools.cache
def portable_hash(kernel: Function) -> str | None:
    """Hash a kernel by its source files in place of its bytecode, which differs between versions of Python.

    Returns None if a file is missing, or has changed since this process imported it.
    """
    rules = reached(kernel)
    sources = [_file_hash(rule.__code__.co_filename) for rule in rules]
    if None in sources:
        return None
    return digest([_inspect(rule).surroundings for rule in rules], sources, compiler_hash())


@functools.cache
def _file_hash(name: str) -> str | None:
    try:
        source = Path(name).read_text(encoding="utf-8")
        return digest(source) if Path(name).stat().st_mtime_ns == language.SOURCE_TIMES.get(name) else None
    except OSError:
        return None


@functools.cache
def compiler_hash() -> str:
    """Hash the source of the modules that make code."""
    folder = Path(__file__).parent
    files = [*sorted(folder.glob("frontend/*.py")), *(folder / f"{name}.py" for name in _CODE_GENERATORS)]
    return digest([path.read_text(encoding="utf-8") for path in files])
