"""A work-stealing thread pool that runs native functions without the GIL, for the CPU backend.

A worker that returned to Python would have to wait for the GIL. So one that runs out of jobs stays in native code and
polls for more: first by yielding its core, and then with short sleeps, about as long as a policy takes to act.
The calling thread works too, and never waits for a worker to start: running threads steal the jobs of absent ones.
"""

import ctypes
import functools
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from struct import Struct as Packer
from typing import Annotated, ClassVar

from voxelgym.jit import Array, Pool, Ref, Struct, call, claim, flag, i32, i64, native, peek, rule, struct, swap

MAX_THREADS = 1024
_MAX_CALLS = 512
_OUT_OF_BOUNDS = "A kernel went out of bounds. NUMBA_DISABLE_JIT=1 shows where."
_WAITING, _WAITING_SLOW = 1, 2
# An idle worker yields its core this many times (about half a millisecond in all), sleeps this many times, and exits.
_YIELDS, _SLEEPS = 1500, 200
_pack_call = Packer("7q").pack  # a NativeCall
_SLEEP_TIME = 1 if sys.platform == "win32" else 200  # milliseconds there, and microseconds elsewhere


@struct
class NativeCall(Struct):
    """A native function of three 64-bit arguments, called once for each job. Job n's arguments are first + n * step."""

    function: i64
    first: Annotated[Array[i64], 3]
    step: Annotated[Array[i64], 3]


@struct
class Counter(Struct):
    """An atomic counter in `value[0]`, padded to fill a cache line."""

    value: Annotated[Array[i32], 16]


@struct
class JobState(Struct):
    """_WAITING, _WAITING_SLOW, or 0 once a thread has claimed the job. Unpadded, since every thread scans them all."""

    value: Annotated[Array[i32], 1]


@struct
class WorkQueue(Struct):
    """The state that a pool's threads share. Each job makes all of `calls`, in order."""

    round: Counter  # rises each time that jobs are published
    unfinished: Counter  # jobs left in this round
    max_idle_polls: Counter  # an idle worker exits after this many polls
    jobs: Pool[JobState]
    job_count: i64  # of those, in this round
    slow: Pool[flag]  # divided evenly among the jobs: one with a flag set may take long. Only the caller reads it
    threads: i64
    yield_core: i64  # the address of the system's function for yielding a core
    sleep: i64  # the address of its function for sleeping
    failed: flag  # a kernel went out of bounds
    checked: flag  # the functions are kernels, which return a status
    call_count: i64
    calls: Annotated[Array[NativeCall], _MAX_CALLS]


@struct
class Worker(Struct):
    """One thread's argument to `run_worker`."""

    queue: Ref[WorkQueue]
    index: i64  # 0 for the caller
    running: flag  # submitted, and not yet out of native code. Its thread may then wait long for the GIL


@rule
def _run_job(queue: WorkQueue, job: int) -> None:
    """Make each of the queue's calls for one job, stopping at a failed kernel, and count the job as finished."""
    for number in range(queue.call_count):
        first, step = queue.calls[number].first, queue.calls[number].step
        one, two, three = first[0] + job * step[0], first[1] + job * step[1], first[2] + job * step[2]
        if call(queue.calls[number].function, one, two, three) > 0 and queue.checked:
            queue.failed = True
            break
    claim(queue.unfinished.value, -1)


@rule
def _try_job(queue: WorkQueue, job: int, least: int) -> None:
    """Run a job if its state is at least `least`, unless another thread claims it first."""
    if peek(queue.jobs[job].value) >= least and swap(queue.jobs[job].value, 0) != 0:
        _run_job(queue, job)


@rule
def _take_jobs(queue: WorkQueue, index: int) -> None:
    """Run the thread's own jobs, whose worlds are still in its CPU cache, and then steal others from the far end.

    Its slow jobs go first: one that began last would keep all the other threads waiting.
    """
    count = queue.job_count
    start, end = index * count // queue.threads, (index + 1) * count // queue.threads
    for job in range(start, end if queue.threads > 1 else 0):
        _try_job(queue, job, _WAITING_SLOW)
    for turn in range(count):
        _try_job(queue, start + turn if start + turn < end else (end - 1 - turn + count) % count, _WAITING)


@rule
def _publish_jobs(queue: WorkQueue) -> None:
    """Mark every job as waiting, and start a round."""
    count, flags = queue.job_count, len(queue.slow) if queue.threads > 1 else 0
    swap(queue.unfinished.value, count)
    for job in range(count):
        slow = False
        for place in range(job * flags // count, (job + 1) * flags // count):
            slow |= queue.slow[place]
        swap(queue.jobs[job].value, _WAITING_SLOW if slow else _WAITING)
    claim(queue.round.value, 1)


@rule
def run_worker(worker: Worker) -> None:
    """Run jobs. Worker 0 publishes them, and returns once all are finished. The others go on polling for a while."""
    queue, seen, idle = worker.queue, -1, 0
    if worker.index == 0:
        _publish_jobs(queue)
    while idle < (peek(queue.max_idle_polls.value) if worker.index > 0 else 1):
        if peek(queue.round.value) != seen:
            seen, idle = peek(queue.round.value), 0
            _take_jobs(queue, worker.index)
        idle += peek(queue.unfinished.value) == 0
        if queue.threads > 1:
            call(queue.yield_core if idle < _YIELDS else queue.sleep, _SLEEP_TIME, 0, 0)
    worker.running = False


@functools.cache
def _executor(process: int, workers: int) -> ThreadPoolExecutor:
    """Return the Python threads that the workers run on. Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(workers, thread_name_prefix="voxelgym")


def address_of(function: object) -> int:
    """Return the address of a ctypes function."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0  # type: ignore[arg-type]


def _yield_and_sleep_functions() -> tuple[object, object]:
    """Return the system's C functions for yielding the core and for sleeping."""
    if sys.platform == "win32":
        return ctypes.windll.kernel32.SwitchToThread, ctypes.windll.kernel32.Sleep
    return ctypes.CDLL(None).sched_yield, ctypes.CDLL(None).usleep


def native_call(function: int, first: Sequence[int], step: Sequence[int]) -> bytes:
    """Return the bytes of a `NativeCall`. Join several to pass them to `ThreadPool.run`."""
    return _pack_call(function, *first, *step)


def lone_job(calls: bytes) -> Callable[[], None]:
    """Return a function that makes the packed calls of kernels once, on its own thread. It is quicker than a pool."""
    state, queue = JobState(), WorkQueue(threads=1, job_count=1, checked=True)
    queue.jobs.address, queue.jobs.length = ctypes.addressof(state), 1
    queue.call_count = len(calls) // ctypes.sizeof(NativeCall)
    memoryview(queue.calls).cast("B")[: len(calls)] = calls  # type: ignore[arg-type]
    worker = Worker(ctypes.addressof(queue), 0)
    # With the arguments converted in advance, and none declared, ctypes has less to do.
    work = ctypes.CFUNCTYPE(None)(native.address(run_worker))
    reference = ctypes.byref(worker)

    def run() -> None:
        work(None, None, reference)
        if queue.failed:
            queue.failed = False
            raise IndexError(_OUT_OF_BOUNDS)

    run.state = state  # type: ignore[attr-defined]  # the queue holds only its address
    return run


class ThreadPool:
    """Runs up to `jobs` jobs at a time on up to `threads` threads, the caller's included."""

    _latest: ClassVar[WorkQueue] = WorkQueue()  # of the last pool that ran: only its workers keep polling

    def __init__(self, threads: int, jobs: int) -> None:
        self.jobs, self.threads, self._job_flags = jobs, min(threads, jobs), (JobState * jobs)()
        yield_core, sleep = map(address_of, _yield_and_sleep_functions())
        self._queue = WorkQueue(threads=self.threads, yield_core=yield_core, sleep=sleep)
        self._queue.jobs.address, self._queue.jobs.length = ctypes.addressof(self._job_flags), jobs
        self._workers = [Worker(ctypes.addressof(self._queue), index) for index in range(self.threads)]
        self._call_bytes = memoryview(self._queue.calls).cast("B")  # type: ignore[arg-type]
        self._work, self._process, self._lock = native.load(run_worker), os.getpid(), threading.Lock()
        self._calls = b""  # those that the queue holds

    def _help(self, worker: Worker) -> None:
        """Run a worker. As a bound method, it keeps the queue alive for as long as the worker polls it."""
        self._work(worker)

    def run(self, calls: bytes, checked: bool, slow: tuple[int, int] = (0, 0), jobs: int | None = None) -> None:
        """Make the packed `calls` for every job. If `checked`, they are kernels, and one that fails raises IndexError.

        `slow` is the address and length of the flags for `WorkQueue.slow`. `jobs` is for a round of fewer than all.
        It returns only when all jobs are done, even after Ctrl-C, so no kernel outlives the memory that it writes.
        """
        if self._process != os.getpid():
            self._process, self._lock = os.getpid(), threading.Lock()
            for worker in self._workers:
                worker.running = False
        with self._lock:
            queue = self._queue
            if calls is not self._calls or queue.failed:
                self._calls, queue.failed = b"", False
                queue.call_count, queue.checked = len(calls) // ctypes.sizeof(NativeCall), checked
                queue.slow.address, queue.slow.length, queue.job_count = *slow, jobs or self.jobs
                self._call_bytes[: len(calls)], self._calls = calls, calls
            if len(self._workers) > 1:
                self._wake_workers()
            self._work(self._workers[0])
        if queue.failed:
            raise IndexError(_OUT_OF_BOUNDS)

    def _wake_workers(self) -> None:
        """Start the workers that are not already polling, and tell those of the last pool that ran to stop polling."""
        if ThreadPool._latest is not self._queue:
            # Not 0: that pool may be in a round on another thread, and its workers must still join in.
            ThreadPool._latest.max_idle_polls.value[0] = 1
        ThreadPool._latest, self._queue.max_idle_polls.value[0] = self._queue, _YIELDS + _SLEEPS
        for worker in self._workers[1:]:
            if not worker.running:
                try:
                    worker.running = True
                    _executor(self._process, len(self._workers) - 1).submit(self._help, worker)
                except RuntimeError:  # Python is exiting, or out of threads: the caller does the work
                    pass
                except BaseException:  # such as Ctrl-C
                    worker.running = False
                    raise
