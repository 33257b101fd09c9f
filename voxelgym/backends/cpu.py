"""The CPU backend: NumPy memory, and kernels that run without the GIL on a pool of threads."""

import ctypes
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.backends.base import Backend, Kernel, Plan, kernels_of
from voxelgym.backends.thread_pool import ThreadPool, address_of, native_call, run_worker
from voxelgym.host.cores import usable_cores
from voxelgym.host.memory import free_host_memory
from voxelgym.jit import Struct, native
from voxelgym.jit.language import CACHE_LINE
from voxelgym.jit.settings import INTERPRET
from voxelgym.jit.structs import array_at
from voxelgym.state.shard import Shard

__all__ = ["CpuBackend", "usable_cores"]

_SHARDS_PER_THREAD = 4  # balances the load when one shard is slow, as on a reset
_WORLDS_PER_SHARD = 16  # few enough to stay in the CPU cache from the first kernel of a step to the last
_PARALLEL_COPY_BYTES = 1 << 17  # arrays of this size or more are copied by all threads
_MEMMOVE = address_of(ctypes.memmove)


class CpuBackend(Backend):
    """Stores worlds in NumPy arrays, and runs their shards on up to `threads` threads."""

    device = "cpu"
    on_host = True
    teams = 1

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool: ThreadPool | None = None

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
        """Allocate zeros that are aligned to a cache line, so that the rows of a section are too."""
        memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
        return np.ndarray(tuple(shape), dtype, memory.data, -memory.ctypes.data % CACHE_LINE)

    def free_memory(self) -> float:
        return free_host_memory()

    def address(self, tensor: np.ndarray) -> int:
        return tensor.ctypes.data

    def assign(self, tensor: np.ndarray, values: Any) -> None:
        tensor[...] = values

    def copy(self, tensor: np.ndarray) -> np.ndarray:
        return tensor.copy()

    def copies(self, tensors: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return a copy of each array. The large ones are copied in parallel, in one run of the thread pool."""
        if self.threads == 1 or not self._pool:
            return super().copies(tensors)
        result, calls = {}, []
        for name, tensor in tensors.items():
            parallel, size = tensor.nbytes >= _PARALLEL_COPY_BYTES, tensor.nbytes // self._pool.jobs
            result[name] = np.empty_like(tensor) if parallel else tensor.copy()
            if parallel:
                target, source, done = result[name].ctypes.data, tensor.ctypes.data, size * self._pool.jobs
                calls.append(native_call(_MEMMOVE, (target, source, size), (size, size, 0)))
                ctypes.memmove(target + done, source + done, tensor.nbytes - done)
        if calls:
            self._pool.run(b"".join(calls), False)
        return result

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
        least = 1 if self.threads == 1 else self.threads * _SHARDS_PER_THREAD
        return min(worlds, max(least, worlds // _WORLDS_PER_SHARD))

    def prepare(self, kernels: Sequence[Kernel]) -> None:
        native.prepare([*kernels, run_worker])

    def run(self, kernels: Sequence[Kernel], argument: Struct) -> None:
        for kernel in kernels:
            native.load(kernel)(argument)

    def launchers(self, shards: Sequence[Shard], plans: Sequence[Plan]) -> list[Callable[[], None]]:
        if INTERPRET:
            return [functools.partial(_interpret, shards, kernels_of(plan)) for plan in plans]
        pool = self._pool = self._pool or ThreadPool(self.threads, len(shards))
        arguments = (Shard * len(shards))(*shards)
        ended = shards[0].ended.address, len(shards[0].ended)  # a restart takes as long as a hundred steps

        def launcher(plan: Plan) -> Callable[[], None]:
            first, step = (0, 0, ctypes.addressof(arguments)), (0, 0, ctypes.sizeof(Shard))
            calls = b"".join(native_call(native.address(kernel), first, step) for kernel in kernels_of(plan))
            launch = functools.partial(pool.run, calls, True, ended)
            launch.arguments = arguments  # type: ignore[attr-defined]  # `calls` holds only their address
            return launch

        return list(map(launcher, plans))


def _interpret(shards: Sequence[Shard], kernels: Sequence[Kernel]) -> None:
    """Run the kernels as plain Python, for NUMBA_DISABLE_JIT=1."""
    for shard in shards:
        for kernel in kernels:
            kernel(shard)
