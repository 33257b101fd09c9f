"""The CPU backend: NumPy memory, and kernels that run without the GIL on a pool of threads."""

import ctypes
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.backends.base import Backend, Kernel, Plan, kernels_of
from voxelgym.backends.flattening import can_flatten, flatten_in_parallel
from voxelgym.backends.thread_pool import ThreadPool, address_of, lone_job, native_call, run_worker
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
_LARGE_COPY_BYTES = 1 << 17  # an array of this size or more is copied by all threads
_SHARED_COPY_BYTES = 1 << 15  # and with it, so is one of this size
_MEMMOVE = address_of(ctypes.memmove)


class CpuBackend(Backend):
    """Stores worlds in NumPy arrays, and runs their shards on up to `threads` threads."""

    device = "cpu"
    on_host = True
    has_idle_threads = False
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
        """Return a copy of each array. If any is large, each thread copies the rows that are in its CPU cache."""
        if not (pool := self._pool_to_copy(tensors.values())):
            return {name: tensor.copy() for name, tensor in tensors.items()}
        result, calls = {}, []
        for name, tensor in tensors.items():
            parallel = tensor.nbytes >= _SHARED_COPY_BYTES and tensor.flags.c_contiguous
            result[name] = np.empty_like(tensor) if parallel else tensor.copy()
            if parallel:
                target, source = result[name].ctypes.data, tensor.ctypes.data
                size, left = divmod(tensor.nbytes, pool.threads)
                calls.append(native_call(_MEMMOVE, (target, source, size + left), (size, size, 0)))  # they may overlap
        if calls:
            pool.run(b"".join(calls), False, jobs=pool.threads)
        return result

    def _pool_to_copy(self, tensors: Iterable[np.ndarray]) -> ThreadPool | None:
        """Return the thread pool if it has several threads, and one of the arrays is worth a round of theirs."""
        pool = self._pool
        return pool if pool and pool.threads > 1 and any(one.nbytes >= _LARGE_COPY_BYTES for one in tensors) else None

    def to_numpy(self, tensor: np.ndarray) -> np.ndarray:
        return tensor

    def flatten(self, tensors: Sequence[np.ndarray]) -> np.ndarray:
        if (pool := self._pool_to_copy(tensors)) and can_flatten(tensors):
            return flatten_in_parallel(pool, tensors)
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
            launch = lone_job(calls) if len(shards) == 1 else functools.partial(pool.run, calls, True, ended)
            launch.arguments = arguments  # type: ignore[attr-defined]  # `calls` holds only their address
            return launch

        return list(map(launcher, plans))


def _interpret(shards: Sequence[Shard], kernels: Sequence[Kernel]) -> None:
    """Run the kernels as plain Python, for NUMBA_DISABLE_JIT=1."""
    for shard in shards:
        for kernel in kernels:
            kernel(shard)
