"""Builds a wheel that holds the compiled kernels. `make wheel` runs this with the CUDA 12 toolkit.

The kernels go into a copy of the source, so the checkout never holds any.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from voxelgym.backends.launch_shapes import SHAPES
from voxelgym.jit import cuda, shipped
from voxelgym.jit.build import machine_code
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.targets import PTX_CAPABILITY, X86_LEVELS, X86_LINUX, Cpu
from voxelgym.kernels import CPU_KERNELS
from voxelgym.sensors.camera.draw import draw_figures, draw_frames

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = "voxelgym", "envs", "agents", "configs"
FILES = "pyproject.toml", "README.md", "LICENSE"
LEAN_KERNELS = draw_figures, draw_frames  # the optional rules slow these down even in worlds that do not reach them


def with_lean_builds(jobs: list[KernelJob]) -> list[KernelJob]:
    """Return these jobs, and those of the lean builds of LEAN_KERNELS."""
    return jobs + [KernelJob(job.rule, job.target, lean=True) for job in jobs if job.rule in LEAN_KERNELS]


def compile_kernels(capabilities: list[tuple[int, int]]) -> dict[KernelJob, bytes]:
    """Return the code of every kernel for each level of x86-64, and for these GPUs, with PTX if there are any."""
    cpu_jobs = [KernelJob(kernel, Cpu(X86_LINUX, level)) for level in X86_LEVELS for kernel in CPU_KERNELS]
    gpus = [(capability, False) for capability in capabilities] + [(PTX_CAPABILITY, True)] * bool(capabilities)
    gpu_jobs = [
        KernelJob(kernel, shape.target(capability, ptx)) for capability, ptx in gpus for kernel, shape in SHAPES.items()
    ]
    return machine_code(with_lean_builds(cpu_jobs), exact=True) | machine_code(with_lean_builds(gpu_jobs), exact=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder for the wheel")
    parser.add_argument("--arch", type=int, nargs="*", help="only these GPUs, such as 90; or none")
    args = parser.parse_args()
    capabilities = list(shipped.CAPABILITIES) if args.arch is None else [divmod(arch, 10) for arch in args.arch]
    code, out = compile_kernels(capabilities), args.out.resolve()
    with tempfile.TemporaryDirectory() as folder:
        for name in FOLDERS:
            shutil.copytree(ROOT / name, Path(folder, name), ignore=shutil.ignore_patterns("__pycache__", "prebuilt"))
        for name in FILES:
            shutil.copy(ROOT / name, folder)
        toolkit = cuda.tool_versions()[1] if capabilities else None
        shipped.write_folder(Path(folder, "voxelgym/jit", shipped.FOLDER.name), code, toolkit)
        program = "import sys; from setuptools import build_meta; print(build_meta.build_wheel(sys.argv[1]))"
        built = subprocess.run([sys.executable, "-c", program, out], cwd=folder, check=True, stdout=subprocess.PIPE)
    print(out / built.stdout.decode().splitlines()[-1])


if __name__ == "__main__":
    main()
