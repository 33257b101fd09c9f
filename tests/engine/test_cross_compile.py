"""Every kernel compiles for the other systems, and needs nothing there that a Python process lacks."""

import json
import re

import pytest

from voxelgym.jit import cpu
from voxelgym.jit.build import machine_code
from voxelgym.jit.dependencies import symbol_of
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.targets import X86_LINUX, Cpu, general_cpus
from voxelgym.kernels import CPU_KERNELS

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


@pytest.mark.slow
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_kernel_compiles(system):
    target, magic = SYSTEMS[system]
    for job, code in machine_code([KernelJob(kernel, target) for kernel in CPU_KERNELS], exact=True).items():
        assert code.startswith(magic) and undefined_symbols(code) <= IN_EVERY_PROCESS, job.rule.__name__


def test_arm_rounds_each_multiply_as_x86_does():
    kernel = next(kernel for kernel in CPU_KERNELS if kernel.__name__ == "sense_readings")
    target, definitions = SYSTEMS["Linux ARM"][0], {}
    for job in KernelJob(kernel, target).inputs:
        definitions |= json.loads(job.run([]))
    machine = target.machine()
    assembly = machine.emit_assembly(cpu.optimised_module(symbol_of(kernel), definitions, machine))
    assert "fmul" in assembly and not re.search(r"\bfn?m(add|sub|la|ls)\b", assembly)


def test_a_wheels_code_is_offered_only_to_processors_that_can_run_it():
    avx2 = "+avx,+avx2,+bmi,+bmi2,+cx16,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sahf,+sse4.2,+xsave"
    avx512 = f"{avx2},+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"
    hosts = [Cpu(X86_LINUX, "any", features) for features in (avx512, f"{avx2},-avx512f", avx2.replace("+fma", "-fma"))]
    hosts += [Cpu("x86_64-pc-windows-msvc", "any", avx512), Cpu(X86_LINUX, "any", avx512, checked=True)]
    assert [[one.name[-2:] for one in general_cpus(host)] for host in hosts] == [["v4", "v3"], ["v3"], [], [], []]
