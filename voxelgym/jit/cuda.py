"""Compiles the IR of a kernel's rules to PTX with NVVM, and assembles that for one kind of GPU. Neither needs a GPU."""

import functools
from typing import Any

from voxelgym.errors import require
from voxelgym.jit.targets import ENTRY, PTX_CAPABILITY, Definitions

_ENTRY = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64\
-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"

define void @{entry}(i64 %address) {{
  %argument = inttoptr i64 %address to i8*
  call {{i1, i8*}} @{kernel}(i8* %argument)
  ret void
}}

!nvvmir.version = !{{!0}}
!nvvm.annotations = !{{!1, !2}}
!0 = !{{i32 {major}, i32 {minor}}}
!1 = !{{void (i64)* @{entry}, !"kernel", i32 1}}
!2 = !{{void (i64)* @{entry}, !"maxnreg", i32 {registers}}}
"""
_EMPTY = {"empty": "define internal {i1, i8*} @empty(i8* %argument) { ret {i1, i8*} zeroinitializer }"}


def library(name: str) -> Any:
    """Return the bindings of one of the CUDA toolkit's libraries, "nvvm" or "nvjitlink", once it has loaded."""
    bindings = require(f"cuda.bindings.{name}", "Compiling for CUDA", "cuda12] or [cuda13")
    try:
        bindings.version()
    except RuntimeError as error:  # torch installs the bindings without the compiler
        raise ImportError(
            f"Compiling for CUDA needs the toolkit's {name} library, which failed to load "
            f"({str(error).strip().splitlines()[0]}). Install voxelgym with its [cuda12] or [cuda13] extra."
        ) from error
    return bindings


@functools.cache
def tool_versions() -> tuple[bytes, tuple[int, int]]:
    """Identify NVVM and nvJitLink. NVVM's own version number is the same for CUDA 12 and 13, but its PTX names it."""
    return compile_ptx("empty", _EMPTY, PTX_CAPABILITY, 32), library("nvjitlink").version()


@functools.cache
def can_assemble(capability: tuple[int, int]) -> bool:
    """Tell whether the installed toolkit knows GPUs of a compute capability."""
    linker = library("nvjitlink")
    try:
        assemble(compile_ptx("empty", _EMPTY, min(capability, PTX_CAPABILITY), 32), capability, 32)
    except (RuntimeError, linker.nvJitLinkError):
        return False
    return True


def compile_ptx(kernel: str, definitions: Definitions, capability: tuple[int, int], registers: int) -> bytes:
    """Return the PTX of the kernel with this symbol, for GPUs of this compute capability and later ones.

    No multiply is fused with an add, since the CPU rounds each of them.
    """
    nvvm = library("nvvm")
    major, minor, *_ = nvvm.ir_version()
    entry = _ENTRY.format(entry=ENTRY, kernel=kernel, major=major, minor=minor, registers=registers)
    source, program = "\n".join([entry, *definitions.values()]).encode(), nvvm.create_program()
    options = ["-arch=compute_{}{}".format(*capability), "-opt=3", "-fma=0"]
    try:
        nvvm.add_module_to_program(program, source, len(source), kernel)
        nvvm.compile_program(program, len(options), options)
        return _output(nvvm.get_compiled_result_size, nvvm.get_compiled_result, program).rstrip(b"\0")
    except nvvm.nvvmError as error:
        log = _output(nvvm.get_program_log_size, nvvm.get_program_log, program)
        raise RuntimeError(f"NVVM could not compile {kernel}: {error}. {log.decode()}".strip("\0\n ")) from None
    finally:
        nvvm.destroy_program(program)


def assemble(ptx: bytes, capability: tuple[int, int], registers: int) -> bytes:
    """Return a cubin: machine code, which unlike PTX also loads on a driver that is older than the toolkit."""
    linker = library("nvjitlink")
    options = ["-arch=sm_{}{}".format(*capability), "-fma=0", f"-maxrregcount={registers}", "-no-cache"]
    handle = linker.create(len(options), options)
    try:
        linker.add_data(handle, linker.InputType.PTX, ptx + b"\0", len(ptx) + 1, "kernel")
        linker.complete(handle)
        return _output(linker.get_linked_cubin_size, linker.get_linked_cubin, handle)
    except linker.nvJitLinkError as error:
        log = _output(linker.get_error_log_size, linker.get_error_log, handle)
        raise RuntimeError(f"nvJitLink could not assemble a kernel: {error}. {log.decode()}".strip("\0\n ")) from None
    finally:
        linker.destroy(handle)


def _output(get_size: Any, get_bytes: Any, handle: int) -> bytes:
    buffer = bytearray(get_size(handle))
    get_bytes(handle, buffer)
    return bytes(buffer)
