"""A mock CUDA driver, whose memory is the host's and whose kernels are the CPU's. It needs a process of its own."""

import collections
import ctypes
from contextlib import nullcontext

import numpy as np
from cuda.bindings import driver as real

from voxelgym.backends import cuda_driver, cuda_raw
from voxelgym.jax import batch, env
from voxelgym.jax.transfers import CudaTransfers, HostTransfers
from voxelgym.jit import native
from voxelgym.state.shard import Shard


class MockDriver:
    """It does all work at once, and counts the calls. A function that it lacks succeeds, and returns 1."""

    def __init__(self):
        self.memory, self.calls, self._captured = {}, collections.Counter(), None

    def __getattr__(self, name):
        if not name.startswith("cu"):
            return getattr(real, name)

        def call(*arguments):
            assert hasattr(real, name)
            self.calls[name] += 1
            result = vars(MockDriver).get(f"_{name}", lambda *_: 1)(self, *arguments)
            return real.CUresult.CUDA_SUCCESS, result

        return call

    def _cuMemAlloc(self, size):
        memory = np.full(size, 0xAB, np.uint8)
        self.memory[memory.ctypes.data] = memory
        return memory.ctypes.data

    def _cuMemFree(self, address):
        del self.memory[address]

    def _cuMemcpyAsync(self, target, source, size, stream):
        ctypes.memmove(target, source, size)

    def _cuMemsetD8Async(self, address, value, size, stream):
        ctypes.memset(address, value, size)

    def _cuMemGetInfo(self):
        return 2**34

    def _cuStreamBeginCapture(self, stream, mode):
        self._captured = []

    def _cuLaunchKernel(self, kernel, *rest):
        self._captured.append((kernel, Shard.from_address(rest[-2][0][0])))

    def _cuGraphInstantiate(self, graph, flags):
        return self._captured

    def _cuGraphLaunch(self, graph, stream):
        for kernel, shard in graph:
            kernel(shard)

    _cuMemAllocHost, _cuMemFreeHost = _cuMemAlloc, _cuMemFree
    _cuMemcpyDtoHAsync = _cuMemcpyHtoDAsync = _cuMemcpyAsync


def _prepare(backend, kernels):
    native.prepare(kernels)
    cuda_driver._FUNCTIONS.update({(kernel, 0): native.load(kernel) for kernel in kernels})


def install():
    """Make JAX envs on the CPU use the torch-free CUDA backend, with a shard for each world. Returns the driver."""
    cuda_driver.driver = cuda_raw.driver = MockDriver()
    cuda_driver._WORLDS_PER_SHARD, cuda_driver.DriverBackend.prepare = 1, _prepare
    cuda_raw.check_driver, cuda_raw.gpu_capabilities = lambda _: None, lambda: [(9, 0)]
    env.opened_backend, batch.check_device = lambda *_: nullcontext(cuda_raw.RawCudaBackend(0)), lambda *_: None
    CudaTransfers.address_of, CudaTransfers.during = (
        HostTransfers.address_of,
        lambda self, _: self._backend.on_stream(3),
    )
    return cuda_raw.driver
