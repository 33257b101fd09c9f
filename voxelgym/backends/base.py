"""What a backend offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.state.shard import Shard

Kernel = Callable[[Shard], None]
Plan = Sequence[Kernel | Sequence[Sequence[Kernel]]]  # each stage is a kernel, or chains that may run side by side
Tensor = Any  # a NumPy array on the CPU, and a torch tensor on CUDA


def kernels_of(plan: Plan) -> list[Kernel]:
    """In an order in which they can run."""
    return [kernel for stage in plan for chain in ([[stage]] if callable(stage) else stage) for kernel in chain]


class Backend(ABC):
    device: str
    threads: int
    on_host: bool  # Python can read its memory in place
    teams: int  # the most teams that run one kernel at once

    @abstractmethod
    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> Tensor: ...

    @abstractmethod
    def free_memory(self) -> float:
        """In bytes."""

    @abstractmethod
    def address(self, tensor: Tensor) -> int: ...

    @abstractmethod
    def assign(self, tensor: Tensor, values: Any) -> None: ...

    @abstractmethod
    def copy(self, tensor: Tensor) -> Tensor: ...

    @abstractmethod
    def to_numpy(self, tensor: Tensor) -> np.ndarray: ...

    @abstractmethod
    def flatten(self, tensors: Sequence[Tensor]) -> Tensor:
        """One row of float32 for each row of the tensors."""

    @abstractmethod
    def read(self, address: int, size: int) -> bytes: ...

    @abstractmethod
    def write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def shard_count(self, worlds: int) -> int: ...

    @abstractmethod
    def launchers(self, shards: Sequence[Shard], plans: Sequence[Plan]) -> list[Callable[[], None]]:
        """For each plan, a call that runs it over every shard. They share one copy of the shards' counters."""

    def release_memory(self) -> None:  # noqa: B027
        """Return to the system the memory that the allocator holds for tensors that are gone."""

    @abstractmethod
    def prepare(self, kernels: Sequence[Kernel]) -> None:
        """Load kernels ahead of their use, so that those which must be compiled are compiled together."""

    def launcher(self, shards: Sequence[Shard], plan: Plan) -> Callable[[], None]:
        return self.launchers(shards, [plan])[0]

    def copies(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {name: self.copy(tensor) for name, tensor in tensors.items()}

    def teams_of_each(self, shards: int) -> int:
        return -(-self.teams // shards)

    def holds(self, value: Any) -> bool:
        """Whether the value is in device memory, where the host cannot check it without waiting."""
        return False

    def share(self, array: np.ndarray) -> Tensor:
        """For kernels to read. The host's memory needs no copy."""
        return array if self.on_host else self.upload(array.tobytes())

    def upload(self, data: bytes) -> Tensor:
        tensor = self.zeros([len(data)], np.uint8)
        self.write(self.address(tensor), data)
        return tensor

    @contextmanager
    def editing(self, address: int, dtype: np.dtype, count: int) -> Iterator[np.ndarray]:
        """Yields part of the backend's memory as an array, and keeps the changes made to it."""
        data = bytearray(self.read(address, count * dtype.itemsize))
        yield np.frombuffer(data, dtype)
        self.write(address, bytes(data))
