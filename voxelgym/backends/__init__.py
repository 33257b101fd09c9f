"""Where a batch lives and runs. A backend has memory and launches kernels, and knows no rules."""

import re

from voxelgym.backends.base import Backend
from voxelgym.backends.cpu import CpuBackend
from voxelgym.errors import choice_error


def open_backend(device: object, threads: int) -> Backend:
    name = str(device)  # a torch.device will do
    if name == "cpu":
        return CpuBackend(threads)
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", name)):
        raise choice_error("device", device, ("cpu", "cuda", "cuda:N"))
    from voxelgym.backends.cuda import CudaBackend

    return CudaBackend(match[1] and int(match[1]))
