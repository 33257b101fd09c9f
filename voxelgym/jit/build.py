"""Gets kernels' machine code: from the wheel, or from the cache, or by compiling what is missing on all cores.

One process at a time builds for each kind of device in a cache folder. The others wait, and then read them there.
"""

import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from voxelgym.files import locked, remove_stale_temporaries
from voxelgym.host.cores import usable_cores
from voxelgym.jit import cache, shipped
from voxelgym.jit.jobs import Job, KernelJob
from voxelgym.jit.targets import Cpu, Gpu, general_cpus
from voxelgym.jit.workers import run_jobs
from voxelgym.terminal import is_terminal, print_error, progress

_SECONDS_PER_WORKER = 0.75  # of work, below which starting one more process costs more than it saves
_MOST_WORKERS = 32  # there are no more kernels than that, and each worker takes about 250 MB
_POLL_SECONDS = 0.1


class _Finder:
    """Reads entries, and notes the damaged ones."""

    def __init__(self) -> None:
        self.damaged: dict[Path, None] = {}

    def first_of(self, paths: Iterable[Path]) -> tuple[Path, bytes] | None:
        for path in paths:
            try:
                if contents := cache.read_entry(path):
                    return path, contents
            except cache.DamagedEntryError:
                self.damaged[path] = None
                if path.parent == shipped.FOLDER:  # the next would be code for a lesser processor
                    break
        return None

    def cached(self, job: Job) -> tuple[Path, bytes] | None:
        return self.first_of(folder / job.entry for folder in cache.directories()[0])

    def find(self, job: KernelJob, driver: tuple[int, int] | None) -> tuple[Path, bytes] | None:
        """Look in the wheel, and then in the cache: for the exact target, or a more general one that it can run.

        A full build will do in place of a lean one.
        """
        general = general_cpus(job.target) if isinstance(job.target, Cpu) else []
        builds = dict.fromkeys((job.lean, False))
        jobs = [KernelJob(job.rule, target, lean) for target in (job.target, *general) for lean in builds]
        return self.first_of(shipped.candidates(job, driver)) or next(filter(None, map(self.cached, jobs)), None)


def locate(job: KernelJob, driver: tuple[int, int] | None = None) -> Path | None:
    """Return the file that a kernel would be loaded from, or None if it would be compiled."""
    found = _Finder().find(job, driver)
    return found[0] if found else None


def machine_code(
    jobs: Sequence[KernelJob], driver: tuple[int, int] | None = None, exact: bool = False
) -> dict[KernelJob, bytes]:
    """Return the code of kernels, all for CPUs or all for GPUs, and compile those that are missing.

    Args:
        jobs: Each kernel with its target.
        driver: For GPUs, the newest CUDA version that the driver supports. Without it no shipped code is used.
        exact: Whether to pass over a wheel's code, and code for a more general target.
    """
    finder, code = _Finder(), {}

    def missing() -> list[KernelJob]:
        for job in jobs:
            if job not in code and (found := finder.cached(job) if exact else finder.find(job, driver)):
                code[job] = found[1]
        return [job for job in dict.fromkeys(jobs) if job not in code]

    device, waited = "CUDA" if jobs and isinstance(jobs[0].target, Gpu) else "CPU", False
    while missing():
        with _build_lock(device) as may_build:
            if may_build and (needed := missing()):
                results = _build(needed, finder, device)
                code |= {job: results[job] for job in needed}
        if not may_build:
            if not waited:
                print_error(f"waiting for another process to build the kernels for {device}.")
            waited = True
            time.sleep(_POLL_SECONDS)
    return code


@contextmanager
def _build_lock(device: str) -> Iterator[bool]:
    """Yield whether this process may build. The system releases the lock of a process that is killed."""
    with ExitStack() as stack:
        may_build = True
        if folder := cache.directories()[1]:
            try:
                stack.enter_context(locked(folder / f"{device.lower()}.lock", wait=False))
            except BlockingIOError:
                may_build = False
            except OSError:  # such as another user's lock file. Entries are written atomically anyway
                pass
        yield may_build


def _plan(kernels: Sequence[KernelJob], finder: _Finder) -> tuple[list[Job], dict[Job, bytes]]:
    """Return the jobs to run, with the largest kernels and their inputs first, and the inputs that are cached."""
    jobs: dict[Job, None] = {}
    known: dict[Job, bytes] = {}

    def add(job: Job) -> None:
        if job not in jobs and job not in known:
            if found := finder.cached(job):
                known[job] = found[1]
            else:
                for one in job.inputs:
                    add(one)
                jobs[job] = None

    for kernel in sorted(kernels, key=lambda kernel: -kernel.seconds):
        add(kernel)
    return list(jobs), known


def _build(kernels: Sequence[KernelJob], finder: _Finder, device: str) -> dict[Job, bytes]:
    jobs, known = _plan(kernels, finder)
    seconds, folder = sum(job.seconds for job in jobs), cache.directories()[1]
    processes = max(min(usable_cores(), _MOST_WORKERS, math.ceil(seconds / _SECONDS_PER_WORKER), len(jobs)), 1)
    if finder.damaged:
        more = f" and {len(finder.damaged) - 1} more are" if len(finder.damaged) > 1 else " is"
        print_error(f"{next(iter(finder.damaged))}{more} damaged, and will be built again.")
    names = list(dict.fromkeys(kernel.rule.__name__ for kernel in kernels))
    title = f"compiling {names[0] if len(names) == 1 else f'{len(names)} kernels'} for {device}"
    where = f"to be cached in {folder}" if folder else "not to be cached: set VOXELGYM_CACHE_DIR to a writable folder"
    if not is_terminal():
        print_error(f"{title} on {processes} core{'s' * (processes > 1)}, {where}.")
    failures: list[OSError] = []
    done, counting = 0.0, threading.Lock()
    with progress(f"voxelgym: {title}", seconds) as show:

        def store(job: Job, result: bytes) -> None:
            nonlocal done
            try:
                if folder:
                    cache.write_entry(folder / job.entry, result)
            except OSError as error:
                failures.append(error)
            with counting:
                show(done := done + job.seconds)

        results = run_jobs(jobs, known, processes, store)
    if failures:
        print_error(f"the kernels could not be cached in {folder}: {failures[0].strerror}. Set VOXELGYM_CACHE_DIR.")
    with suppress(OSError):
        for place in (folder, folder / "rules") if folder else ():
            remove_stale_temporaries(place)
    return results
