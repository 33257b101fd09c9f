"""Identifies the installed CUDA toolkit, and checks that the GPU and the driver can be used with it.

Nothing here imports numba, so that a start from cached kernels stays quick.
"""

import functools
from contextlib import suppress
from importlib import metadata
from typing import Any

from voxelgym.errors import require

# The oldest compute capability for each major version of CUDA. Teams of lanes that share a warp need the independent
# thread scheduling that came with 7.0, and CUDA 13 no longer compiles for 7.0.
_OLDEST_WITH_CUDA_12, _OLDEST = (7, 0), (7, 5)
_PACKAGES = "numba-cuda", "cuda-core", "nvidia-nvjitlink", "nvidia-nvjitlink-cu12"
_EMPTY_PROGRAM = b"""
target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
!nvvmir.version = !{!0}
!0 = !{i32 %d, i32 %d}
"""
_USE_THE_CPU = 'device="cpu" needs no GPU.'


def require_for_cuda(module: str) -> Any:
    """Imports a module that one of the CUDA extras installs."""
    return require(module, 'device="cuda"', "cuda12] or [cuda13")


def _toolkit_major() -> int:
    return require_for_cuda("cuda.bindings.driver").CUDA_VERSION // 1000


def _driver_version() -> tuple[int, int] | None:
    """Returns the newest CUDA version that the driver supports, as `nvidia-smi` prints it, or None with no driver."""
    driver = require_for_cuda("cuda.bindings.driver")
    try:
        _, version = driver.cuDriverGetVersion()
    except RuntimeError:  # its library was not found
        return None
    return (version // 1000, version % 1000 // 10) if version else None


def _library(name: str) -> Any:
    """Returns the bindings of one of the toolkit's libraries, once the library itself has loaded."""
    bindings = require_for_cuda(f"cuda.bindings.{name}")
    try:
        bindings.version()
    except RuntimeError as error:  # torch installs the bindings without the compiler
        raise ImportError(
            f'device="cuda" needs the CUDA toolkit\'s {name} library, which failed to load '
            f"({str(error).strip().splitlines()[0]}). Install voxelgym with its [cuda{_toolkit_major()}] extra."
        ) from error
    return bindings


@functools.cache
def _empty_ptx(capability: tuple[int, int]) -> str | None:
    """Compiles an empty program with NVVM. Returns None if NVVM does not know the compute capability.

    The PTX's header names NVVM's exact build, whereas nvvmVersion() is the same for CUDA 12 and 13.
    """
    nvvm = _library("nvvm")
    source, program = _EMPTY_PROGRAM % nvvm.ir_version()[:2], nvvm.create_program()
    try:
        nvvm.add_module_to_program(program, source, len(source), "empty")
        nvvm.compile_program(program, 1, ["-arch=compute_{}{}".format(*capability)])
        ptx = bytearray(nvvm.get_compiled_result_size(program))
        nvvm.get_compiled_result(program, ptx)
    except nvvm.nvvmError as error:
        if error.status == nvvm.Result.ERROR_INVALID_OPTION:
            return None
        raise
    finally:
        nvvm.destroy_program(program)
    return ptx.decode()


@functools.cache
def compiler_versions(capability: tuple[int, int]) -> tuple[object, ...]:
    """Returns what identifies NVVM, the linker and the packages that call them, for the key of the kernel cache."""
    packages = {}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    return _empty_ptx(capability), _library("nvjitlink").version(), packages


def check_gpu(index: int, capability: tuple[int, int]) -> None:
    """Raises RuntimeError if the kernels cannot be compiled for a GPU of this compute capability."""
    toolkit = _toolkit_major()
    found = "cuda:{} has compute capability {}.{}".format(index, *capability)
    if capability < (_OLDEST_WITH_CUDA_12 if toolkit == 12 else _OLDEST):
        raise RuntimeError(
            f"The GPU is too old: {found}. voxelgym needs 7.5 or later (a T4 or an RTX 20 series), "
            f"or 7.0 (a V100) with the [cuda12] extra. {_USE_THE_CPU}"
        )
    if _empty_ptx(capability) is None:
        advice = "Install voxelgym with its [cuda13] extra" if toolkit == 12 else "Upgrade the cuda-toolkit package"
        raise RuntimeError(
            f"The GPU is newer than the installed CUDA {toolkit} toolkit: {found}, which that cannot compile for. "
            f"{advice}. {_USE_THE_CPU}"
        )


def check_driver(torch_cuda: str | None) -> None:
    """Raises RuntimeError if there is a driver, and it is too old for the toolkit or for torch's version of CUDA.

    Only the major version counts: machine code loads on any driver of its toolkit's major version.
    """
    version, needed = _driver_version(), max(_toolkit_major(), int((torch_cuda or "0").partition(".")[0]))
    if version and version[0] < needed:
        other = ", or install the [cuda12] extra and a CUDA 12 build of torch" * (version[0] == 12)
        raise RuntimeError(
            f"The NVIDIA driver is too old: it supports CUDA {version[0]}.{version[1]}, and the installed packages "
            f"are for CUDA {needed}. Update the driver{other}. {_USE_THE_CPU}"
        )
