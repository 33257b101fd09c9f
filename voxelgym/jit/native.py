"""Loads CPU kernels. With a warm cache this needs llvmlite only, and numba is never imported."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from voxelgym.jit import cache
from voxelgym.jit.settings import BOUNDS_CHECK, INTERPRET
from voxelgym.jit.structs import Struct

ENTRY = "voxelgym_kernel"
# numba's convention: where to put the result, where to put an exception, then the arguments. It returns a status.
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
_SUCCESS = (0, -2)
_DISCARDED = ctypes.c_int64()
DISCARD = ctypes.addressof(_DISCARDED)
_KERNELS: dict[Callable[[Any], None], "_NativeKernel"] = {}


@functools.cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine() -> llvm.TargetMachine:
    triple, name, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(
        name, features, opt=3, codemodel="jitdefault", jit=True
    )


def _compile(kernel: Callable[..., None]) -> bytes:
    from voxelgym.jit import cpu

    return cpu.compile_object(kernel)


class _NativeKernel:
    def __init__(self, kernel: Callable[..., None]) -> None:
        code = cache.fetch(kernel, "CPU", (_processor(), BOUNDS_CHECK), _compile)
        self._name = kernel.__name__
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self.address = self._engine.get_function_address(ENTRY)
        self._entry = _PROTOTYPE(self.address)

    def __call__(self, argument: Struct) -> None:
        """Runs the kernel. ctypes lets go of the GIL meanwhile."""
        if self._entry(DISCARD, DISCARD, ctypes.addressof(argument)) not in _SUCCESS:
            raise IndexError(f"The kernel {self._name} went out of bounds. NUMBA_DISABLE_JIT=1 shows where.")


def _loaded(kernel: Callable[[Any], None]) -> _NativeKernel:
    """If two threads load it at once, both get the copy that is kept: the other's code is freed."""
    return _KERNELS.get(kernel) or _KERNELS.setdefault(kernel, _NativeKernel(kernel))


def address(kernel: Callable[[Any], None]) -> int:
    """For native code to call. A status above 0 means that it went out of bounds."""
    return _loaded(kernel).address


def load(kernel: Callable[[Any], None]) -> Callable[[Any], None]:
    """The kernel as machine code, compiled on first use."""
    return kernel if INTERPRET else _loaded(kernel)
