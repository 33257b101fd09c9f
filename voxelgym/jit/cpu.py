"""Compiles a kernel to an object file for this processor.

Left to itself numba optimises and assembles every function, with all its callees, once for each level of the call tree.
Here it only produces IR, and LLVM sees the whole kernel once.
"""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import compiler
from numba.core.codegen import CodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from voxelgym.jit.lowering import Function, Target
from voxelgym.jit.native import ENTRY, target_machine
from voxelgym.jit.packets import CPU_WIDTH


class _Unoptimised(CodeLibrary):
    """Keeps one function's IR, and the libraries that it calls into."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.callees: list[Any] = []

    def add_ir_module(self, module: ir.Module) -> None:
        self.module = module

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)

    def get_function(self, name: str) -> ir.Function:
        return self.module.get_global(name)

    def get_llvm_str(self) -> str:
        return str(self.module)

    def get_asm_str(self) -> str:
        raise NotImplementedError("only whole kernels are assembled")

    def finalize(self) -> None:
        self._finalized = True


def _lower(function: Function, sig: Any) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.error_model = "numpy"
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _Unoptimised(function.__name__)
    return compiler.compile_extra(*contexts, function, sig.args, sig.return_type, flags, {}, library=library)


_TARGET = Target(_lower, CPU_WIDTH)


def _link(root: _Unoptimised) -> llvm.ModuleRef:
    libraries: list[Any] = [root]
    for library in libraries:
        libraries += [callee for callee in dict.fromkeys(getattr(library, "callees", ())) if callee not in libraries]
    module = llvm.parse_assembly(root.get_llvm_str())
    for library in libraries[1:]:
        part = llvm.parse_assembly(library.get_llvm_str())
        for function in part.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "weak_odr"  # numba's own helpers may arrive more than once
        module.link_in(part)
    return module


@global_compiler_lock
def compile_object(kernel: Function) -> bytes:
    result = _TARGET.lower_kernel(kernel)
    module = _link(result.library)
    module.get_function(result.fndesc.mangled_name).name = ENTRY
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    machine = target_machine()
    module.data_layout = str(machine.target_data)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    tuning.slp_vectorization = False  # pairing up x and y in vector registers slows the ray caster by a fifth
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)
