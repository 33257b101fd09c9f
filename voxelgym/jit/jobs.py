"""The steps of a build: each rule to IR, then each kernel to machine code, by way of PTX for a GPU.

A job's result is bytes, and is cached under the job's `entry`.
"""

import functools
import importlib.metadata
import json
from collections.abc import Sequence
from dataclasses import dataclass

import llvmlite

from voxelgym.jit import cpu, cuda
from voxelgym.jit.dependencies import (
    Function,
    digest,
    kernel_hash,
    rule_hash,
    rules_in,
    stubs_in,
    symbol_of,
    takes_packets,
)
from voxelgym.jit.optional_rules import are_optional_rules_needed
from voxelgym.jit.targets import Cpu, Dialect, Gpu

# Rough seconds for each byte of a rule's bytecode, to order the jobs and to tell the time that is left.
_LOWERING, _OPTIMISING = 1.2e-5, 0.8e-5


@functools.cache
def _frontend_versions() -> tuple[str, str]:
    return importlib.metadata.version("numba"), llvmlite.__version__


@dataclass(frozen=True)
class RuleJob:
    """Lowers one rule to IR or, with `stub`, makes what stands in for it in a lean build."""

    rule: Function
    dialect: Dialect
    stub: bool = False

    @property
    def entry(self) -> str:
        key = digest(rule_hash(self.rule), self.dialect, self.stub, _frontend_versions())
        return f"rules/{self.rule.__name__}-{key}.ir"

    @property
    def seconds(self) -> float:
        return _LOWERING * (1 if self.stub else len(self.rule.__code__.co_code))

    @property
    def inputs(self) -> list["Job"]:
        return []

    def run(self, inputs: Sequence[bytes]) -> bytes:
        from voxelgym.jit.frontend.lowering import lower_rule  # only a build needs numba, which is slow to import

        return json.dumps(lower_rule(self.rule, self.dialect, self.stub)).encode()


@dataclass(frozen=True)
class KernelJob:
    """Compiles one kernel for one target. With `lean`, it leaves out the optional rules: see optional_rules.py."""

    rule: Function
    target: Cpu | Gpu
    lean: bool = False

    @classmethod
    def needed(cls, kernel: Function, target: Cpu | Gpu) -> "KernelJob":
        """Return the job of the smallest build of a kernel that will do for this process's envs so far."""
        return cls(kernel, target, not are_optional_rules_needed() and bool(stubs_in(kernel)))

    @property
    def entry(self) -> str:
        tools = _frontend_versions(), isinstance(self.target, Gpu) and cuda.tool_versions()
        key = digest(kernel_hash(self.rule, self.lean), self.target, tools)
        return f"{self.rule.__name__}-{self.target.label}-{key}.bin"

    @property
    def seconds(self) -> float:
        return _OPTIMISING * sum(len(rule.__code__.co_code) for rule in rules_in(self.rule, self.lean))

    @property
    def inputs(self) -> list["Job"]:
        target = self.target
        if isinstance(target, Gpu) and not target.ptx:
            return [KernelJob(self.rule, target.as_ptx(), self.lean)]
        dialect = Dialect(gpu=False, checked=target.checked) if isinstance(target, Cpu) else Dialect(gpu=True)
        jobs: list[Job] = [RuleJob(rule, dialect) for rule in rules_in(self.rule, self.lean) if not takes_packets(rule)]
        return jobs + [RuleJob(rule, dialect, stub=True) for rule in stubs_in(self.rule) if self.lean]

    def run(self, inputs: Sequence[bytes]) -> bytes:
        target = self.target
        if isinstance(target, Gpu) and not target.ptx:
            return cuda.assemble(inputs[0], target.capability, target.registers)
        definitions = {symbol: text for rule in inputs for symbol, text in json.loads(rule).items()}
        if isinstance(target, Cpu):
            return cpu.compile_object(symbol_of(self.rule), definitions, target)
        for symbol in (symbol_of(rule) for rule in rules_in(self.rule, self.lean) if rule.__name__ in target.inlined):
            definitions[symbol] = definitions[symbol].replace(" noinline", "", 1)
        return cuda.compile_ptx(symbol_of(self.rule), definitions, target.capability, target.registers)


Job = RuleJob | KernelJob
