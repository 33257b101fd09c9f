"""Loads CPU kernels into this process. Where their code is at hand, this needs llvmlite only, and not numba."""

import ctypes
from collections.abc import Callable, Iterable
from typing import Any

import llvmlite.binding as llvm

from voxelgym.jit.build import machine_code
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.optional_rules import are_optional_rules_needed
from voxelgym.jit.settings import INTERPRET
from voxelgym.jit.structs import Struct
from voxelgym.jit.targets import ENTRY, host_cpu

Kernel = Callable[[Any], None]
# Two unused words, as the thread pool passes three, and then the struct's address. It returns 1 for a bad index.
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
# Also by whether the optional rules were needed. Launchers hold only addresses, so none is freed.
_KERNELS: dict[tuple[Kernel, bool], "_NativeKernel"] = {}


class _NativeKernel:
    def __init__(self, name: str, code: bytes) -> None:
        self._name, machine = name, host_cpu().machine()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self.address = self._engine.get_function_address(ENTRY)
        self._entry = _PROTOTYPE(self.address)

    def __call__(self, argument: Struct) -> None:
        """Run the kernel. ctypes releases the GIL meanwhile."""
        if self._entry(0, 0, ctypes.addressof(argument)):
            raise IndexError(f"The kernel {self._name} went out of bounds. NUMBA_DISABLE_JIT=1 shows where.")


def prepare(kernels: Iterable[Kernel]) -> None:
    """Load kernels ahead of their use, so that those which must be compiled are compiled together."""
    full = are_optional_rules_needed()
    jobs = [KernelJob.needed(one, host_cpu()) for one in kernels if (one, full) not in _KERNELS and not INTERPRET]
    for job, code in machine_code(jobs).items():
        # If two threads load one at once, both use the copy that is kept: the other's code is freed.
        _KERNELS.setdefault((job.rule, full), _NativeKernel(job.rule.__name__, code))


def _loaded(kernel: Kernel) -> _NativeKernel:
    while (key := (kernel, are_optional_rules_needed())) not in _KERNELS:
        prepare([kernel])
    return _KERNELS[key]


def address(kernel: Kernel) -> int:
    """Return the address of a kernel's machine code, for native code to call."""
    return _loaded(kernel).address


def load(kernel: Kernel) -> Kernel:
    """Return a function that runs a kernel's machine code on a struct. It is compiled on first use."""
    return kernel if INTERPRET else _loaded(kernel)
