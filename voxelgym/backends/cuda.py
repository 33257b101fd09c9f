"""The CUDA backend: stores worlds in torch tensors, and runs each plan of kernels as a CUDA graph on torch's stream."""

import ctypes
import functools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voxelgym.backends.base import Backend, Kernel, Plan, Tensor, kernels_of
from voxelgym.backends.cuda_toolkit import check_driver, check_gpu, driver_version, job_for, require_for_cuda
from voxelgym.backends.launch_shapes import TEAMS_PER_PROCESSOR, shape_of
from voxelgym.jit import Struct
from voxelgym.jit.build import machine_code
from voxelgym.jit.targets import ENTRY
from voxelgym.state.shard import Shard

_WORLDS_PER_SHARD, _MAX_SHARDS = 1024, 4  # while one shard waits for its slowest world, the others go on
_LARGE_COPY = 1 << 21  # bytes
_FUNCTIONS: dict[tuple[Kernel, int], Any] = {}  # the loaded kernels, by the index of their device too
_CAPTURING = threading.Lock()
torch = require_for_cuda("torch")
driver = require_for_cuda("cuda.bindings.driver")


def _checked(result: tuple[Any, ...]) -> Any:
    """Return the value from a driver call's (status, value) result, or raise RuntimeError if the status is an error."""
    if result[0] != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(
            f'CUDA failed with {result[0].name}. `voxelgym doctor` checks the set-up; device="cpu" needs none.'
        )
    return result[-1]


class CudaBackend(Backend):
    """Runs worlds on the GPU with this index, or on torch's current one if `index` is None."""

    on_host = False
    threads = 1

    def __init__(self, index: Any) -> None:
        if not torch.cuda.is_available():
            check_driver(torch.version.cuda)
            reason = (
                "no GPU or driver was found"
                if torch.version.cuda
                else f"torch {torch.__version__} was built without it"
            )
            raise RuntimeError(f'CUDA is not available: {reason}. Use device="cpu", or see `voxelgym doctor`.')
        self._index = torch.cuda.current_device() if index is None else index
        if self._index >= torch.cuda.device_count():
            raise ValueError(
                f"There is no device cuda:{index}: this machine has {torch.cuda.device_count()}, from cuda:0."
            )
        check_gpu(f"cuda:{self._index}", torch.cuda.get_device_capability(self._index))
        check_driver(torch.version.cuda)
        self.device = f"cuda:{self._index}"
        self.teams = TEAMS_PER_PROCESSOR * torch.cuda.get_device_properties(self._index).multi_processor_count
        self._context = _checked(driver.cuDevicePrimaryCtxRetain(_checked(driver.cuDeviceGet(self._index))))

    @contextmanager
    def _stream(self) -> Iterator[int]:
        """Make the device's context current on this thread, and yield the handle of torch's current stream."""
        _checked(driver.cuCtxPushCurrent(self._context))
        try:
            yield torch.cuda.current_stream(self._index).cuda_stream
        finally:
            driver.cuCtxPopCurrent()

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> Tensor:
        with torch.inference_mode(False):  # or later writes, made outside that mode, would be refused
            return torch.zeros(tuple(shape), dtype=getattr(torch, np.dtype(dtype).name), device=self.device)

    def free_memory(self) -> float:
        cached = torch.cuda.memory_reserved(self._index) - torch.cuda.memory_allocated(self._index)
        return torch.cuda.mem_get_info(self._index)[0] + cached

    def is_capturing(self) -> bool:
        return torch.cuda.is_current_stream_capturing()

    def release_memory(self) -> None:
        with _CAPTURING:
            torch.cuda.empty_cache()

    def address(self, tensor: Tensor) -> int:
        return tensor.data_ptr()

    def assign(self, tensor: Tensor, values: Any) -> None:
        tensor.copy_(values if torch.is_tensor(values) else torch.from_numpy(np.array(values)))

    def copy(self, tensor: Tensor) -> Tensor:
        return tensor.clone()

    def copies(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return a copy of each tensor. The small ones share one launch, which costs more than the copying."""
        small = {name: tensor for name, tensor in tensors.items() if 0 < tensor.nbytes < _LARGE_COPY}
        result = {name: torch.empty_like(one) if name in small else one.clone() for name, one in tensors.items()}
        if small:
            torch._foreach_copy_(*([part[name].view(torch.uint8) for name in small] for part in (result, small)))
        return result

    def to_numpy(self, tensor: Tensor) -> np.ndarray:
        return tensor.cpu().numpy()

    def flatten(self, tensors: Sequence[Tensor]) -> Tensor:
        return torch.cat([tensor.flatten(1).float() for tensor in tensors], dim=1)

    def holds(self, value: Any) -> bool:
        return torch.is_tensor(value) and value.is_cuda

    def read(self, address: int, size: int) -> bytes:
        data = np.empty(size, np.uint8)
        if size:
            with self._stream() as stream:
                _checked(driver.cuMemcpyDtoHAsync(data.ctypes.data, address, size, stream))
                _checked(driver.cuStreamSynchronize(stream))
        return data.tobytes()

    def write(self, address: int, data: bytes) -> None:
        if data:
            with self._stream() as stream:
                _checked(
                    driver.cuMemcpyHtoDAsync(address, np.frombuffer(data, np.uint8).ctypes.data, len(data), stream)
                )
                _checked(driver.cuStreamSynchronize(stream))

    def shard_count(self, worlds: int) -> int:
        return min(max(worlds // _WORLDS_PER_SHARD, 1), _MAX_SHARDS)

    def prepare(self, kernels: Sequence[Kernel]) -> None:
        capability, version = torch.cuda.get_device_capability(self._index), driver_version()
        jobs = [job_for(kernel, capability, version) for kernel in kernels if (kernel, self._index) not in _FUNCTIONS]
        for job, code in machine_code(jobs, version).items():
            with self._stream():
                module = _checked(driver.cuModuleLoadData(code))
                _FUNCTIONS[job.rule, self._index] = _checked(driver.cuModuleGetFunction(module, ENTRY.encode()))

    def run(self, kernels: Sequence[Kernel], argument: Struct) -> None:
        self.prepare(kernels)
        copy = self.send(np.frombuffer(bytes(argument), np.uint8))
        parameters = (copy.data_ptr(),), (ctypes.c_int64,)
        with self._stream() as stream:
            for kernel in kernels:
                dimensions = shape_of(kernel).dimensions(Shard(), self.teams)
                _checked(driver.cuLaunchKernel(_FUNCTIONS[kernel, self._index], *dimensions, 0, stream, parameters, 0))

    def send(self, array: np.ndarray) -> Tensor:
        pinned = torch.from_numpy(np.array(array, order="C")).pin_memory()
        return pinned.to(self.device, non_blocking=True)

    def argsort(self, tensor: Tensor) -> Tensor:
        return torch.argsort(tensor.contiguous(), stable=True)

    def launchers(self, shards: Sequence[Shard], plans: Sequence[Plan]) -> list[Callable[[], None]]:
        arguments = [self.upload(bytes(shard)) for shard in shards]
        return [self._graph(shards, arguments, plan) for plan in plans]

    def _graph(self, shards: Sequence[Shard], arguments: Sequence[Tensor], plan: Plan) -> Callable[[], None]:
        """Capture a plan over all shards as a CUDA graph, and return a function that replays it."""
        teams = self.teams_of_each(len(shards))
        self.prepare(kernels_of(plan))
        functions = {kernel: _FUNCTIONS[kernel, self._index] for kernel in kernels_of(plan)}
        with self._stream():
            width = max(1 if callable(stage) else len(stage) for stage in plan) or 1
            streams = [[_side_stream(self._index, (row, at)) for at in range(width)] for row in range(len(shards))]

        def launch(index: int, kernels: Sequence[Kernel]) -> None:
            shard, parameters = shards[index], ((arguments[index].data_ptr(),), (ctypes.c_int64,))
            with self._stream() as stream:
                for kernel in kernels:
                    dimensions = shape_of(kernel).dimensions(shard, teams)
                    _checked(driver.cuLaunchKernel(functions[kernel], *dimensions, 0, stream, parameters, 0))

        def follow_plan(index: int) -> None:
            for stage in filter(None, plan):
                chains = [[stage]] if callable(stage) else stage
                _run_concurrently([functools.partial(launch, index, chain) for chain in chains], streams[index][1:])

        def launch_all() -> None:
            jobs = [functools.partial(follow_plan, index) for index in range(len(shards))]
            _run_concurrently(jobs, [row[0] for row in streams[1:]])

        graph = torch.cuda.CUDAGraph()
        with _CAPTURING, torch.cuda.device(self._index), torch.cuda.stream(streams[0][0]):
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                launch_all()
            finally:
                graph.capture_end()
        # A graph cannot be replayed inside one that a user is capturing.
        return lambda: launch_all() if torch.cuda.is_current_stream_capturing() else graph.replay()


@functools.cache
def _side_stream(device: int, place: tuple[int, ...]) -> Any:
    """Return a private stream. One from torch's pool may be in use by another thread, whose work would be captured."""
    stream = _checked(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING.value))
    return torch.cuda.ExternalStream(int(stream), device)


def _run_concurrently(jobs: Sequence[Callable[[], None]], side_streams: Sequence[Any]) -> None:
    """Run the first job on the current stream and each other on a side stream, and then join the streams."""
    main = torch.cuda.current_stream()
    for side_stream, job in zip(side_streams, jobs[1:], strict=False):
        side_stream.wait_stream(main)
        with torch.cuda.stream(side_stream):
            job()
    jobs[0]()
    for side_stream in side_streams[: len(jobs) - 1]:
        main.wait_stream(side_stream)
