"""The front end's entry point: translates one rule, with any users' functions that it calls, to LLVM IR."""

import functools
from typing import Any

from numba.core import compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.targetconfig import ConfigStack

from voxelgym.jit.dependencies import Function
from voxelgym.jit.frontend.context import Callee
from voxelgym.jit.frontend.rules import RuleFrontend
from voxelgym.jit.frontend.user_code import UserFrontend, output_rows
from voxelgym.jit.targets import Definitions, Dialect
from voxelgym.jit.user_functions import OutputRows, UserFunction

_user_frontend = functools.cache(UserFrontend)


@functools.cache
class _Frontend(RuleFrontend):
    def _new_callee(self, function: Any) -> Callee | None:
        if isinstance(function, UserFunction):
            return Callee(function.function.__name__, *_user_frontend(self._typing.dialect).entry(function))
        if isinstance(function, OutputRows):
            return Callee("output", *output_rows(function))
        return super()._new_callee(function)


@global_compiler_lock
def lower_rule(rule: Function, dialect: Dialect, stub: bool = False) -> Definitions:
    """Translate a rule that takes no packets to LLVM IR, with the callees that are lowered for each call's types.

    With `stub`, the IR is that of a function of the same signature which is never called.

    Raises:
        CompileError: If the code is outside the language of rules. It names the file and the line.
    """
    with ConfigStack().enter(compiler.Flags()):
        return _Frontend(dialect).lower_stub(rule) if stub else _Frontend(dialect).lower_rule(rule)
