"""The `Backend` interface, which the CPU and CUDA backends implement."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.jit import Struct
from voxelgym.state.shard import Shard

Kernel = Callable[[Any], None]  # it takes one struct, which for those of a plan is a Shard
Plan = Sequence[Kernel | Sequence[Sequence[Kernel]]]  # each stage is a kernel, or chains that may run concurrently
Tensor = Any  # a NumPy array on the CPU, and a torch tensor on CUDA


def kernels_of(plan: Plan) -> list[Kernel]:
    """Flatten a plan into a list of its kernels, in an order in which they can run one at a time."""
    return [kernel for stage in plan for chain in ([[stage]] if callable(stage) else stage) for kernel in chain]


class Backend(ABC):
    """Allocates and copies memory on one device, and launches kernels there."""

    device: str
    threads: int
    on_host: bool  # Python can read its memory in place
    has_idle_threads: bool = True  # most wait for the slowest world, so it pays to share out its work, and add to it
    teams: int  # the most teams (groups of threads) that run one kernel at once

    @abstractmethod
    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> Tensor:
        """Allocate a tensor of zeros."""

    @abstractmethod
    def free_memory(self) -> float:
        """Return the bytes that can still be allocated."""

    @abstractmethod
    def address(self, tensor: Tensor) -> int:
        """Return the address of a tensor's first element, as kernels see it."""

    @abstractmethod
    def assign(self, tensor: Tensor, values: Any) -> None:
        """Copy values into a tensor, with broadcasting."""

    @abstractmethod
    def copy(self, tensor: Tensor) -> Tensor:
        """Return a copy of a tensor, on the same device."""

    @abstractmethod
    def to_numpy(self, tensor: Tensor) -> np.ndarray:
        """Return a tensor as a NumPy array: the tensor itself on the CPU, and a copy, after waiting, from a GPU."""

    @abstractmethod
    def flatten(self, tensors: Sequence[Tensor]) -> Tensor:
        """Flatten all axes but the first of each tensor, and concatenate them as float32."""

    @abstractmethod
    def read(self, address: int, size: int) -> bytes:
        """Return `size` bytes of the backend's memory."""

    @abstractmethod
    def write(self, address: int, data: bytes) -> None:
        """Write bytes to the backend's memory."""

    @abstractmethod
    def shard_count(self, worlds: int) -> int:
        """Return how many shards to split a batch of this many worlds into."""

    @abstractmethod
    def launchers(self, shards: Sequence[Shard], plans: Sequence[Plan]) -> list[Callable[[], None]]:
        """Return a function for each plan, which runs it over every shard. They share one copy of the shard structs."""

    @abstractmethod
    def run(self, kernels: Sequence[Kernel], argument: Struct) -> None:
        """Run kernels in turn on an argument that is not a shard. A GPU gets a copy of it, and is not waited for."""

    def send(self, array: np.ndarray) -> Tensor:
        """Return an array as a contiguous tensor, which on the CPU may be itself. A GPU need not be waited for."""
        if self.on_host:
            return np.ascontiguousarray(array)
        tensor = self.zeros(array.shape, array.dtype)
        self.assign(tensor, array)
        return tensor

    def argsort(self, tensor: Tensor) -> Tensor:
        """Return the int64 indices that sort a tensor of one axis, with equal values kept in order."""
        return self.send(np.argsort(self.to_numpy(tensor), kind="stable").astype(np.int64, copy=False))

    def is_capturing(self) -> bool:
        """Return whether work would now be recorded in a user's CUDA graph, and not run."""
        return False

    def release_memory(self) -> None:  # noqa: B027
        """Return to the system the memory that the allocator holds for tensors that are gone."""

    @abstractmethod
    def prepare(self, kernels: Sequence[Kernel]) -> None:
        """Load kernels ahead of their use, so that those which must be compiled are compiled together."""

    def launcher(self, shards: Sequence[Shard], plan: Plan) -> Callable[[], None]:
        """Return a function that runs one plan over every shard."""
        return self.launchers(shards, [plan])[0]

    def copies(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return a copy of each tensor, by name."""
        return {name: self.copy(tensor) for name, tensor in tensors.items()}

    def teams_of_each(self, shards: int) -> int:
        """Return the number of teams that each of this many shards may use, rounded up."""
        return -(-self.teams // shards)

    def holds(self, value: Any) -> bool:
        """Return whether a value is in GPU memory, where the host cannot read it without waiting."""
        return False

    def share(self, array: np.ndarray) -> Tensor:
        """Make an array readable by kernels: return it as it is on the CPU, and upload a copy to a GPU."""
        return array if self.on_host else self.upload(array.tobytes())

    def upload(self, data: bytes) -> Tensor:
        """Return a new uint8 tensor that holds these bytes."""
        tensor = self.zeros([len(data)], np.uint8)
        self.write(self.address(tensor), data)
        return tensor

    @contextmanager
    def editing(self, address: int, dtype: np.dtype, count: int) -> Iterator[np.ndarray]:
        """Yield part of the backend's memory as a NumPy array, and write back the changes made to it."""
        data = bytearray(self.read(address, count * dtype.itemsize))
        yield np.frombuffer(data, dtype)
        self.write(address, bytes(data))
