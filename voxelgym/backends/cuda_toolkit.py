"""Checks that a GPU, its driver and the installed CUDA toolkit can work together, and picks the code for that GPU.

Nothing here needs torch, and only `gpu_capabilities` needs a GPU.
"""

from typing import Any

from voxelgym.backends.base import Kernel
from voxelgym.backends.launch_shapes import shape_of
from voxelgym.errors import require
from voxelgym.jit import cuda, shipped
from voxelgym.jit.jobs import KernelJob
from voxelgym.jit.targets import PTX_CAPABILITY

# Teams of lanes that share a warp need the independent thread scheduling that came with compute capability 7.0.
_OLDEST_WITH_CUDA_12 = (7, 0)
_USE_THE_CPU = 'device="cpu" needs no GPU.'


def require_for_cuda(module: str) -> Any:
    """Import a module that one of the CUDA extras installs."""
    return require(module, 'device="cuda"', "cuda12] or [cuda13")


def _split(version: int) -> tuple[int, int]:
    return version // 1000, version % 1000 // 10


def toolkit_version() -> tuple[int, int]:
    """Return the CUDA version that the installed bindings are for."""
    return _split(require_for_cuda("cuda.bindings.driver").CUDA_VERSION)


def driver_version() -> tuple[int, int] | None:
    """Return the newest CUDA version that the driver supports, as `nvidia-smi` prints it, or None with no driver."""
    driver = require_for_cuda("cuda.bindings.driver")
    try:
        _, version = driver.cuDriverGetVersion()
    except RuntimeError:  # its library was not found
        return None
    return _split(version) if version else None


def gpu_capabilities() -> list[tuple[int, int]]:
    """Return the compute capability of each of the machine's GPUs."""
    driver = require_for_cuda("cuda.bindings.driver")
    if not driver_version() or driver.cuInit(0)[0] != driver.CUresult.CUDA_SUCCESS:
        return []
    major = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
    minor = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
    devices = [driver.cuDeviceGet(index)[1] for index in range(driver.cuDeviceGetCount()[1])]
    return [(driver.cuDeviceGetAttribute(major, one)[1], driver.cuDeviceGetAttribute(minor, one)[1]) for one in devices]


def check_gpu(name: str, capability: tuple[int, int]) -> None:
    """Raise RuntimeError if a GPU of this compute capability is too old."""
    if capability < (_OLDEST_WITH_CUDA_12 if toolkit_version()[0] == 12 else PTX_CAPABILITY):
        raise RuntimeError(
            "The GPU is too old: {} has compute capability {}.{}. ".format(name, *capability)
            + f"voxelgym needs 7.5 or later (a T4 or an RTX 20 series), or 7.0 (a V100) with the [cuda12] extra. "
            f"{_USE_THE_CPU}"
        )


def check_driver(torch_cuda: str | None) -> None:
    """Raise RuntimeError if there is a driver, and it is too old for the toolkit or for torch's version of CUDA.

    Only the major version counts: machine code loads on any driver of its toolkit's major version.
    """
    version, needed = driver_version(), max(toolkit_version()[0], int((torch_cuda or "0").partition(".")[0]))
    if version and version[0] < needed:
        other = ", or install the [cuda12] extra and a CUDA 12 build of torch" * (version[0] == 12)
        raise RuntimeError(
            f"The NVIDIA driver is too old: it supports CUDA {version[0]}.{version[1]}, and the installed packages "
            f"are for CUDA {needed}. Update the driver{other}. {_USE_THE_CPU}"
        )


def job_for(kernel: Kernel, capability: tuple[int, int], driver: tuple[int, int] | None) -> KernelJob:
    """Return the job that gives a kernel's code for a GPU.

    For a GPU that is newer than the toolkit, that is PTX, which the driver then compiles.
    """
    target = shape_of(kernel).target(capability)
    in_wheel = any(path.is_file() for path in shipped.candidates(KernelJob(kernel, target), driver))
    return KernelJob.needed(kernel, target if in_wheel or cuda.can_assemble(capability) else target.as_ptx())
