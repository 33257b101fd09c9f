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
from voxelgym.jit.dependencies import Function, digest, kernel_hash, reached, rule_hash, symbol_of, takes_packets
from voxelgym.jit.targets import Cpu, Dialect, Gpu

# Rough seconds for each byte of a rule's bytecode, to order the jobs and to tell the time that is left.
_LOWERING, _OPTIMISING = 1.2e-5, 0.8e-5


@functools.cache
def _frontend_versions() -> tuple[str, str]:
    return importlib.metadata.version("numba"), llvmlite.__version__


@dataclass(frozen=True)
class RuleJob:
    """Lowers one rule to IR."""

    rule: Function
    dialect: Dialect

    @property
    def entry(self) -> str:
        return f"rules/{self.rule.__name__}-{digest(rule_hash(self.rule), self.dialect, _frontend_versions())}.ir"

    @property
    def seconds(self) -> float:
        return _LOWERING * len(self.rule.__code__.co_code)

    @property
    def inputs(self) -> list["Job"]:
        return []

    def run(self, inputs: Sequence[bytes]) -> bytes:
        from voxelgym.jit.frontend.lowering import lower_rule  # only a build needs numba, which is slow to import

        return json.dumps(lower_rule(self.rule, self.dialect)).encode()


@dataclass(frozen=True)
class KernelJob:
    """Compiles one kernel for one target."""

    rule: Function
    target: Cpu | Gpu

    @property
    def entry(self) -> str:
        tools = _frontend_versions(), isinstance(self.target, Gpu) and cuda.tool_versions()
        return f"{self.rule.__name__}-{self.target.label}-{digest(kernel_hash(self.rule), self.target, tools)}.bin"

    @property
    def seconds(self) -> float:
        return _OPTIMISING * sum(len(rule.__code__.co_code) for rule in reached(self.rule))

    @property
    def inputs(self) -> list["Job"]:
        target = self.target
        if isinstance(target, Gpu) and not target.ptx:
            return [KernelJob(self.rule, target.as_ptx())]
        dialect = Dialect(gpu=False, checked=target.checked) if isinstance(target, Cpu) else Dialect(gpu=True)
        return [RuleJob(rule, dialect) for rule in reached(self.rule) if not takes_packets(rule)]

    def run(self, inputs: Sequence[bytes]) -> bytes:
        target = self.target
        if isinstance(target, Gpu) and not target.ptx:
            return cuda.assemble(inputs[0], target.capability, target.registers)
        definitions = {symbol: text for rule in inputs for symbol, text in json.loads(rule).items()}
        if isinstance(target, Cpu):
            return cpu.compile_object(symbol_of(self.rule), definitions, target)
        return cuda.compile_ptx(symbol_of(self.rule), definitions, target.capability, target.registers)


Job = RuleJob | KernelJob
