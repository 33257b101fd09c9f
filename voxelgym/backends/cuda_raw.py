"""A CUDA backend with no array library: plain device memory, and work on whichever stream the caller lends it."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.backends.cuda_driver import DriverBackend, checked, driver, new_event, order_streams
from voxelgym.backends.cuda_toolkit import check_driver, check_gpu, gpu_capabilities

_LEFT_FREE = 2 << 30  # bytes that a lender's memory spares the driver, for graphs, kernels' stacks and growing pools
_SMALLEST_LOAN = 1 << 24  # bytes


@dataclass(eq=False)
class DeviceArray:
    """A contiguous array in a GPU's memory. It has no arithmetic: the only operation is `array[...] = values`."""

    backend: "RawCudaBackend"
    shape: tuple[int, ...]
    dtype: np.dtype
    address: int = 0
    loan: object = None  # the lender's owner of the memory, if it is not the driver's

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __setitem__(self, whole: EllipsisType, values: Any) -> None:
        if whole is not ...:
            raise TypeError(f"A DeviceArray is assigned as a whole, and not at {whole!r}.")
        self.backend.assign(self, values)


class RawCudaBackend(DriverBackend):
    """Runs worlds on the GPU with this index, on a stream of its own until `on_stream` gives it another."""

    def __init__(self, index: int) -> None:
        check_driver(None)
        if index >= len(capabilities := gpu_capabilities()):
            raise RuntimeError(f'CUDA is not available: the driver finds no cuda:{index}. Use device="cpu".')
        check_gpu(f"cuda:{index}", capabilities[index])
        super().__init__(index, capabilities[index])
        self._lend: Callable[[int], tuple[int, object] | None] | None = None
        self._lendable = 0
        self._handle = 0
        with self._stream():
            own = checked(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING.value))
            self._handle, self._mark = int(own), new_event()
        self._release_with(self, functools.partial(driver.cuStreamDestroy, own))
        self._release_with(self, functools.partial(driver.cuEventDestroy, self._mark))

    def _current_stream(self) -> int:
        return self._handle

    @contextmanager
    def on_stream(self, handle: int) -> Iterator[None]:
        """Move to a stream, after all earlier work, and stay there. The block may call `copy_bytes` and `mark`."""
        with self._stream() as earlier:
            if handle != earlier:
                order_streams(earlier, handle)
                self._handle = handle
            yield

    def copy_bytes(self, target: int, source: int, size: int) -> None:
        """Queue a copy between addresses of the device or of pinned memory."""
        checked(driver.cuMemcpyAsync(target, source, size, self._handle))

    def mark(self) -> None:
        """Note the present end of the stream, for `wait_for_mark`."""
        checked(driver.cuEventRecord(self._mark, self._handle))

    def wait_for_mark(self) -> None:
        """Wait until the GPU has reached the mark. It goes on meanwhile with whatever was queued after that."""
        checked(driver.cuEventSynchronize(self._mark))

    def pinned(self, size: int) -> int:
        """Return the address of new page-locked host memory, which lasts as long as the backend."""
        with self._stream():
            address = int(checked(driver.cuMemAllocHost(size)))
        self._release_with(self, functools.partial(driver.cuMemFreeHost, address))
        return address

    @contextmanager
    def borrowing(self, lend: Callable[[int], tuple[int, object] | None], lendable: int) -> Iterator[None]:
        """In the block, take large arrays from another allocator once the driver is short of memory.

        Args:
            lend: Given a size, returns the address of that many zero bytes and their owner, or None.
            lendable: The bytes that it holds and does not use.
        """
        self._lend, self._lendable = lend, lendable
        try:
            yield
        finally:
            self._lend, self._lendable = None, 0

    def _driver_memory(self) -> int:
        with self._stream():
            result = driver.cuMemGetInfo()
        checked(result)
        return int(result[1])

    def free_memory(self) -> float:
        return self._driver_memory() + self._lendable

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> DeviceArray:
        array = DeviceArray(self, tuple(map(int, shape)), np.dtype(dtype))
        size = array.nbytes
        if self._lend and size >= _SMALLEST_LOAN and self._driver_memory() - size < _LEFT_FREE:
            if loan := self._lend(size):
                array.address, array.loan = loan
                self._lendable -= size
                return array
        if size:
            with self._stream():
                result = driver.cuMemAlloc(size)
            if result[0] == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
                raise MemoryError(
                    f"{self.device} has no room for {size / 1e6:,.0f} MB more. Use fewer worlds, or leave them more "
                    "memory: under JAX, set XLA_PYTHON_CLIENT_PREALLOCATE=false."
                )
            array.address = int(checked(result))
            self._release_with(array, functools.partial(self._free, array.address))
            self.assign(array, 0)
        return array

    def _free(self, address: int) -> None:
        driver.cuStreamSynchronize(self._handle)  # kernels may still be using it
        driver.cuMemFree(address)

    def address(self, tensor: DeviceArray) -> int:
        return tensor.address

    def assign(self, tensor: DeviceArray, values: Any) -> None:
        """Copy values into an array. Only zeroing it, or copying one of its own kind, does not wait for the GPU."""
        if not tensor.nbytes:
            return
        if isinstance(values, int) and values == 0:
            with self._stream() as stream:
                checked(driver.cuMemsetD8Async(tensor.address, 0, tensor.nbytes, stream))
        elif self.holds(values) and (values.shape, values.dtype) == (tensor.shape, tensor.dtype):
            with self._stream():
                self.copy_bytes(tensor.address, values.address, tensor.nbytes)
        else:
            host = np.empty(tensor.shape, tensor.dtype)
            host[...] = self.to_numpy(values) if self.holds(values) else values
            self.write(tensor.address, host.tobytes())

    def holds(self, value: Any) -> bool:
        return isinstance(value, DeviceArray)

    def copy(self, tensor: DeviceArray) -> DeviceArray:
        result = self.zeros(tensor.shape, tensor.dtype)
        self.assign(result, tensor)
        return result

    def to_numpy(self, tensor: DeviceArray) -> np.ndarray:
        return np.ndarray(tensor.shape, tensor.dtype, bytearray(self.read(tensor.address, tensor.nbytes)))

    def flatten(self, tensors: Sequence[DeviceArray]) -> DeviceArray:
        rows = [self.to_numpy(tensor).reshape(len(tensor), -1) for tensor in tensors]
        return self.send(np.concatenate(rows, axis=1, dtype=np.float32))
