"""The CPU backend: NumPy memory, and kernels that run without the GIL on a pool of threads."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.backends.base import Backend, Kernel
from voxelgym.jit import native
from voxelgym.jit.structs import array_at
from voxelgym.state.shard import Shard

MOST_THREADS = 1024
_SHARDS_PER_THREAD = 2  # so that a thread that meets a reset is not the one that all wait for


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own pool. It starts threads only as they are needed."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="voxelgym")


class CpuBackend(Backend):
    device = "cpu"
    on_host = True
    teams = 1

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
        return np.zeros(shape, dtype)

    def address(self, tensor: np.ndarray) -> int:
        return tensor.ctypes.data

    def assign(self, tensor: np.ndarray, values: Any) -> None:
        tensor[...] = values

    def copy(self, tensor: np.ndarray) -> np.ndarray:
        return tensor.copy()

    def to_numpy(self, tensor: np.ndarray) -> np.ndarray:
        return tensor

    def flatten(self, tensors: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([tensor.reshape(len(tensor), -1) for tensor in tensors], axis=1, dtype=np.float32)

    def read(self, address: int, size: int) -> bytes:
        return ctypes.string_at(address, size)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(address, data, len(data))

    @contextmanager
    def editing(self, address: int, dtype: np.dtype, count: int) -> Iterator[np.ndarray]:
        yield array_at(address, dtype, count)

    def shard_count(self, worlds: int) -> int:
        return 1 if self.threads == 1 else min(worlds, self.threads * _SHARDS_PER_THREAD)

    def launcher(self, shards: Sequence[Shard], kernels: Sequence[Kernel]) -> Callable[[], None]:
        compiled = [native.load(kernel) for kernel in kernels]
        helpers = min(self.threads, len(shards)) - 1

        def work(queue: Iterator[Shard]) -> None:
            for shard in queue:
                for kernel in compiled:
                    kernel(shard)

        def launch_on_threads() -> None:
            queue = iter(shards)
            futures = [_pool(os.getpid()).submit(work, queue) for _ in range(helpers)]
            try:
                work(queue)
            finally:  # even after Ctrl-C, no kernel may outlive the memory that it writes
                wait(futures)
            for future in futures:
                future.result()

        return launch_on_threads if helpers else lambda: work(iter(shards))
