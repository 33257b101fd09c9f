"""Optimises the IR of a kernel's rules as one module, and assembles it for a CPU."""

import llvmlite.binding as llvm

from voxelgym.jit.targets import ENTRY, Cpu, Definitions

# The thread pool calls any function with three words. The third is the kernel's struct. It returns 1 for a bad index.
_ENTRY = """
target triple = "{triple}"
target datalayout = "{layout}"

define i32 @{entry}(i64 %first, i64 %second, i64 %address) {{
  %argument = inttoptr i64 %address to i8*
  %outcome = call {{i1, i8*}} @{kernel}(i8* %argument)
  %failed = extractvalue {{i1, i8*}} %outcome, 0
  %status = zext i1 %failed to i32
  ret i32 %status
}}
"""


def optimised_module(kernel: str, definitions: Definitions, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    """Join the IR of the kernel with this symbol and of its rules, and optimise it."""
    entry = _ENTRY.format(triple=machine.triple, layout=machine.target_data, entry=ENTRY, kernel=kernel)
    module = llvm.parse_assembly("\n".join([entry, *definitions.values()]), llvm.create_context())
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    tuning.slp_vectorization = False  # pairing up x and y in vector registers slows the ray caster by a fifth
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return module


def compile_object(kernel: str, definitions: Definitions, cpu: Cpu) -> bytes:
    """Return the object file of the kernel with this symbol."""
    machine = cpu.machine()
    return machine.emit_object(optimised_module(kernel, definitions, machine))
