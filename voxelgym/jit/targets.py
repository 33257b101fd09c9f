"""Describes the processors that kernels are compiled for."""

import functools
import sys
from dataclasses import dataclass, replace

import llvmlite.binding as llvm

from voxelgym.jit.packets import CPU_WIDTH
from voxelgym.jit.settings import BOUNDS_CHECK

ENTRY = "voxelgym_kernel"  # the one symbol that a compiled kernel exports
Definitions = dict[str, str]  # LLVM IR: the text of each function, by its symbol

_V3 = "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sahf sse4.2 xsave".split()
# The levels of x86-64 that a wheel holds code for, best first, with the features that each needs.
X86_LEVELS = {"x86-64-v4": [*_V3, "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"], "x86-64-v3": _V3}
PTX_CAPABILITY = (7, 5)  # the oldest that CUDA 13 compiles for
X86_LINUX = "x86_64-unknown-linux-gnu"


@dataclass(frozen=True)
class Dialect:
    """All that the IR of a rule depends on, beside the rule itself."""

    gpu: bool
    checked: bool = False  # every index is checked

    @property
    def packet_width(self) -> int:
        return 1 if self.gpu else CPU_WIDTH


@dataclass(frozen=True)
class Cpu:
    """A kind of CPU and its operating system, in LLVM's words."""

    triple: str
    name: str
    features: str = ""
    checked: bool = False

    @property
    def label(self) -> str:
        return self.name if self.name in X86_LEVELS and not self.features else "cpu"

    def machine(self) -> llvm.TargetMachine:
        """Return a new LLVM target machine, which makes code that can be loaded at any address."""
        _initialise_llvm()
        # LLVM's loader reads ELF on Windows too.
        triple = self.triple + "-elf" * ("windows" in self.triple and sys.platform != "win32")
        target = llvm.Target.from_triple(triple)
        return target.create_target_machine(self.name, self.features, opt=3, codemodel="jitdefault", jit=True)


@dataclass(frozen=True)
class Gpu:
    """A kind of NVIDIA GPU, and the settings that one kernel is compiled with for it."""

    capability: tuple[int, int]
    registers: int  # the most that a thread may use
    ptx: bool = False  # stop at PTX, which a driver compiles for this capability or any later one
    inlined: tuple[str, ...] = ()  # the names of rare rules that are copied into their callers all the same

    @property
    def label(self) -> str:
        return "{}_{}{}".format("compute" if self.ptx else "sm", *self.capability)

    def as_ptx(self) -> "Gpu":
        """Return the target of the PTX that this one's code is assembled from. All newer GPUs share one."""
        return replace(self, capability=min(self.capability, PTX_CAPABILITY), ptx=True)


@functools.cache
def _initialise_llvm() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()


@functools.cache
def host_cpu() -> Cpu:
    """Return the exact processor of this machine."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform
        features = ""
    return Cpu(llvm.get_process_triple(), llvm.get_host_cpu_name(), features, BOUNDS_CHECK)


def general_cpus(host: Cpu) -> list[Cpu]:
    """Return the levels of x86-64 whose code a processor can run, best first."""
    if not host.triple.startswith("x86_64-") or "linux" not in host.triple or host.checked:
        return []
    if host.name in X86_LEVELS and not host.features:
        return [host]
    has = set(host.features.split(","))
    return [Cpu(X86_LINUX, level) for level, needs in X86_LEVELS.items() if has.issuperset(f"+{one}" for one in needs)]
