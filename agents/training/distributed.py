"""Data-parallel training under torchrun. Each process (rank) has its own worlds, and they average their gradients."""

import os
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed

from voxelgym import VoxelVectorEnv
from voxelgym.host.cores import usable_cores


def _best_device() -> str:
    """Return "cuda" if both torch and voxelgym can use a GPU, and otherwise "cpu"."""
    if not torch.cuda.is_available():
        return "cpu"
    try:
        VoxelVectorEnv("Gather", device="cuda").close()
    except ImportError as error:
        warnings.warn(f"Training on the CPU. {error}", stacklevel=1)
        return "cpu"
    return "cuda"


class Ranks:
    """This process's place among the ranks, and collective operations. Without torchrun there is one rank."""

    def __init__(self) -> None:
        self.index, self.count = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if "OMP_NUM_THREADS" not in os.environ and torch.get_num_threads() > usable_cores():
            torch.set_num_threads(usable_cores())  # torch's own default ignores a container's CPU quota
        self.is_leader = self.index == 0  # it alone reads and writes the run's folder
        self._owns_group = self.count > 1 and not distributed.is_initialized()
        if self._owns_group:
            distributed.init_process_group(
                "cpu:gloo,cuda:nccl" if distributed.is_nccl_available() and torch.cuda.is_available() else "gloo"
            )

    def own_device(self, wanted: str) -> str:
        """Return this rank's device for the `device` setting. With several ranks, "cuda" is the local rank's GPU."""
        device = _best_device() if wanted.lower() == "auto" else wanted.lower()
        return f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if device == "cuda" and self.count > 1 else device

    def all_reduce_sum(self, tensor: Tensor) -> Tensor:
        """Sum a tensor over all ranks, in place, and return it."""
        if self.count > 1:
            distributed.all_reduce(tensor)
        return tensor

    def broadcast(self, read: Callable[[], bytes]) -> bytes:
        """Call `read` on rank 0 only, and return its result on every rank. Other machines may not have the files."""
        data = read() if self.is_leader else b""
        if self.count == 1:
            return data
        size = int(self.all_reduce_sum(torch.tensor(len(data))))
        shared: Any = torch.frombuffer(bytearray(data.ljust(size + 1, b"\0")), dtype=torch.uint8)
        distributed.broadcast(shared, 0)
        return bytes(shared.numpy()[:size])

    def close(self) -> None:
        """Destroy the process group, if this object made it."""
        if self._owns_group:
            distributed.destroy_process_group()
