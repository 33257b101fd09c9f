"""The part of a CUDA backend that needs only the driver: loading kernels, launching plans as graphs, and copying bytes.

A subclass supplies the arrays and the stream: `cuda` takes them from torch, and `cuda_raw` needs no array library.
"""

import ctypes
import functools
import threading
import weakref
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from voxelgym.backends.base import Backend, Kernel, Plan, Tensor, kernels_of
from voxelgym.backends.cuda_toolkit import driver_version, job_for, require_for_cuda
from voxelgym.backends.launch_shapes import TEAMS_PER_PROCESSOR, shape_of
from voxelgym.jit import Struct
from voxelgym.jit.build import machine_code
from voxelgym.jit.optional_rules import are_optional_rules_needed
from voxelgym.jit.targets import ENTRY
from voxelgym.state.shard import Shard

_WORLDS_PER_SHARD, _MAX_SHARDS = 1024, 4  # while one shard waits for its slowest world, the others go on
_FUNCTIONS: dict[tuple[Kernel, int], Any] = {}  # the loaded kernels, by the index of their device too
_LEAN: set[tuple[Kernel, int]] = set()  # the keys of those that may lack the optional rules
_RELEASES: deque[tuple[Any, Callable[[], object]]] = deque()  # each waits, with its context, for a capture to end
CAPTURING = threading.Lock()
driver = require_for_cuda("cuda.bindings.driver")
Job = Callable[[Any], None]  # it launches work on the stream that it is given


def checked(result: tuple[Any, ...]) -> Any:
    """Return the value from a driver call's (status, value) result, or raise RuntimeError if the status is an error."""
    if result[0] != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(
            f'CUDA failed with {result[0].name}. `voxelgym doctor` checks the set-up; device="cpu" needs none.'
        )
    return result[-1]


class DriverBackend(Backend):
    """Runs worlds on the GPU with this index and compute capability, in its primary context."""

    on_host = False
    threads = 1

    def __init__(self, index: int, capability: tuple[int, int]) -> None:
        self._index, self._capability, self.device = index, capability, f"cuda:{index}"
        gpu, attributes = checked(driver.cuDeviceGet(index)), driver.CUdevice_attribute
        count = checked(driver.cuDeviceGetAttribute(attributes.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu))
        self.teams = TEAMS_PER_PROCESSOR * count
        self._context = checked(driver.cuDevicePrimaryCtxRetain(gpu))

    @abstractmethod
    def _current_stream(self) -> Any:
        """Return the handle of the stream that work is to go on."""

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        """Make the device's context current on this thread, and yield the current stream."""
        checked(driver.cuCtxPushCurrent(self._context))
        try:
            yield self._current_stream()
        finally:
            driver.cuCtxPopCurrent()

    def _release_with(self, owner: object, release: Callable[[], object]) -> None:
        """Call `release`, in the device's context, once `owner` has been garbage-collected."""
        weakref.finalize(owner, _release, self._context, release).atexit = False

    def read(self, address: int, size: int) -> bytes:
        data = np.empty(size, np.uint8)
        if size:
            with self._stream() as stream:
                checked(driver.cuMemcpyDtoHAsync(data.ctypes.data, address, size, stream))
                checked(driver.cuStreamSynchronize(stream))
        return data.tobytes()

    def write(self, address: int, data: bytes) -> None:
        if data:
            with self._stream() as stream:
                checked(driver.cuMemcpyHtoDAsync(address, np.frombuffer(data, np.uint8).ctypes.data, len(data), stream))
                checked(driver.cuStreamSynchronize(stream))

    def shard_count(self, worlds: int) -> int:
        return min(max(worlds // _WORLDS_PER_SHARD, 1), _MAX_SHARDS)

    def prepare(self, kernels: Sequence[Kernel]) -> None:
        version, stale = driver_version(), _LEAN if are_optional_rules_needed() else ()
        missing = [one for one in kernels if (one, self._index) not in _FUNCTIONS or (one, self._index) in stale]
        for job, code in machine_code([job_for(one, self._capability, version) for one in missing], version).items():
            with self._stream():
                module = checked(driver.cuModuleLoadData(code))
                _FUNCTIONS[job.rule, self._index] = checked(driver.cuModuleGetFunction(module, ENTRY.encode()))
            (_LEAN.add if job.lean else _LEAN.discard)((job.rule, self._index))

    def _launch(self, kernels: Sequence[Kernel], argument: Tensor, shard: Shard, teams: int, stream: Any) -> None:
        """Launch loaded kernels in turn, with grids for this shard, on the struct that `argument` holds."""
        parameters = (self.address(argument),), (ctypes.c_int64,)
        for kernel in kernels:
            function, dimensions = _FUNCTIONS[kernel, self._index], shape_of(kernel).dimensions(shard, teams)
            checked(driver.cuLaunchKernel(function, *dimensions, 0, stream, parameters, 0))

    def run(self, kernels: Sequence[Kernel], argument: Struct) -> None:
        self.prepare(kernels)
        copy = self.send(np.frombuffer(bytes(argument), np.uint8))
        with self._stream() as stream:
            self._launch(kernels, copy, Shard(), self.teams, stream)

    def launchers(self, shards: Sequence[Shard], plans: Sequence[Plan]) -> list[Callable[[], None]]:
        arguments = [self.upload(bytes(shard)) for shard in shards]
        return [self._graph(self._job(shards, arguments, plan)) for plan in plans]

    def _job(self, shards: Sequence[Shard], arguments: Sequence[Tensor], plan: Plan) -> Job:
        """Return a job that launches a plan over all shards, with a stream for each chain of each shard."""
        self.prepare(kernels_of(plan))
        teams = self.teams_of_each(len(shards))
        with self._stream():
            width = max(1 if callable(stage) else len(stage) for stage in plan) or 1
            streams = [[side_stream(self._index, (row, at)) for at in range(width)] for row in range(len(shards))]

        def follow_plan(index: int, stream: Any) -> None:
            for stage in filter(None, plan):
                chains = [[stage]] if callable(stage) else stage
                jobs = [functools.partial(self._launch, one, arguments[index], shards[index], teams) for one in chains]
                _run_concurrently(jobs, streams[index][1:], stream)

        jobs = [functools.partial(follow_plan, index) for index in range(len(shards))]
        return functools.partial(_run_concurrently, jobs, [row[0] for row in streams[1:]])

    def _graph(self, job: Job) -> Callable[[], None]:
        """Capture a job as a CUDA graph, and return a function that replays it on the current stream."""
        with CAPTURING, self._stream():
            origin = side_stream(self._index, (0, 0))
            checked(driver.cuStreamBeginCapture(origin, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED))
            try:
                job(origin)
            finally:
                captured = driver.cuStreamEndCapture(origin)
            graph = checked(driver.cuGraphInstantiate(checked(captured), 0))
            driver.cuGraphDestroy(captured[1])
        _release_pending()

        def launch() -> None:
            with self._stream() as stream:
                if self.is_capturing():  # a graph cannot be replayed inside another
                    job(stream)
                else:
                    checked(driver.cuGraphLaunch(graph, stream))

        self._release_with(launch, functools.partial(driver.cuGraphExecDestroy, graph))
        return launch


@functools.cache
def side_stream(device: int, place: tuple[int, ...]) -> Any:
    """Return a private stream. One from torch's pool may be in use by another thread, whose work would be captured."""
    return checked(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING.value))


def new_event() -> Any:
    """Return an event that only orders work, and keeps no time."""
    return checked(driver.cuEventCreate(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING.value))


def order_streams(first: Any, second: Any) -> None:
    """Make the later work of `second` wait for what has been queued on `first`. The host does not wait."""
    event = new_event()
    checked(driver.cuEventRecord(event, first))
    checked(driver.cuStreamWaitEvent(second, event, 0))
    driver.cuEventDestroy(event)


def _run_concurrently(jobs: Sequence[Job], side_streams: Sequence[Any], main: Any) -> None:
    """Run the first job on the main stream and each other on a side stream, and then join the streams."""
    for stream, job in zip(side_streams, jobs[1:], strict=False):
        order_streams(main, stream)
        job(stream)
    jobs[0](main)
    for stream in side_streams[: len(jobs) - 1]:
        order_streams(stream, main)


def _release(context: Any, release: Callable[[], object]) -> None:
    """Free something of the driver's. The garbage collector may call this during a capture, which it must not break."""
    _RELEASES.append((context, release))
    _release_pending()


def _release_pending() -> None:
    if CAPTURING.acquire(blocking=False):
        try:
            while _RELEASES:
                context, release = _RELEASES.popleft()
                if driver.cuCtxPushCurrent(context)[0] == driver.CUresult.CUDA_SUCCESS:  # not so in a forked child
                    release()
                    driver.cuCtxPopCurrent()
        finally:
            CAPTURING.release()
