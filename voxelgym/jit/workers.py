"""Runs the jobs of a build in other processes, since numba and LLVM each use one core.

The workers are plain subprocesses. `multiprocessing` would import the user's script again, and refuses to start
children from a daemon process. A job that a worker fails at, for whatever reason, is run again in this process, which
either does it or raises the real error.
"""

import gc
import json
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress

from voxelgym.jit.jobs import Job

_PROGRAM = "import json, sys; sys.path[:] = json.loads(sys.argv[1]); from voxelgym.jit.workers import serve; serve()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_READY = b"voxelgym worker is ready\n"  # ends whatever Python printed as it started, such as a cluster's banner
_OBJECTS_BETWEEN_COLLECTIONS = 500_000  # at Python's own 700, the garbage collector takes a fifth of numba's time


def serve() -> None:
    """Run the jobs that arrive on standard input, until it closes. This is a worker's main function."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing printed is taken for a reply
    replies.write(_READY)
    replies.flush()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with suppress(EOFError):
        while True:
            job, entry, inputs = pickle.load(sys.stdin.buffer)
            # The entries differ if the parent's rule is not the one in the file, which may have been edited since.
            pickle.dump(job.run(inputs) if job.entry == entry else None, replies)
            replies.flush()


class _Worker:
    """One subprocess, and the pipes to it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_ready = False
        with suppress(OSError):
            if sys.executable and not getattr(sys, "frozen", False):
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _PROGRAM, json.dumps(list(map(str, sys.path)))],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | _ONE_THREAD,
                )

    def run(self, job: Job, inputs: Sequence[bytes]) -> bytes | None:
        """Return the job's result, or None if the worker cannot give it."""
        process = self._process
        if not (process and process.stdin and process.stdout and job.rule.__module__.startswith("voxelgym.")):
            return None  # importing a user's module would run it
        try:
            self._is_ready = self._is_ready or any(line.endswith(_READY) for line in process.stdout)
            process.stdin.write(pickle.dumps((job, job.entry, inputs)))
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, AttributeError, pickle.PickleError):
            return None

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(OSError), self._process:  # which closes the pipes, and waits
                pass


def run_jobs(
    jobs: Sequence[Job], known: Mapping[Job, bytes], processes: int, on_done: Callable[[Job, bytes], None]
) -> dict[Job, bytes]:
    """Run jobs, and return their results with the known ones.

    Args:
        jobs: In an order in which each comes after those of its inputs that are not known.
        known: The results of other jobs.
        processes: How many workers to start. With 1, the jobs run in this thread.
        on_done: Called with each job and its result, from any thread.
    """
    futures: dict[Job, Future[bytes]] = {job: Future() for job in jobs}
    waiting, stopped = deque(jobs), threading.Event()

    def run_one(job: Job, worker: _Worker | None) -> None:
        inputs = [known[one] if one in known else futures[one].result() for one in job.inputs]
        result = worker and worker.run(job, inputs)
        if not result and stopped.is_set():
            raise InterruptedError
        on_done(job, result := result or job.run(inputs))
        futures[job].set_result(result)

    def work(worker: _Worker) -> None:
        with suppress(IndexError):  # none is left
            while not stopped.is_set():
                job = waiting.popleft()
                try:
                    run_one(job, worker)
                except Exception as error:
                    futures[job].set_exception(error)

    workers: list[_Worker] = []
    try:
        for _ in range(processes if processes > 1 else 0):
            workers.append(_Worker())
            threading.Thread(target=work, args=workers[-1:], name="voxelgym-build", daemon=True).start()
        for job in () if workers else jobs:
            run_one(job, None)
        return {**known, **{job: future.result() for job, future in futures.items()}}
    finally:
        stopped.set()
        for worker in workers:
            worker.stop()
