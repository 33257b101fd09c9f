"""Every kernel compiles for the other systems, and needs nothing there that a Python process lacks."""

import json
import re

import pytest

from voxelgym.jit import cpu
from voxelgym.jit.build import _Finder, machine_code
from voxelgym.jit.dependencies import symbol_of
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.targets import X86_LINUX, Cpu, general_cpus
from voxelgym.kernels import CPU_KERNELS
from voxelgym.sim.world.chunk_cache import assign_slots

ELF, MACH_O = b"\x7fELF", b"\xcf\xfa\xed\xfe"
SYSTEMS = {
    "Linux ARM": (Cpu("aarch64-unknown-linux-gnu", "neoverse-n1"), ELF),
    "Apple silicon": (Cpu("arm64-apple-darwin23.0.0", "apple-m1"), MACH_O),
    "Windows": (Cpu("x86_64-pc-windows-msvc", "x86-64-v3"), ELF),  # LLVM's loader reads ELF there too
}
IN_EVERY_PROCESS = {"memset", "memcpy", "memmove", "bzero", "__chkstk", "__chkstk_darwin", "_fltused"}


def undefined_symbols(code):
    """Of a 64-bit ELF or Mach-O object file."""

    def number(at, size):
        return int.from_bytes(code[at : at + size], "little")

    def name(at):
        return code[at : code.index(b"\0", at)].decode()

    if code.startswith(ELF):
        sections = [number(40, 8) + 64 * index for index in range(number(60, 2))]
        table = next(at for at in sections if number(at + 4, 4) == 2)
        names, start = number(sections[number(table + 40, 4)] + 24, 8), number(table + 24, 8)
        rows = range(start + 24, start + number(table + 32, 8), 24)
        return {name(names + number(row, 4)) for row in rows if number(row + 6, 2) == 0}
    at = 32
    while number(at, 4) != 2:
        at += number(at + 4, 4)
    rows = range(number(at + 8, 4), number(at + 8, 4) + 16 * number(at + 12, 4), 16)
    return {name(number(at + 16, 4) + number(row, 4))[1:] for row in rows if code[row + 4] & 14 == 0}


def definitions_of(kernels, target):
    """The IR of all the rules that some kernels reach, by symbol."""
    definitions, finder = {}, _Finder()
    for job in dict.fromkeys(job for kernel in kernels for job in KernelJob(kernel, target).inputs):
        definitions |= json.loads(found[1] if (found := finder.cached(job)) else job.run([]))
    return definitions


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_kernel_compiles(system):
    """They go in one module, in which a rule that many call, such as a terrain generator, is compiled once."""
    (target, magic), symbols = SYSTEMS[system], list(map(symbol_of, CPU_KERNELS))
    calls = "".join(
        f"  %{at} = call {{i1, i8*}} @{name}(i8* %argument) noinline\n" for at, name in enumerate(symbols, 1)
    )
    every = f"define internal {{i1, i8*}} @every(i8* %argument) {{\n{calls}  ret {{i1, i8*}} %1\n}}"
    together = cpu.compile_object("every", definitions_of(CPU_KERNELS, target) | {"every": every}, target)
    assert [name for name in symbols if name.encode() not in together] == []
    (alone,) = machine_code([KernelJob(assign_slots, target)], exact=True).values()
    for code in (together, alone):
        assert code.startswith(magic) and undefined_symbols(code) <= IN_EVERY_PROCESS


def test_arm_rounds_each_multiply_as_x86_does():
    kernel = next(kernel for kernel in CPU_KERNELS if kernel.__name__ == "sense_readings")
    target = SYSTEMS["Linux ARM"][0]
    machine, definitions = target.machine(), definitions_of([kernel], target)
    assembly = machine.emit_assembly(cpu.optimised_module(symbol_of(kernel), definitions, machine))
    assert "fmul" in assembly and not re.search(r"\bfn?m(add|sub|la|ls)\b", assembly)


def test_a_wheels_code_is_offered_only_to_processors_that_can_run_it():
    avx2 = "+avx,+avx2,+bmi,+bmi2,+cx16,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sahf,+sse4.2,+xsave"
    avx512 = f"{avx2},+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"
    hosts = [Cpu(X86_LINUX, "any", features) for features in (avx512, f"{avx2},-avx512f", avx2.replace("+fma", "-fma"))]
    hosts += [Cpu("x86_64-pc-windows-msvc", "any", avx512), Cpu(X86_LINUX, "any", avx512, checked=True)]
    assert [[one.name[-2:] for one in general_cpus(host)] for host in hosts] == [["v4", "v3"], ["v3"], [], [], []]
