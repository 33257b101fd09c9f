"""The kernels that a wheel holds, in the folder `prebuilt` beside this file.

Their names hold a hash of their source, so an edited rule finds none and is compiled. `make wheel` writes them.
"""

import functools
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from voxelgym.files import write_bytes
from voxelgym.jit.cache import write_entry
from voxelgym.jit.dependencies import digest, portable_hash
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.targets import Cpu, Gpu, general_cpus

FOLDER = Path(__file__).with_name("prebuilt")
FORMAT = 1
# A cubin runs on the GPUs of its major capability, from its own minor one up.
CAPABILITIES = (7, 5), (8, 0), (9, 0), (10, 0), (12, 0)
_MANIFEST = "manifest.json"


@functools.cache
def manifest() -> dict[str, object]:
    """Return what the wheel says of its kernels. It is empty if there are none, or if VOXELGYM_PREBUILT is 0."""
    if os.environ.get("VOXELGYM_PREBUILT") == "0" or not FOLDER.is_dir():
        return {}
    try:
        return dict(json.loads((FOLDER / _MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {"format": FORMAT}  # the CPU's kernels need nothing more


def _name_of(job: KernelJob) -> str:
    return f"{job.rule.__name__}-{job.target.label}-{digest(portable_hash(job.rule), job.target, job.lean)}.bin"


def _targets_for(target: Cpu | Gpu, driver: tuple[int, int] | None) -> list[Cpu] | list[Gpu]:
    if isinstance(target, Cpu):
        return general_cpus(target)
    toolkit = manifest().get("cuda")
    if not (driver and isinstance(toolkit, list) and driver[0] >= toolkit[0] and target.capability >= CAPABILITIES[0]):
        return []
    cubins = [one for one in CAPABILITIES if one[0] == target.capability[0] and one <= target.capability]
    # A driver loads any cubin of its major version, but only PTX that is no newer than itself.
    as_ptx = [target.as_ptx()] * (list(driver) >= toolkit)
    return [replace(target, capability=one, ptx=False) for one in cubins] + as_ptx


def candidates(job: KernelJob, driver: tuple[int, int] | None) -> list[Path]:
    """Return the files that could hold a job's kernel in a form that its target can run, best first.

    Args:
        job: The kernel, and the exact processor.
        driver: For a GPU, the newest CUDA version that its driver supports.
    """
    if not manifest() or portable_hash(job.rule) is None:
        return []
    targets, builds = _targets_for(job.target, driver), dict.fromkeys((job.lean, False))
    return [FOLDER / _name_of(KernelJob(job.rule, target, lean)) for target in targets for lean in builds]


def write_folder(folder: Path, code: Mapping[KernelJob, bytes], toolkit: tuple[int, int] | None) -> None:
    """Write kernels as a wheel holds them. `toolkit` is the CUDA version that made those for GPUs."""
    for job, contents in code.items():
        if portable_hash(job.rule) is None:
            raise RuntimeError(f"The source of {job.rule.__name__} changed while it was compiled. Build it again.")
        write_entry(folder / _name_of(job), contents)
    about = {"format": FORMAT, "cuda": toolkit, "targets": sorted({job.target.label for job in code})}
    write_bytes(folder / _MANIFEST, json.dumps(about).encode())
