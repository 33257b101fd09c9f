"""Compiles a kernel to PTX and links it for one kind of GPU. Neither step needs a GPU."""

from typing import Any

from cuda.core import Linker, LinkerOptions, ObjectCode
from llvmlite import ir
from numba.core.compiler_lock import global_compiler_lock
from numba.cuda.compiler import compile_cuda
from numba.cuda.cudadrv import nvvm

from voxelgym.jit.lowering import Function, Target
from voxelgym.jit.native import ENTRY

# Only the last step depends on the GPU: the IR is the same for every capability from this one on.
_OLDEST_CAPABILITY = (7, 5)
_TARGET = Target(lambda function, sig: compile_cuda(function, sig.return_type, sig.args, cc=_OLDEST_CAPABILITY), 1)


def _add_entry(library: Any, name: str) -> None:
    callee = library.get_function(name)
    result, exception, address = callee.args[0], callee.args[1:-1], callee.args[-1]
    entry = ir.Function(callee.module, ir.FunctionType(ir.VoidType(), [address.type]), ENTRY)
    builder = ir.IRBuilder(entry.append_basic_block())
    builder.call(callee, [*(builder.alloca(place.type.pointee) for place in (result, *exception)), *entry.args])
    builder.ret_void()
    nvvm.set_cuda_kernel(entry)


@global_compiler_lock
def compile_ptx(kernel: Function, capability: tuple[int, int]) -> str:
    """PTX in which no multiply is fused with an add, since the CPU rounds each of them."""
    result = _TARGET.lower_kernel(kernel)
    _add_entry(result.library, result.fndesc.mangled_name)
    ptx = nvvm.compile_ir(result.library.llvm_strs, arch="compute_{}{}".format(*capability), opt=3, fma=False)
    return ptx.decode().strip("\0")


def link(ptx: str, capability: tuple[int, int], max_registers: int) -> bytes:
    """Machine code, which unlike PTX also loads on a driver that is older than the toolkit."""
    options = LinkerOptions(arch="sm_{}{}".format(*capability), fma=False, max_register_count=max_registers)
    return bytes(Linker(ObjectCode.from_ptx(ptx.encode()), options=options).link("cubin").code)
