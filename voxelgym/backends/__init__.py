"""Backends: where a batch is stored and run. A backend allocates memory and launches kernels, and has no game rules.

`base` is the interface. `cpu` implements it with `thread_pool` and `flattening`. `cuda_driver` launches kernels on a
GPU, with `launch_shapes` (grid and block sizes) and `cuda_toolkit` (checks of the GPU and its driver). `cuda` completes
it with torch's tensors and stream, and `cuda_raw` with plain device memory, for JAX.
"""

import re

from voxelgym.backends.base import Backend
from voxelgym.backends.cpu import CpuBackend
from voxelgym.errors import choice_error


def open_backend(device: object, threads: int) -> Backend:
    """Return the backend for "cpu", "cuda" or "cuda:N". Only the CPU uses `threads`."""
    name = str(device)  # a torch.device will do
    if name == "cpu":
        return CpuBackend(threads)
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", name)):
        raise choice_error("device", device, ("cpu", "cuda", "cuda:N"))
    from voxelgym.backends.cuda import CudaBackend

    return CudaBackend(match[1] and int(match[1]))
