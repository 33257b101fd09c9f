"""Compile every kernel into the cache ahead of time, as for a container image or a cluster.

By default it builds for every x86-64 processor with AVX2 or AVX-512, or elsewhere for this very processor. With
--device cuda it builds for this machine's GPUs, or needs none if --arch names them.
"""

import argparse
import re
import time
from typing import Any

from voxelgym.backends import cuda_toolkit
from voxelgym.errors import check_choice
from voxelgym.jit import cache, shipped
from voxelgym.jit.build import locate, machine_code
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.targets import X86_LEVELS, X86_LINUX, Cpu, general_cpus, host_cpu
from voxelgym.kernels import CPU_KERNELS, CUDA_KERNELS

_CAPABILITY = re.compile(r"(?:sm_?|compute_)?(\d{1,2})\.?(\d)[af]?")


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags to its parser."""
    parser.add_argument("--device", default="cpu", help="cpu (the default) or cuda")
    parser.add_argument(
        "--arch",
        nargs="+",
        action="extend",
        metavar="NAME",
        help=f"for CUDA, compute capabilities such as sm_90 or 8.6; for the CPU, native, {' or '.join(X86_LEVELS)}",
    )


def _cpu_jobs(names: list[str]) -> list[KernelJob]:
    names = [check_choice("CPU architecture", name, ("native", *X86_LEVELS)) for name in names]
    targets = [host_cpu() if name == "native" else Cpu(X86_LINUX, name) for name in names]
    if not targets:
        targets = [Cpu(X86_LINUX, level) for level in X86_LEVELS] if general_cpus(host_cpu()) else [host_cpu()]
    return [KernelJob(kernel, target) for target in targets for kernel in CPU_KERNELS]


def _capability(name: str) -> tuple[int, int]:
    if not (match := _CAPABILITY.fullmatch(name.lower())):
        raise ValueError(f"--arch takes a compute capability, such as sm_90 or 8.6, not {name!r}.")
    return int(match[1]), int(match[2])


def _cuda_jobs(names: list[str], driver: tuple[int, int]) -> list[KernelJob]:
    capabilities = list(map(_capability, names)) or cuda_toolkit.gpu_capabilities()
    if not capabilities:
        raise ValueError("No GPU was found. Say which to compile for, as in --arch sm_90.")
    for capability in capabilities:
        cuda_toolkit.check_gpu("the target", capability)
    jobs = [cuda_toolkit.job_for(kernel, one, driver) for one in dict.fromkeys(capabilities) for kernel in CUDA_KERNELS]
    return [KernelJob(job.rule, job.target) for job in jobs]  # the full builds, which serve every env


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Compile the kernels that are neither in the wheel nor in the cache, and return their counts."""
    started, folder = time.perf_counter(), cache.directories()[1]
    names = [name for given in args.arch or () for name in re.split(r"[,; ]+", given.strip())]
    if check_choice("device", args.device.partition(":")[0], ("cpu", "cuda")) == "cpu":
        driver, jobs = None, _cpu_jobs(names)
    else:
        driver = cuda_toolkit.driver_version() or cuda_toolkit.toolkit_version()
        jobs = _cuda_jobs(names, driver)
    before = [locate(job, driver) for job in jobs]
    if None in before and folder is None:
        raise OSError("There is no folder to cache the kernels in: set VOXELGYM_CACHE_DIR to a writable one.")
    machine_code(jobs, driver)
    if not all(locate(job, driver) for job in jobs):
        raise OSError(f"The kernels could not be written to {folder}.")
    in_wheel = sum(path is not None and path.parent == shipped.FOLDER for path in before)
    return {
        "targets": list(dict.fromkeys(job.target.label for job in jobs)),
        "compiled": before.count(None),
        "in_wheel": in_wheel,
        "cached": len(jobs) - before.count(None) - in_wheel,
        "cache": folder and str(folder),
        "seconds": time.perf_counter() - started,
    }


def show(result: dict[str, Any]) -> None:
    """Print what `run` returned, for people."""
    print(
        f"{', '.join(result['targets'])}: compiled {result['compiled']} kernels in {result['seconds']:.0f} s. "
        f"{result['in_wheel']} came with the wheel, and {result['cached']} were in the cache, {result['cache']}."
    )
