"""The processes of one run, as torchrun starts them. Each has its own worlds, and they average their gradients."""

import os
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed

from voxelgym import VoxelVectorEnv
from voxelgym.host.cores import usable_cores


def _best_device() -> str:
    if not torch.cuda.is_available():
        return "cpu"
    try:
        VoxelVectorEnv("Gather", device="cuda").close()
    except ImportError as error:
        warnings.warn(f"Training on the CPU. {error}", stacklevel=1)
        return "cpu"
    return "cuda"


class Ranks:
    """Without torchrun there is one, and nothing is sent."""

    def __init__(self) -> None:
        self.index, self.count = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if "OMP_NUM_THREADS" not in os.environ and torch.get_num_threads() > usable_cores():
            torch.set_num_threads(usable_cores())  # torch's own default ignores a container's CPU quota
        self.leads = self.index == 0  # it alone reads and writes the run's folder
        self._joins = self.count > 1 and not distributed.is_initialized()
        if self._joins:
            distributed.init_process_group(
                "cpu:gloo,cuda:nccl" if distributed.is_nccl_available() and torch.cuda.is_available() else "gloo"
            )

    def own_device(self, wanted: str) -> str:
        device = _best_device() if wanted.lower() == "auto" else wanted.lower()
        return f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if device == "cuda" and self.count > 1 else device

    def total(self, tensor: Tensor) -> Tensor:
        """In place."""
        if self.count > 1:
            distributed.all_reduce(tensor)
        return tensor

    def from_leader(self, read: Callable[[], bytes]) -> bytes:
        """What the leader reads, on every rank: the others may be on machines that do not have the folder."""
        data = read() if self.leads else b""
        if self.count == 1:
            return data
        size = int(self.total(torch.tensor(len(data))))
        shared: Any = torch.frombuffer(bytearray(data.ljust(size + 1, b"\0")), dtype=torch.uint8)
        distributed.broadcast(shared, 0)
        return bytes(shared.numpy()[:size])

    def close(self) -> None:
        if self._joins:
            distributed.destroy_process_group()
